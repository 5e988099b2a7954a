package actions

import (
	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Report has moved.
//
// Deprecated: use [view.Report].
type Report = view.Report

// Entry has moved.
//
// Deprecated: use [view.Entry].
type Entry = view.Entry

// Fate has moved.
//
// Deprecated: use [view.Fate].
type Fate = view.Fate

// Outcome has moved.
//
// Deprecated: use [view.Outcome].
type Outcome = view.Outcome

// Mode has moved.
//
// Deprecated: use [view.Mode].
type Mode = view.Mode

// Rung has moved.
//
// Deprecated: use [view.Rung].
type Rung = view.Rung

// Timing has moved.
//
// Deprecated: use [view.Timing].
type Timing = view.Timing

// Progress has moved.
//
// Deprecated: use [view.Progress].
type Progress = view.Progress

// The fates, outcomes, modes and rungs have moved.
//
// Deprecated: use the constants of the same names in package view.
const (
	Exited  = view.Exited
	Killed  = view.Killed
	Zombie  = view.Zombie
	Denied  = view.Denied
	Stuck   = view.Stuck
	Spared  = view.Spared
	Suspect = view.Suspect
	Planned = view.Planned

	Stopped    = view.Stopped
	Survivors  = view.Survivors
	Refused    = view.Refused
	DryRun     = view.DryRun
	Unfinished = view.Unfinished

	ModeGroup = view.ModeGroup
	ModePidfd = view.ModePidfd
	ModeKill  = view.ModeKill

	Cancel = view.Cancel
	Term   = view.Term
	Kill   = view.Kill
	Done   = view.Done
)

// The errors and the default timing have moved.
//
// Deprecated: use the variables of the same names in package view.
var (
	ErrRefused    = view.ErrRefused
	ErrNotFound   = view.ErrNotFound
	DefaultTiming = view.DefaultTiming
)

// Refusal returns the report of a stop that never began.
//
// Deprecated: use [view.Refusal].
func Refusal(why error) *view.Report { return view.Refusal(why) }

// Cause returns the message of an error without the "refused" or "not found" before it.
//
// Deprecated: use [view.Cause].
func Cause(err error) string { return view.Cause(err) }

// Eyes is how a stop sees.
//
// Deprecated: use [Observer].
type Eyes interface{ Observer }

// Containment is a command to contain, and its limits.
//
// Deprecated: use [supervisor.Containment].
type Containment = supervisor.Containment

// Equip returns the options for a ladder inside `agtree run`.
//
// Deprecated: use engine.Run and engine.Keep, which need none.
type Equip func(config []byte, deadKeeper proctable.ID) (Options, error)

func (equip Equip) connect(config []byte, deadKeeper proctable.ID) (supervisor.Tree, error) {
	o, err := equip(config, deadKeeper)
	return Contained(o, nil), err
}

// Contain runs a command so that nothing outlives it, and returns the status to exit with.
//
// Deprecated: use engine.Run.
func Contain(c Containment, equip Equip) (int, error) { return supervisor.Run(c, equip.connect) }

// Keep is the main function of the keeper that Contain starts.
//
// Deprecated: use engine.Keep.
func Keep(args []string, equip Equip) int { return supervisor.Keep(args, equip.connect) }

// CanContain reports whether orphans can be held here.
//
// Deprecated: use [supervisor.CanContain].
func CanContain() bool { return supervisor.CanContain() }

// Self returns a path that runs this very binary.
//
// Deprecated: use [supervisor.Self].
func Self() (string, error) { return supervisor.Self() }
