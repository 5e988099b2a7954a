package proctable

import (
	"iter"
	"maps"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/rota"
)

// firstWalk is how long the first refresh of very many processes waits for their ports. The second finds the rest.
const firstWalk = 5 * time.Millisecond

// portCache spares the walk through a process's descriptors, unless the process
// has run since, and either a listener has appeared or it holds one.
type portCache struct {
	// listeners has the port of each listening socket, which is 0 for a Unix socket.
	listeners map[End]int
	held      map[ID]holding
	// appeared is the latest round in which a listener did.
	appeared int
	holders  rota.Rota
	buffer   []byte
}

type holding struct {
	// ends are the listeners that it holds.
	ends []End
	// clock is its CPU clock in the latest round, and isDue means that it has run since it was walked.
	clock time.Duration
	isDue bool
	round int
}

// Ports returns the TCP ports, v4 and v6, on which these processes listen in
// our network namespace.
func (r *Reader) Ports(processes iter.Seq[*Process]) (map[ID][]int, error) {
	c := &r.ports
	if c.buffer == nil {
		c.buffer, c.held = make([]byte, 32<<10), map[ID]holding{}
	}
	now, err := readListeners(c.buffer)
	if err != nil {
		return nil, err
	}
	for end := range now {
		if _, known := c.listeners[end]; !known {
			c.appeared = r.round
		}
	}
	c.listeners = now

	ports := map[ID][]int{}
	if len(now) == 0 {
		clear(c.held)
		return ports, nil
	}
	// A listener that was opened just after a process's clock was read shows as movement only in the next round.
	appeared, asked := r.round-c.appeared <= 1, 0
	c.holders.Begin(!r.last.Refreshed)
	isFirstFrame, began := r.last.Refreshed && r.round == 1, time.Now()
	for p := range processes {
		h, known := c.held[p.ID]
		if p.sketched && !appeared { // whatever it has inherited shows on its parent
			continue
		} else if isFirstFrame && asked > crowd/4 && time.Since(began) > firstWalk {
			break
		}
		ran := p.clock == 0 || p.clock != h.clock
		h.isDue = h.isDue || ran
		if !known || (h.isDue && (appeared || (h.ends != nil && c.holders.Next()))) {
			h.ends = r.listenersOf(p)
			h.isDue = false
		}
		h.clock, h.round = p.clock, r.round
		c.held[p.ID] = h
		asked++
		for _, end := range h.ends {
			if port := now[end]; port != 0 && !slices.Contains(ports[p.ID], port) {
				ports[p.ID] = append(ports[p.ID], port)
				slices.Sort(ports[p.ID])
			}
		}
	}
	if len(c.held) > asked {
		maps.DeleteFunc(c.held, func(_ ID, h holding) bool { return h.round != r.round })
	}
	return ports, nil
}

// Listens reports whether the latest call of Ports found a process listening, on TCP or on a Unix socket.
func (r *Reader) Listens(p *Process) bool { return r.ports.held[p.ID].ends != nil }

func (r *Reader) listenersOf(p *Process) (ends []End) {
	for _, socket := range r.descriptors.now(r.last, p).sockets {
		if _, listens := r.ports.listeners[socket.End]; listens {
			ends = append(ends, socket.End)
		}
	}
	return ends
}

// readListeners asks sock_diag, which visits listening sockets only. The tables
// under /proc/net walk every connection's hash bucket, and are the fallback.
func readListeners(buffer []byte) (map[End]int, error) {
	ports := map[End]int{}
	add := func(s tcpSocket) {
		if s.state == tcpListen {
			ports[socketEnd(s.inode)] = int(s.local.Port())
		}
	}
	_ = eachUnix(1<<tcpListen, 0, buffer, func(s unixSocket) { ports[socketEnd(s.inode)] = 0 })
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
