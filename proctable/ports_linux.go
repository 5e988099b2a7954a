package proctable

import (
	"encoding/binary"
	"errors"
	"iter"
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// portCache spares the walk through a process's descriptors, unless a listener
// has appeared, or the process holds one and has run since.
type portCache struct {
	listeners listeners
	held      map[ID]holding
	buffer    []byte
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
			if port, ok := now[inode]; ok && !slices.Contains(ports[p.ID], port) {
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
		if inode := bracketed(link, "socket:["); inode != 0 && c.listeners[inode] != 0 {
			inodes = append(inodes, inode)
		}
	})
	return inodes
}

// readListeners asks sock_diag, which visits listening sockets only. The tables
// under /proc/net walk every connection's hash bucket, and are the fallback.
func readListeners(buffer []byte) (listeners, error) {
	l := listeners{}
	if l.dump(buffer) == nil {
		return l, nil
	}
	table, err := os.ReadFile("/proc/net/tcp")
	l.addTable(table)
	table, _ = os.ReadFile("/proc/net/tcp6") // absent without IPv6
	l.addTable(table)
	return l, err
}

func (l listeners) dump(buffer []byte) error {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return err
	}
	defer procDir(fd).close()
	for _, family := range []byte{unix.AF_INET, unix.AF_INET6} {
		request := make([]byte, unix.NLMSG_HDRLEN+56) // struct inet_diag_req_v2
		binary.NativeEndian.PutUint32(request, uint32(len(request)))
		binary.NativeEndian.PutUint16(request[4:], unix.SOCK_DIAG_BY_FAMILY)
		binary.NativeEndian.PutUint16(request[6:], unix.NLM_F_REQUEST|unix.NLM_F_DUMP)
		request[16], request[17] = family, unix.IPPROTO_TCP
		binary.NativeEndian.PutUint32(request[20:], 1<<tcpListen)
		if _, err := unix.Write(fd, request); err != nil {
			return err
		}
		if err := l.receive(fd, buffer); err != nil {
			return err
		}
	}
	return nil
}

var errDiag = errors.New("sock_diag refused")

func (l listeners) receive(fd int, buffer []byte) error {
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return err
		}
		for _, m := range messages {
			switch {
			case m.Header.Type == unix.SOCK_DIAG_BY_FAMILY:
				l.addDiag(m.Data)
			case m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0:
				return nil
			default:
				return errDiag
			}
		}
	}
}
