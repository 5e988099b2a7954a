package proctable

import (
	"iter"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable/internal/libproc"
)

func thisMac() mac { return mac{libproc.System()} }

// PortFinder finds the ports of processes.
type PortFinder struct{ descriptors *Descriptors }

// NewPortFinder returns one for a single goroutine.
func NewPortFinder(d *Descriptors) *PortFinder { return &PortFinder{d} }

// Ports returns the TCP ports, v4 and v6, on which these processes listen.
func (f *PortFinder) Ports(s *Snapshot, processes iter.Seq[*Process]) (map[ID][]int, error) {
	return macPorts(f.descriptors, s, processes)
}

// Listens reports whether a process listens, on TCP or on a Unix socket.
func (f *PortFinder) Listens(s *Snapshot, p *Process) bool {
	return slices.ContainsFunc(f.descriptors.now(s, p).sockets, func(c Channel) bool { return c.Kind == Listener })
}

func newDescriptorSource() descriptorSource { return thisMac() }

func (r *detailReader) followStdin(p *Process) {
	if stdio, err := thisMac().Stdio(p.PID); err == nil && stdio[0].Link() != p.Stdin {
		p.setStdin(stdio[0].Link())
	}
}

// OpenFiles returns the paths that a process holds open.
func OpenFiles(pid int) []string { return thisMac().openFiles(pid) }

// HungUp reports whether a process's stdin or stdout is a pipe or a socket whose other end has closed.
func HungUp(pid, fd int) bool { return thisMac().hungUp(pid, fd) }

// TalksTo reports whether another process holds the far end of a process's stdin or stdout.
func TalksTo(pid, other int) bool { return thisMac().talksTo(pid, other) }

// ReadSurroundings returns those of a process.
func ReadSurroundings(pid int) Surroundings { return thisMac().surroundings(pid) }

// ReadFootprint returns the memory that a process is charged with, compressed pages too.
func ReadFootprint(pid int) (Footprint, bool) {
	size, err := thisMac().Footprint(pid)
	return unshared(size), err == nil
}

// Inspect returns what a process holds.
func Inspect(_ *Snapshot, id ID, _ bool) (*Inspection, error) { return thisMac().inspect(id.PID) }

// ReadScarce returns how many ptys the machine has.
func ReadScarce() Scarce {
	ptys, _ := unix.SysctlUint32("kern.tty.ptmx_max")
	return Scarce{PTYs: int(ptys)}
}
