package proctable

import (
	"iter"
	"time"

	"github.com/agtree/agtree/internal/libproc"
)

func thisMac() mac { return mac{libproc.System()} }

// Ports returns the TCP ports, v4 and v6, on which these processes listen.
func (r *Reader) Ports(processes iter.Seq[*Process]) (ports map[ID][]int, err error) {
	ports, r.sockets, err = thisMac().ports(processes)
	return ports, err
}

// Clients returns who is connected to each process that the latest call of Ports found listening.
func (r *Reader) Clients(s *Snapshot, patience time.Duration) map[ID][]Client {
	return thisMac().clients(s, r.sockets, patience)
}

func (r *Reader) followStdin(p *Process) {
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

// Pipes returns the ends that a process holds.
func Pipes(pid int) []PipeEnd { return thisMac().pipes(pid) }
