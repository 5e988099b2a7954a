package proctable

import (
	"errors"
	"slices"
	"strings"

	"github.com/agtree/agtree/proctable/internal/libproc"
)

// mac answers from libproc what Linux answers from /proc. It has no build tag, so that it is tested everywhere.
type mac struct{ libproc.Library }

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
	return (d.Kind == libproc.Pipe || (d.IsUnix && !d.Listens)) && d.Peer == 0
}

func (m mac) talksTo(pid, other int) bool {
	stdio, _ := m.Stdio(pid)
	theirs, _ := m.Descriptors(other, func(_ int, kind libproc.Kind) bool { return kind != libproc.File })
	return slices.ContainsFunc(theirs, func(d libproc.Descriptor) bool {
		return d.Handle != 0 && (d.Handle == stdio[0].Peer || d.Handle == stdio[1].Peer)
	})
}

func (m mac) surroundings(pid int) Surroundings {
	s := Surroundings{Cwd: m.Cwd(pid), IsSystemsOwn: IsLaunchdJob(m.Exe(pid))}
	stdio, _ := m.Stdio(pid)
	for fd, d := range stdio {
		s.Streams[fd] = d.Link()
	}
	return s
}

// setMacTerminal reads a process's terminal from its kinfo_proc. After a hang-up it keeps its flag, but loses its device.
func (p *Process) setMacTerminal(flags, device, foregroundGroup int32) {
	const hasTerminal, noDevice = 0x2, -1 // P_CONTROLT and NODEV
	if flags&hasTerminal == 0 {
		return
	}
	if device == noDevice {
		p.LostTerminal = true
		return
	}
	p.Terminal = true
	p.TTY = uint32(device)
	p.Foreground = int(foregroundGroup) == p.PGID
}

// details makes those of a process from its kern.procargs2, which is nil if that was refused.
func (m mac) details(r *detailReader, pid int, procargs []byte) *Details {
	d := &Details{Known: true, EnvironUnread: true}
	if exe, argv, environ, err := parseProcArgs(procargs); err == nil {
		d.Exe = exe
		d.Argv = argv
		d.EnvironUnread = false
		d.takeEnvironment(environ, r.wanted)
	}
	if exe := m.Exe(pid); exe != "" {
		d.Exe = exe
	}
	d.Withheld = IsSystemProgram(d.Exe) && !d.HasPWD && d.Markers == ""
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
