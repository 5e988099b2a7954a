// Package proctable reports what the kernel says about processes: identities,
// snapshots of the whole table, and details such as argv and ports.
//
// Its one rule: a snapshot is the whole table or an error, never part of a
// table passed off as whole.
package proctable

import (
	"errors"
	"syscall"
	"time"

	"github.com/agtree/agtree/view/identity"
)

var (
	// ErrGone means that the process has exited and been reaped.
	ErrGone = errors.New("no such process")
	// ErrUnsupported means that this system cannot answer the question.
	ErrUnsupported = errors.New("unavailable on this system")
)

// ID is an identity: a pid with its start time.
type ID = identity.ID

// Process is one entry of the table.
type Process struct {
	ID
	PPID, PGID, SID int
	Name            string
	// Started is on the boot clock, like Snapshot.Now.
	Started time.Duration
	CPU     time.Duration
	RSS     int64
	// Load is the share of one core used since the Reader's previous snapshot; in a refresh, over half a second at least.
	// It includes what the children that it has reaped meanwhile used unseen.
	Load    float32
	Threads int32
	// Tracer is the pid of the debugger that holds a zombie back from its parent, if any; -1 for a zombie that has none.
	Tracer int32
	// TTY is the device number of its controlling terminal, or 0.
	TTY uint32
	// Reaped changes whenever it reaps a child.
	Reaped uint32
	// Catches are the signals for which it has a handler.
	Catches, Ignores Signals
	Nice             int8
	// State is the letter that ps shows.
	State byte
	// Terminal means that it has a controlling one, and Foreground that its group has that.
	Terminal, Foreground bool
	// LostTerminal means that it had one, which has hung up. Only macOS tells that.
	LostTerminal bool
	Kernel       bool
	// Forked means that it has not exec'd, and so still wears its parent's name.
	Forked  bool
	exiting bool // its main thread is on its way out, and has let go of its details

	// Details is never nil; see Details.Known.
	*Details

	checks
	reapedCPU time.Duration // of all the children that it has reaped
	image     uint64        // changes with each exec
	clock     time.Duration // the CPU clock just before this entry was read; 0 if unreadable
}

// Signals is a set of the signals up to 31.
type Signals uint32

// SignalSet returns the set that holds these signals.
func SignalSet(signals ...syscall.Signal) (set Signals) {
	for _, sig := range signals {
		set |= 1 << (sig - 1)
	}
	return set
}

// Has reports whether a signal is in the set.
func (s Signals) Has(sig syscall.Signal) bool { return s&SignalSet(sig) != 0 }

// Zombie reports whether the process has exited. State Z with other threads
// running means only that the main thread has.
func (p *Process) Zombie() bool {
	return (p.State == 'Z' || p.State == 'X') && p.Threads <= 1
}

// isLeaderless reports whether its main thread has exited, and others run.
func (p *Process) isLeaderless() bool { return p.State == 'Z' && !p.Zombie() }

// DiedUnread reports whether the process exited before its details were read.
func (p *Process) DiedUnread() bool { return !p.Known && !p.Stuck && !p.Kernel }

// Snapshot is the whole table, in pid order.
type Snapshot struct {
	Processes []Process
	Clock
	// Began is when the scan did, on the boot clock. All that is older was listed.
	Began time.Duration
	// Resolution is the granularity of Process.Started.
	Resolution time.Duration
	// Self is the pid of the process that took the snapshot; 0 if Foreign.
	Self int
	// Namespace is the PID namespace of Self.
	Namespace uint64
	// Restricted says why other users' processes may be missing; empty if none is.
	Restricted string
	// Foreign means that these pids belong to another PID namespace than ours.
	Foreign bool
	// Churn means that processes kept dying before they could be read, so their children may be missing.
	Churn bool
	// Refreshed means that it is only for a display, so that what is read beside it need not be fresh either.
	Refreshed bool
}

// BornDuring reports whether a process may be younger than some other entry's reading.
func (s *Snapshot) BornDuring(p *Process) bool {
	return s.Began > 0 && p.Started+s.Resolution > s.Began
}

// Find returns the entry for a pid, or nil.
func (s *Snapshot) Find(pid int) *Process {
	if i, found := search(s.Processes, pid); found {
		return &s.Processes[i]
	}
	return nil
}

// search is slices.BinarySearchFunc without a copy of each large element.
func search(table []Process, pid int) (int, bool) {
	low, high := 0, len(table)
	for low < high {
		if mid := (low + high) / 2; table[mid].PID < pid {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low, low < len(table) && table[low].PID == pid
}

// Clock is one instant on two clocks. Times are compared on the boot clock,
// which never steps; wall time is for display and input.
type Clock struct {
	Now  time.Duration
	Wall time.Time
}

// Now reads both clocks.
func Now() Clock {
	// The boot clock first: a delay between the two moves a converted turn start earlier.
	return Clock{Now: bootClock(), Wall: time.Now().Round(0)}
}

// ToBoot converts a wall time to the boot clock.
func (c Clock) ToBoot(t time.Time) time.Duration { return c.Now + max(t.Sub(c.Wall), -1<<62) }

// ToWall converts a time on the boot clock to wall time.
func (c Clock) ToWall(t time.Duration) time.Time { return c.Wall.Add(t - c.Now) }

// Ticks is CPU time since boot, in one arbitrary unit.
type Ticks struct{ Busy, Total uint64 }

// Host is the load of the whole machine. Its Ticks are summed over cores.
type Host struct {
	Ticks
	MemUsed, MemTotal   int64
	SwapUsed, SwapTotal int64
	// MemLimited means that we are in a container with a limit, and that MemUsed and MemTotal are the container's.
	MemLimited bool
	// Load is the load average over a minute.
	Load float64
}

// Has reports whether an identity is in the table.
func (s *Snapshot) Has(id ID) bool {
	p := s.Find(id.PID)
	return p != nil && p.ID == id
}
