package present

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// mostClients bounds the names that one listener has.
const mostClients = 100

type heldPort struct {
	holder proctable.ID
	port   int
}

// Listeners returns the ports of a look, lowest first. The addresses under the zero ID are those of no process that it has seen.
func Listeners(s Look, addresses map[proctable.ID][]netip.AddrPort) []view.Listener {
	found := map[heldPort]view.Listener{}
	for id, ports := range s.Ports {
		n := s.Lookup(id)
		for _, port := range ports {
			held := heldPort{s.topHolder(n, port).ID, port}
			found[held] = withClients(found[held], s.PeersOf(n, s.Clients), port)
		}
	}
	for _, address := range addresses[proctable.ID{}] {
		found[heldPort{port: int(address.Port())}] = view.Listener{}
	}
	for held, l := range found {
		l.Process, l.Port = held.holder, held.port
		l.Host = s.Host
		l.Addresses = addressesAt(held.port, addresses[held.holder])
		slices.Sort(l.Clients)
		l.Clients = slices.Compact(l.Clients)
		l.Clients = l.Clients[:min(len(l.Clients), mostClients)]
		found[held] = l
	}
	return slices.SortedFunc(maps.Values(found), func(a, b view.Listener) int {
		return cmp.Or(cmp.Compare(a.Port, b.Port), a.Process.Compare(b.Process))
	})
}

// topHolder returns the process from which a worker has inherited a port, or else the process itself.
func (s Look) topHolder(n *model.Node, port int) *model.Node {
	for n.Parent != nil && slices.Contains(s.Ports[n.Parent.ID], port) {
		n = n.Parent
	}
	return n
}

func withClients(l view.Listener, peers []model.Peer, port int) view.Listener {
	for _, peer := range peers {
		if peer.Channel.Kind == proctable.Accepted && peer.Channel.Port == port {
			l.Clients = append(l.Clients, peer.Label())
		}
	}
	return l
}

func addressesAt(port int, all []netip.AddrPort) (addresses []string) {
	for _, address := range all {
		if int(address.Port()) == port {
			addresses = append(addresses, address.Addr().String())
		}
	}
	slices.Sort(addresses)
	return slices.Compact(addresses)
}
