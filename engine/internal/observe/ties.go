package observe

import (
	"net/netip"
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

// Addresses is proctable.PortFinder.Addresses, as of the latest call of Ports.
func (o *Observer) Addresses() map[proctable.ID][]netip.AddrPort {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	addresses := o.ports.Addresses()
	if o.Marker != "" {
		delete(addresses, proctable.ID{}) // those are of the processes that it hides
	}
	return addresses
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

// OtherPorts are those of a process that no TCP connection from here would reach.
type OtherPorts struct {
	UDP []int
	// Inner are TCP ports in a network of its own, as under an agent's sandbox.
	Inner []int
}

// OtherPorts reads those of one process, which has these ordinary ones.
func (o *Observer) OtherPorts(f *model.Forest, n *model.Node, ordinary []int) (ports OtherPorts) {
	if f.Foreign {
		return ports
	}
	for _, c := range o.descriptors.Channels(f.Snapshot, n.Process) {
		switch {
		case c.Port == 0:
		case c.Kind == proctable.Datagram:
			ports.UDP = append(ports.UDP, c.Port)
		case c.Kind == proctable.Listener && n.Agent != nil && !slices.Contains(ordinary, c.Port):
			ports.Inner = append(ports.Inner, c.Port)
		}
	}
	slices.Sort(ports.UDP)
	slices.Sort(ports.Inner)
	return OtherPorts{slices.Compact(ports.UDP), slices.Compact(ports.Inner)}
}

// Stdio returns the pipes that were a process's stdin, stdout and stderr when it was last read.
func (o *Observer) Stdio(f *model.Forest, n *model.Node) []proctable.Channel {
	if held := o.descriptors.Holdings(f.Snapshot, n.Process); held != nil {
		return held.Stdio()
	}
	return nil
}
