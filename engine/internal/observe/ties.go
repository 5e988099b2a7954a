package observe

import (
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Ports returns the listening ports of members, or of everyone, and those of them that listen on any socket.
func (o *Observer) Ports(f *model.Forest, everyone bool) (ports map[proctable.ID][]int, servers []*model.Node, err error) {
	if f.Foreign {
		return nil, nil, proctable.ErrUnsupported
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	ports, err = o.ports.Ports(f.Snapshot, func(yield func(*proctable.Process) bool) {
		for n := range f.All() {
			if !everyone && n.Agent == nil {
				continue
			}
			if !yield(n.Process) {
				return
			}
			if n.AsAgent() == nil && o.ports.Listens(f.Snapshot, n.Process) {
				servers = append(servers, n)
			}
		}
	})
	return ports, servers, err
}

// Ties returns those of some processes, by these kinds of channel.
func (o *Observer) Ties(f *model.Forest, of []*model.Node, kinds []proctable.ChannelKind) model.Ties {
	if f.Foreign || len(of) == 0 {
		return nil
	}
	q := proctable.TieQuery{Kinds: kinds, Members: func(yield func(*proctable.Process) bool) {
		for n := range f.All() {
			if n.Agent != nil && !yield(n.Process) {
				return
			}
		}
	}}
	for _, n := range of {
		if n.AsAgent() == nil {
			q.Of = append(q.Of, n.Process)
		}
	}
	return o.descriptors.Ties(f.Snapshot, q)
}

// Connections returns the TCP channels of a container. They are all there if it runs on this kernel.
// Otherwise they are those to its published ports.
func (o *Observer) Connections(f *model.Forest, c *model.Container) (channels []proctable.Channel) {
	if c.Init != nil && !c.UsesHostNetwork {
		return proctable.TCPInside(c.Init.PID)
	}
	if len(c.Ports) == 0 {
		return nil
	}
	for _, channel := range o.descriptors.TCP(f.Snapshot) {
		if slices.Contains(c.Ports, channel.Port) && channel.ReachesThisMachine() {
			channel.Kind = proctable.Accepted
			channels = append(channels, channel)
		}
	}
	return channels
}
