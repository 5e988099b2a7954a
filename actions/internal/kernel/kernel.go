// Package kernel is the calls that a stop makes, and the handle that guards them.
//
// Its one rule: a signal goes out only through a Handle, which verifies the identity first.
package kernel

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Kernel is all that a stop asks of the system, but for whole tables. A test
// puts a made-up one in its place, to stage a race.
type Kernel interface {
	// Mode is the strongest way of signalling that works.
	Mode() view.Mode
	// Read reads one process now, without its details.
	Read(pid int) (proctable.Process, error)
	// Writes returns what a process has written, and whether the system tells that.
	Writes(pid int) (_ proctable.Writes, isCounted bool)

	// Open takes a pidfd on whoever holds a pid now.
	Open(pid int) (fd int, err error)
	Close(fd int)
	// Exited reports whether a pidfd's process has.
	Exited(fd int) bool
	// Signal signals a pidfd's process, or the group that it created.
	Signal(fd int, sig unix.Signal, group bool) error
	// Kill signals by number, as kill(2) does.
	Kill(pid int, sig unix.Signal) error

	Now() time.Time
	Sleep(time.Duration)
}

// Real is this machine's kernel.
var Real Kernel = system{}

type system struct{}

var mode = sync.OnceValue(probeMode)

func (system) Mode() view.Mode                         { return mode() }
func (system) Read(pid int) (proctable.Process, error) { return proctable.Read(pid) }
func (system) Writes(pid int) (proctable.Writes, bool) { return proctable.ReadWrites(pid) }
func (system) Close(fd int)                            { _ = unix.Close(fd) }
func (system) Kill(pid int, sig unix.Signal) error     { return unix.Kill(pid, sig) }
func (system) Now() time.Time                          { return time.Now() }
func (system) Sleep(d time.Duration)                   { time.Sleep(d) }

func (system) Exited(fd int) bool {
	n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
	return err == nil && n > 0
}
