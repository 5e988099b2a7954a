package proctable

import (
	"iter"
	"os"
	"slices"
	"time"
)

// portCache spares the walk through a process's descriptors, unless a listener
// has appeared, or the process holds one and has run since.
type portCache struct {
	listeners listeners
	held      map[ID]holding
	// owners has the process behind each client socket that has been searched for.
	owners map[uint64]ID
	buffer []byte
}

type holding struct {
	inodes []uint64
	clock  time.Duration
	round  int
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
	appeared := false
	for inode := range now {
		_, known := c.listeners[inode]
		appeared = appeared || !known
	}
	c.listeners = now

	ports := map[ID][]int{}
	if len(now) == 0 {
		clear(c.held)
		return ports, nil
	}
	for p := range processes {
		h, known := c.held[p.ID]
		stale := appeared || h.inodes != nil && (p.clock == 0 || p.clock != h.clock)
		if !known || stale {
			h.inodes = c.walk(p)
		}
		h.clock, h.round = p.clock, r.round
		c.held[p.ID] = h
		for _, inode := range h.inodes {
			if port := now[inode].port; port != 0 && !slices.Contains(ports[p.ID], port) {
				ports[p.ID] = append(ports[p.ID], port)
				slices.Sort(ports[p.ID])
			}
		}
	}
	for id, h := range c.held {
		if h.round != r.round {
			delete(c.held, id)
		}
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
