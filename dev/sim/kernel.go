package sim

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// callTime is how long each call takes.
const callTime = 50 * time.Microsecond

func (w *World) call(call Call, pid int) error {
	w.clock += callTime
	if w.Before == nil {
		return nil
	}
	return w.Before(call, pid)
}

// Mode implements actions.Kernel, as the rest of this file does.
func (w *World) Mode() view.Mode { return w.SignalMode }

// Now is the boot clock, from an arbitrary date.
func (w *World) Now() time.Time { return time.Unix(0, 0).Add(w.clock) }

// Sleep gives the dying time to die, and their parents time to reap them.
func (w *World) Sleep(d time.Duration) {
	w.clock += d
	w.Settle(func() bool { return true })
	_ = w.call(Sleep, 0)
}

// Read returns an entry without its details.
func (w *World) Read(pid int) (proctable.Process, error) {
	if err := w.call(Read, pid); err != nil {
		return proctable.Process{}, err
	}
	p := w.byPID[pid]
	if p == nil || p.Hidden {
		return proctable.Process{}, proctable.ErrGone
	}
	entry := p.entry()
	entry.Details = &proctable.Details{UID: -1}
	return entry, nil
}

// Writes counts a process's writes, which a Mac cannot.
func (w *World) Writes(pid int) (proctable.Writes, bool) {
	p := w.byPID[pid]
	if p == nil || w.Mac {
		return proctable.Writes{}, false
	}
	written := int64(p.written(w.clock))
	return proctable.Writes{Bytes: written, Calls: written}, true
}

// Open returns a pidfd.
func (w *World) Open(pid int) (int, error) {
	if err := w.call(Open, pid); err != nil {
		return -1, err
	} else if w.byPID[pid] == nil {
		return -1, unix.ESRCH
	}
	w.pidfds = append(w.pidfds, w.byPID[pid])
	return len(w.pidfds) - 1, nil
}

// Close closes a pidfd.
func (w *World) Close(fd int) { w.pidfds[fd] = nil }

// Descriptors counts the pidfds that are open.
func (w *World) Descriptors() int {
	return len(slices.DeleteFunc(slices.Clone(w.pidfds), func(p *Proc) bool { return p == nil }))
}

// Exited polls a pidfd.
func (w *World) Exited(fd int) bool { return !w.pidfds[fd].Runs() }

// Signal signals through a pidfd.
func (w *World) Signal(fd int, sig unix.Signal, group bool) error {
	held := w.pidfds[fd]
	_ = w.call(Signal, held.PID) // it needs no descriptor, and so cannot fail for want of one
	return w.signalEach(sig, func(p *Proc) bool { return (!group && p == held) || (group && p.Group == held) })
}

// Kill signals by number. The world stands still between the check of an
// identity and this call, which on a real machine is the documented gap.
func (w *World) Kill(pid int, sig unix.Signal) error {
	return w.signalEach(sig, func(p *Proc) bool { return p.PID == pid || p.Group.PID == -pid })
}

func (w *World) signalEach(sig unix.Signal, reaches func(*Proc) bool) (err error) {
	err = unix.ESRCH
	for _, p := range w.All { // not those that a handler starts
		if p.State != 0 && reaches(p) {
			w.deliver(p, sig)
			err = nil
		}
	}
	return err
}
