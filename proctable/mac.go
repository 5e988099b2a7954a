package proctable

import (
	"errors"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/libproc"
	"github.com/agtree/agtree/internal/platform"
)

// mac answers from libproc what Linux answers from /proc. It has no build tag, so that it is tested everywhere.
type mac struct{ libproc.Library }

// macSockets has the sockets of the processes whose ports were last asked for.
type macSockets map[ID][]libproc.Descriptor

// ports fails as a whole if libproc cannot be understood, since no port is not the same as none that can be read.
func (m mac) ports(processes iter.Seq[*Process]) (map[ID][]int, macSockets, error) {
	ports, held := map[ID][]int{}, macSockets{}
	for p := range processes {
		sockets, err := m.Sockets(p.PID)
		if errors.Is(err, libproc.ErrLayout) {
			return nil, nil, err
		}
		held[p.ID] = sockets
		for _, s := range sockets {
			if port := int(s.Local.Port()); s.IsTCP && s.Listens && !slices.Contains(ports[p.ID], port) {
				ports[p.ID] = append(ports[p.ID], port)
			}
		}
		slices.Sort(ports[p.ID])
	}
	return ports, held, nil
}

// socketEnd names the end of a connection: by its addresses, or by its handle.
type socketEnd struct {
	local, remote netip.AddrPort
	handle        uint64
}

func endsOf(s libproc.Descriptor) (own, far socketEnd) {
	if s.IsTCP {
		return socketEnd{local: s.Local, remote: s.Remote}, socketEnd{local: s.Remote, remote: s.Local}
	}
	return socketEnd{handle: s.Handle}, socketEnd{handle: s.Peer}
}

// clients searches other processes for the far ends for only so long.
func (m mac) clients(s *Snapshot, held macSockets, patience time.Duration) map[ID][]Client {
	listenerOf := func(d libproc.Descriptor) listener { return listener{port: int(d.Local.Port()), name: d.Path} }
	servers, owners, accepted := map[listener][]ID{}, map[socketEnd]ID{}, []libproc.Descriptor{}
	for id, sockets := range held {
		for _, d := range sockets {
			if own, _ := endsOf(d); d.Listens {
				servers[listenerOf(d)] = append(servers[listenerOf(d)], id)
			} else if d.IsConnected {
				owners[own], accepted = id, append(accepted, d)
			}
		}
	}
	accepted = slices.DeleteFunc(accepted, func(d libproc.Descriptor) bool { return servers[listenerOf(d)] == nil })
	deadline := time.Now().Add(patience)
	for i := len(s.Processes) - 1; i >= 0 && len(accepted) > 0 && time.Now().Before(deadline); i-- {
		if _, isHeld := held[s.Processes[i].ID]; !isHeld {
			sockets, _ := m.Sockets(s.Processes[i].PID)
			for _, d := range sockets {
				own, _ := endsOf(d)
				owners[own] = s.Processes[i].ID
			}
		}
	}
	clients := map[ID][]Client{}
	for _, d := range accepted {
		_, far := endsOf(d)
		client := Client{ID: owners[far]}
		if client.ID == (ID{}) && d.IsTCP {
			client.Address = d.Remote.Addr().String()
		}
		for _, id := range servers[listenerOf(d)] {
			if !slices.Contains(clients[id], client) {
				clients[id] = append(clients[id], client)
			}
		}
	}
	return clients
}

func (m mac) openFiles(pid int) (paths []string) {
	files, _ := m.Descriptors(pid, func(_ int, kind libproc.Kind) bool { return kind == libproc.File })
	for _, file := range files {
		paths = append(paths, file.Path)
	}
	return paths
}

func (m mac) hungUp(pid, fd int) bool {
	stdio, _ := m.Stdio(pid)
	d := stdio[fd]
	return (d.Kind == libproc.Pipe || d.IsUnix && !d.Listens) && d.Peer == 0
}

func (m mac) talksTo(pid, other int) bool {
	stdio, _ := m.Stdio(pid)
	theirs, _ := m.Descriptors(other, func(_ int, kind libproc.Kind) bool { return kind != libproc.File })
	return slices.ContainsFunc(theirs, func(d libproc.Descriptor) bool {
		return d.Handle != 0 && (d.Handle == stdio[0].Peer || d.Handle == stdio[1].Peer)
	})
}

// pipes names each by the lower of its two handles.
func (m mac) pipes(pid int) (ends []PipeEnd) {
	all, _ := m.Descriptors(pid, func(_ int, kind libproc.Kind) bool { return kind == libproc.Pipe })
	for _, d := range all {
		if d.Peer != 0 {
			ends = append(ends, PipeEnd{Inode: min(d.Handle, d.Peer), Writes: d.Writes})
		}
	}
	return ends
}

// surroundings sets launchd's own jobs apart as a cgroup would, or each would look like an agent's orphan.
func (m mac) surroundings(pid int) Surroundings {
	s := Surroundings{Cwd: m.Cwd(pid)}
	if platform.IsLaunchdJob(m.Exe(pid)) {
		s.Cgroup = "launchd"
	}
	stdio, _ := m.Stdio(pid)
	for fd, d := range stdio {
		s.Streams[fd] = d.Link()
	}
	return s
}

// details makes those of a process from its kern.procargs2, which is nil if that was refused.
func (m mac) details(r *Reader, pid int, procargs []byte) *Details {
	d := &Details{Known: true, EnvironUnread: true}
	if exe, argv, environ, err := parseProcArgs(procargs); err == nil {
		d.Exe, d.Argv, d.EnvironUnread = exe, argv, false
		d.Markers, d.Places, d.HasPWD = pick(environ, r.markers), pick(environ, r.places), hasPWD(environ)
	}
	if exe := m.Exe(pid); exe != "" {
		d.Exe = exe
	}
	d.Withheld = platform.IsSystemProgram(d.Exe) && !d.HasPWD && d.Markers == ""
	stdio, err := m.Stdio(pid)
	if errors.Is(err, libproc.ErrLayout) {
		return &Details{UID: -1, Stuck: true}
	}
	d.Stdin = stdio[0].Link()
	return d
}

// inspect cannot tell what a process waits for, but only what it holds.
func (m mac) inspect(pid int) (*Inspection, error) {
	all, err := m.Descriptors(pid, nil)
	inspection := &Inspection{}
	for _, d := range all {
		shown := &Descriptor{FD: d.FD, Name: d.Path, Writes: d.Writes}
		switch {
		case d.Kind == libproc.Pipe:
			shown.Kind = IsPipe
		case d.IsTCP && d.Listens:
			shown.Kind, shown.Name = IsListener, d.Local.String()[strings.LastIndexByte(d.Local.String(), ':'):]
		case d.Listens:
			shown.Kind = IsListener
		case d.IsTCP && d.IsConnected:
			shown.Kind, shown.Name = IsConnection, d.Remote.String()
		case strings.HasPrefix(d.Path, "/dev/tty"):
			shown.Kind = IsTerminal
		case d.Kind == libproc.File && !strings.HasPrefix(d.Path, "/dev/"):
			shown.Kind = IsFile
		}
		inspection.Descriptors = append(inspection.Descriptors, shown)
	}
	return inspection, err
}
