// Package sim is a made-up machine for a stop to run against: processes that
// fork, exit and change hands between any two of its reads, on a clock of its own.
//
// Its one rule: it never asks agtree whose a process is. That is set when the
// process is made, and passes to its children.
package sim

import (
	"cmp"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Tick is the resolution of start times.
const Tick = 10 * time.Millisecond

// firstPID is above any real pid, so that none is the test's own.
const firstPID = 1 << 23

// Proc is one process.
type Proc struct {
	proctable.ID
	Parent *Proc
	// Starter is the parent that it had at first.
	Starter *Proc
	// Listed means that some pass over the table has met it.
	Listed bool
	// Group is the process that created its group, and so is what a pidfd reaches.
	Group *Proc
	SID   int
	// State is 'S', 'T' or 'Z'; or 0 once it has been reaped.
	State    byte
	Terminal bool
	// Hidden is another user's under hidepid; Unreadable has a command line that blocks.
	Hidden, Unreadable bool
	*proctable.Details
	// OnTerm runs in place of dying of SIGTERM.
	OnTerm func()
	// OnInterrupt runs in place of dying of SIGINT.
	OnInterrupt func()
	// Saves is how long it goes on writing, once it has been asked to end, before it exits.
	Saves time.Duration
	// Server is the process that it has a connection to.
	Server *Proc
	// Signals are all that it has had, but for the null signal.
	Signals []unix.Signal

	// dying has had a fatal signal, which takes effect in a moment.
	dying bool
	// pending are the signals that wait for it to be continued.
	pending []unix.Signal
	// asked is when it began to save, or 0.
	asked time.Duration
}

// IsSaving reports whether it has been asked to end, and is writing what it has.
func (p *Proc) IsSaving() bool { return p.asked != 0 && p.Runs() }

// written grows for as long as it saves.
func (p *Proc) written(now time.Duration) time.Duration {
	if p.asked == 0 {
		return 0
	}
	return now - p.asked
}

// Runs reports whether the process has not exited.
func (p *Proc) Runs() bool { return p.State == 'S' || p.State == 'T' }

// Option changes a process as it is made.
type Option func(*Proc)

// Session makes a process lead a session, and Group a group.
func Session(p *Proc) { p.SID, p.Group = p.PID, p }

// Group is setpgid(0, 0).
func Group(p *Proc) { p.Group = p }

// Stubborn makes a process ignore SIGTERM.
func Stubborn(p *Proc) { p.OnTerm = func() {} }

// Env replaces the markers of a process, each given as NAME=VALUE.
func Env(entries ...string) Option {
	return func(p *Proc) {
		p.Markers = ""
		for _, entry := range entries {
			p.Markers += proctable.Vars(entry + "\x00")
		}
	}
}

// World is a machine. It is the Kernel and the Observer of a stop, for one goroutine at a time.
type World struct {
	// Mute means that an orphan may have lost its environment.
	Mute bool
	// Init is pid 1.
	Init *Proc
	// All has every process that there ever was, oldest first.
	All []*Proc
	// Mac withholds the environment of the programs that come with it.
	Mac bool
	// SignalMode is what its kernel can do.
	SignalMode view.Mode
	// Hidepid restricts the view.
	Hidepid bool
	// Since, if set, is the turn start of every agent.
	Since *time.Duration
	// Before, if set, runs before each call that reads or waits, and may change
	// the world. The call fails with what it returns. See the constants for call.
	Before func(call Call, pid int) error

	clock   time.Duration
	byPID   map[int]*Proc
	lastPID int
	// pidfds holds the process of each descriptor, or nil once that is closed.
	pidfds []*Proc
	memory model.Memory
	// unread are the pids that a pass has listed, and not read yet.
	unread []int
}

// Call is a point at which the world can move.
type Call uint8

// The calls. A Look or a Pass is followed by an Entry for each pid that it lists.
const (
	Look Call = iota
	Pass
	Entry
	Read
	Open
	Signal
	Sleep
)

// New returns a world that holds only init, an hour after its boot.
func New(mode view.Mode) *World {
	init := &Proc{
		ID: proctable.ID{PID: 1, Start: 1}, SID: 1, State: 'S',
		Details: &proctable.Details{Argv: []string{"init"}, UID: os.Geteuid(), Known: true},
	}
	init.Group = init
	return &World{Init: init, All: []*Proc{init}, SignalMode: mode, clock: time.Hour, byPID: map[int]*Proc{1: init}, lastPID: firstPID}
}

// Clock returns the boot clock.
func (w *World) Clock() time.Duration { return w.clock }

// Advance lets time pass, and nothing else.
func (w *World) Advance(d time.Duration) { w.clock += d }

// Spawn forks and execs. The child has its parent's session, group and environment.
func (w *World) Spawn(parent *Proc, argv []string, options ...Option) *Proc {
	w.lastPID++
	return w.SpawnAs(w.lastPID, parent, argv, options...)
}

// SpawnAs is Spawn under a chosen pid, which must be Free.
func (w *World) SpawnAs(pid int, parent *Proc, argv []string, options ...Option) *Proc {
	details := *parent.Details
	details.Argv = argv
	p := &Proc{
		ID: proctable.ID{PID: pid, Start: uint64(w.clock / Tick)}, Parent: parent, Starter: parent,
		Group: parent.Group, SID: parent.SID, State: 'S', Hidden: parent.Hidden, Details: &details,
	}
	for _, option := range options {
		option(p)
	}
	w.All, w.byPID[pid] = append(w.All, p), p
	return p
}

// Free reports whether the pid of a process can be given out again, as another
// identity. The kernel keeps a number while a session or a group bears it.
func (w *World) Free(p *Proc) bool {
	bears := func(other *Proc) bool { return other.State != 0 && (other.SID == p.PID || other.Group.PID == p.PID) }
	younger := func(other *Proc) bool { return other.PID == p.PID && other.Start >= uint64(w.clock/Tick) }
	return w.byPID[p.PID] == nil && !slices.ContainsFunc(w.All, bears) && !slices.ContainsFunc(w.All, younger)
}

// Exit makes a process a zombie, and gives its children to init.
func (w *World) Exit(p *Proc) {
	p.State, p.dying = 'Z', false
	for _, child := range w.All {
		if child.Parent == p {
			child.Parent = w.Init
		}
	}
}

// Reap frees the pid of a process, after ending it if need be.
func (w *World) Reap(p *Proc) {
	if p.Runs() {
		w.Exit(p)
	}
	if p.State != 0 {
		delete(w.byPID, p.PID)
	}
	p.State = 0
}

// Settle lets fatal signals take effect, and reaps each zombie that it is told to.
func (w *World) Settle(reaps func() bool) {
	for _, p := range w.All {
		if p.IsSaving() && p.written(w.clock) >= p.Saves {
			p.dying = true
		}
		if p.dying && (p.State == 'S' || slices.Contains(p.Signals, unix.SIGKILL)) {
			w.Exit(p)
		}
		if p.State == 'Z' && reaps() {
			w.Reap(p)
		}
	}
}

func (w *World) deliver(p *Proc, sig unix.Signal) {
	if sig == 0 || !p.Runs() {
		return
	}
	p.Signals = append(p.Signals, sig)
	switch {
	case sig == unix.SIGSTOP:
		p.State = 'T'
	case sig == unix.SIGCONT:
		p.State = 'S'
		pending := p.pending
		p.pending = nil
		for _, sig := range pending {
			w.handle(p, sig)
		}
	case p.State == 'T' && sig != unix.SIGKILL:
		p.pending = append(p.pending, sig)
	default:
		w.handle(p, sig)
	}
}

func (w *World) handle(p *Proc, sig unix.Signal) {
	switch {
	case sig != unix.SIGKILL && p.Saves > 0:
		p.asked = cmp.Or(p.asked, w.clock)
	case sig == unix.SIGTERM && p.OnTerm != nil:
		p.OnTerm()
	case sig == unix.SIGINT && p.OnInterrupt != nil:
		p.OnInterrupt()
	default:
		p.dying = true
	}
}
