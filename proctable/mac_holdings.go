package proctable

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/proctable/internal/libproc"
)

// macPorts fails as a whole if libproc cannot be understood, since no port is not the same as none that can be read.
func macPorts(d *Descriptors, s *Snapshot, processes iter.Seq[*Process]) (map[ID][]int, error) {
	ports := map[ID][]int{}
	for p := range processes {
		held := d.now(s, p)
		if held.err != nil {
			return nil, held.err
		}
		for _, c := range held.sockets {
			if c.Kind == Listener && c.Port != 0 && !slices.Contains(ports[p.ID], c.Port) {
				ports[p.ID] = append(ports[p.ID], c.Port)
			}
		}
		slices.Sort(ports[p.ID])
	}
	return ports, nil
}

func (m mac) holdings(pid int) *Holdings {
	all, err := m.Descriptors(pid, nil)
	h := &Holdings{Unread: err != nil}
	if errors.Is(err, libproc.ErrLayout) {
		h.err = err
	}
	listened := map[uint16]bool{}
	for _, d := range all {
		if d.IsTCP && d.Listens {
			listened[d.Local.Port()] = true
		}
	}
	for _, d := range all {
		switch {
		case d.Kind == libproc.Pipe && d.Peer != 0:
			h.Pipes = append(h.Pipes, macPipe(d))
		case d.Listens || d.IsConnected:
			h.sockets = append(h.sockets, macSocket(d, listened))
		case strings.HasPrefix(d.Path, "/dev/macfuse") || strings.HasPrefix(d.Path, "/dev/osxfuse"):
			h.Device = FUSE
		case d.Path == "/dev/ptmx":
			h.hoard.PTYs++
		}
	}
	return h
}

// sockets has nothing to add: libproc says what a socket leads to along with its descriptor.
func (mac) sockets(_ int, h *Holdings, _ time.Duration) []Channel { return h.sockets }

// macPipe numbers a pipe by the lower of its two handles.
func macPipe(d libproc.Descriptor) Channel {
	kind := PipeIn
	if d.Writes {
		kind = PipeOut
	}
	return Pipe(d.FD, min(d.Handle, d.Peer), kind)
}

// macSocket names the ends of a TCP connection by their addresses, since libproc does not give the far one's handle.
func macSocket(d libproc.Descriptor, listened map[uint16]bool) Channel {
	c := Channel{Kind: SocketPair, End: socketEnd(d.Handle), FarEnd: socketEnd(d.Peer), Address: d.Path}
	switch {
	case d.Listens:
		c.Kind, c.Port = Listener, int(d.Local.Port())
	case d.IsTCP:
		c = connection(d.Local, d.Remote, listened[d.Local.Port()], false)
		c.End, c.FarEnd = socketEnd(hashOf(d.Local, d.Remote)), socketEnd(hashOf(d.Remote, d.Local))
	case d.Path != "":
		c.Kind = Accepted
	case d.PeerPath != "":
		c.Kind, c.Address = Dialled, d.PeerPath
	}
	c.FD = int32(d.FD)
	return c
}
