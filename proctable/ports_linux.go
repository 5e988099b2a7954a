package proctable

import (
	"iter"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/rota"
)

// firstWalk is how long the first refresh of very many processes waits for their ports. The second finds the rest.
const firstWalk = 5 * time.Millisecond

// portCache spares the walk through a process's descriptors, unless the process
// has run since, and either a listener has appeared or it holds one.
type portCache struct {
	listeners listeners
	held      map[ID]holding
	// appeared is the latest round in which a listener did.
	appeared int
	holders  rota.Rota
	// clients holds for as long as no listener runs. serversRan is the latest round in which one did, and asked that of the answer.
	clients           map[ID][]Client
	serversRan, asked int
	// owners has the process behind each client socket that has been searched for.
	owners map[uint64]ID
	buffer []byte
}

type holding struct {
	inodes []uint64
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
	for inode := range now {
		if _, known := c.listeners[inode]; !known {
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
		if h.isDue = h.isDue || ran; !known || h.isDue && (appeared || h.inodes != nil && c.holders.Next()) {
			h.inodes, h.isDue = c.walk(p), false
		}
		if h.clock, h.round = p.clock, r.round; ran && h.inodes != nil {
			c.serversRan = r.round
		}
		c.held[p.ID], asked = h, asked+1
		for _, inode := range h.inodes {
			if port := now[inode].port; port != 0 && !slices.Contains(ports[p.ID], port) {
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

func (c *portCache) walk(p *Process) (inodes []uint64) {
	if p.Kernel || p.Zombie() {
		return nil
	}
	eachDescriptor(p.PID, c.buffer, func(link []byte) {
		if inode := bracketed(link, "socket:["); inode != 0 && c.listeners[inode] != (listener{}) {
			inodes = append(inodes, inode)
		}
	})
	return inodes
}

// readListeners asks sock_diag, which visits listening sockets only. The tables
// under /proc/net walk every connection's hash bucket, and are the fallback.
func readListeners(buffer []byte) (listeners, error) {
	l := listeners{}
	_ = eachUnix(tcpListen, 0, buffer, func(s unixSocket) { l[s.inode] = listener{name: s.name} })
	if eachTCP(tcpListen, buffer, func(s tcpSocket) { l[s.inode] = listener{port: int(s.local.Port())} }) == nil {
		return l, nil
	}
	table, err := os.ReadFile("/proc/net/tcp")
	l.addTable(table)
	table, _ = os.ReadFile("/proc/net/tcp6") // absent without IPv6
	l.addTable(table)
	return l, err
}
