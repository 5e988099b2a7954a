package actions

import (
	"net/netip"
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// holders returns the processes that listen on a target's port, and on its address if it has one.
func (t Target) holders(f *model.Forest, ports map[proctable.ID][]int) (nodes []*model.Node, err error) {
	for n := range f.All() {
		if slices.Contains(ports[n.ID], t.port) {
			nodes = append(nodes, n)
		}
	}
	if len(nodes) == 0 {
		return nil, view.NotFound("no process that this user can inspect listens on TCP port %d", t.port)
	}
	if t.addresses == nil {
		return nodes, nil
	}
	return t.atAddress(nodes)
}

func (t Target) atAddress(holders []*model.Node) ([]*model.Node, error) {
	bound := map[*model.Node][]netip.Addr{}
	for _, n := range holders {
		addresses, err := proctable.ListeningAddresses(n.PID, t.port)
		if err != nil {
			return t.onlyHolder(holders)
		}
		bound[n] = addresses
	}
	reached := map[netip.Addr]bool{}
	for _, address := range t.addresses {
		reached[reachedBy(address, bound)] = true
	}
	isReached := func(address netip.Addr) bool { return reached[address] }
	nodes := slices.DeleteFunc(slices.Clone(holders), func(n *model.Node) bool { return !slices.ContainsFunc(bound[n], isReached) })
	if len(nodes) == 0 {
		return nil, view.NotFound("%s listens on port %d, but on another address; for that, write :%[2]d", named(holders[0]), t.port)
	}
	return nodes, nil
}

// reachedBy returns the bound address that gets a connection, as the kernel picks it: the very one, or else a wildcard.
func reachedBy(address netip.Addr, bound map[*model.Node][]netip.Addr) netip.Addr {
	wildcard := netip.IPv6Unspecified()
	if address.Is4() {
		wildcard = netip.IPv4Unspecified()
	}
	for _, choice := range []netip.Addr{address, wildcard} {
		for _, addresses := range bound {
			if slices.Contains(addresses, choice) {
				return choice
			}
		}
	}
	return netip.Addr{}
}

// onlyHolder is for a system that does not tell addresses.
func (t Target) onlyHolder(holders []*model.Node) ([]*model.Node, error) {
	masters := withoutWorkers(holders)
	if len(masters) > 1 {
		return nil, view.Refuse("%s and %s both listen on port %d, and which has that address cannot be told; give a pid",
			named(masters[0]), named(masters[1]), t.port)
	}
	return holders, nil
}

// withoutWorkers leaves out the holders of a port that only share their master's socket.
func withoutWorkers(holders []*model.Node) []*model.Node {
	return slices.DeleteFunc(slices.Clone(holders), func(n *model.Node) bool { return slices.Contains(holders, n.Parent) })
}
