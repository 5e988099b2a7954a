package proctable

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/roundrobin"
)

// firstWalk is how long the first refresh of very many processes waits for their ports. The second finds the rest.
const firstWalk = 5 * time.Millisecond

// PortFinder finds the ports of processes, from one snapshot to the next. It spares the walk through a process's
// descriptors, unless the process has run since, and either a listener has appeared or it holds one.
type PortFinder struct {
	descriptors *Descriptors
	// listeners has the address of each listening socket, which is zero for a Unix socket.
	listeners map[End]netip.AddrPort
	held      map[ID]holding
	// round counts the calls, and appeared is the latest in which a listener did.
	round, appeared int
	holders         roundrobin.Turns
	buffer          []byte
}

// NewPortFinder returns one for a single goroutine.
func NewPortFinder(d *Descriptors) *PortFinder {
	return &PortFinder{descriptors: d, held: map[ID]holding{}}
}

type holding struct {
	// ends are the listeners that it holds.
	ends []End
	// clock is its CPU clock in the latest round, and isDue means that it has run since it was walked.
	clock time.Duration
	isDue bool
	round int
}

// Ports returns the TCP ports, v4 and v6, on which some processes of a snapshot listen in our network namespace.
func (f *PortFinder) Ports(s *Snapshot, processes iter.Seq[*Process]) (map[ID][]int, error) {
	if err := f.beginRound(s); err != nil {
		return nil, err
	}
	ports := map[ID][]int{}
	if len(f.listeners) == 0 {
		clear(f.held)
		return ports, nil
	}
	isFirstFrame, began := s.Refreshed && f.round == 1, time.Now()
	asked := 0
	for p := range processes {
		if p.putOff && !f.hasNewListener() {
			continue // whatever it has inherited shows on its parent
		}
		if isFirstFrame && asked > crowd/4 && time.Since(began) > firstWalk {
			break
		}
		asked++
		for _, end := range f.update(s, p) {
			if port := int(f.listeners[end].Port()); port != 0 && !slices.Contains(ports[p.ID], port) {
				ports[p.ID] = append(ports[p.ID], port)
				slices.Sort(ports[p.ID])
			}
		}
	}
	if len(f.held) > asked {
		maps.DeleteFunc(f.held, func(_ ID, h holding) bool { return h.round != f.round })
	}
	return ports, nil
}

func (f *PortFinder) beginRound(s *Snapshot) error {
	if f.buffer == nil {
		f.buffer = make([]byte, 32<<10)
	}
	now, err := readListeners(f.buffer)
	if err != nil {
		return err
	}
	f.round++
	for end := range now {
		if _, isKnown := f.listeners[end]; !isKnown {
			f.appeared = f.round
		}
	}
	f.listeners = now
	f.holders.Begin(!s.Refreshed)
	return nil
}

// hasNewListener holds for two rounds: one that was opened just after a process's clock was read shows as movement only in the next.
func (f *PortFinder) hasNewListener() bool { return f.round-f.appeared <= 1 }

// update returns the listeners that a process holds.
func (f *PortFinder) update(s *Snapshot, p *Process) []End {
	h, isKnown := f.held[p.ID]
	h.isDue = h.isDue || p.clock == 0 || p.clock != h.clock
	mayHaveChanged := func() bool { return f.hasNewListener() || (h.ends != nil && f.holders.Next()) }
	if !isKnown || (h.isDue && mayHaveChanged()) {
		h.ends, h.isDue = f.listenersOf(s, p), false
	}
	h.clock, h.round = p.clock, f.round
	f.held[p.ID] = h
	return h.ends
}

// Listens reports whether the latest call of Ports found a process listening, on TCP or on a Unix socket.
func (f *PortFinder) Listens(_ *Snapshot, p *Process) bool { return f.held[p.ID].ends != nil }

// Addresses returns the TCP addresses at which the latest call of Ports found each process listening.
// Those that none of its processes held are under the zero ID.
func (f *PortFinder) Addresses() map[ID][]netip.AddrPort {
	addresses, unheld := map[ID][]netip.AddrPort{}, maps.Clone(f.listeners)
	for id, h := range f.held {
		for _, end := range h.ends {
			delete(unheld, end)
			if address := f.listeners[end]; address.IsValid() {
				addresses[id] = append(addresses[id], address)
			}
		}
	}
	for _, address := range unheld {
		if address.IsValid() {
			addresses[ID{}] = append(addresses[ID{}], address)
		}
	}
	return addresses
}

func (f *PortFinder) listenersOf(s *Snapshot, p *Process) (ends []End) {
	for _, socket := range f.descriptors.now(s, p).sockets {
		if _, listens := f.listeners[socket.End]; listens {
			ends = append(ends, socket.End)
		}
	}
	return ends
}

// readListeners asks sock_diag, which visits listening sockets only. The tables
// under /proc/net walk every connection's hash bucket, and are the fallback.
func readListeners(buffer []byte) (map[End]netip.AddrPort, error) {
	ports := map[End]netip.AddrPort{}
	add := func(s tcpSocket) {
		if s.state == tcpListen {
			ports[socketEnd(s.inode)] = s.local
		}
	}
	_ = eachUnix(1<<tcpListen, 0, buffer, func(s unixSocket) { ports[socketEnd(s.inode)] = netip.AddrPort{} })
	if eachTCP(1<<tcpListen, buffer, add) == nil {
		return ports, nil
	}
	for _, s := range readInetTables("/proc/net/tcp") {
		add(s)
	}
	return ports, unix.Access("/proc/net/tcp", unix.R_OK)
}

// ListeningAddresses returns those at which a process listens on a TCP port. A wildcard that takes both kinds of address counts as two.
func ListeningAddresses(pid, port int) (addresses []netip.Addr, err error) {
	buffer, held := make([]byte, 32<<10), map[uint64]bool{}
	eachDescriptor(pid, buffer, func(link []byte) { held[bracketed(link, "socket:[")] = true })
	err = eachTCP(1<<tcpListen, buffer, func(s tcpSocket) {
		if !held[s.inode] || int(s.local.Port()) != port {
			return
		}
		addresses = append(addresses, s.local.Addr())
		if s.local.Addr() == netip.IPv6Unspecified() && !s.isV6Only {
			addresses = append(addresses, netip.IPv4Unspecified())
		}
	})
	return addresses, err
}
