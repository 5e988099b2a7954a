package model

import (
	"time"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// TurnSource says how a turn start is known.
type TurnSource = view.TurnSource

// The sources of a turn start.
const (
	SourceSince  = view.SourceSince
	SourceStatus = view.SourceStatus
	SourceHook   = view.SourceHook
	SourceMark   = view.SourceMark
	SourceStart  = view.SourceStart
)

// Turn is the start of an agent's current turn, on the boot clock. The zero
// value is an unknown one.
type Turn struct {
	Start  time.Duration
	Source TurnSource
}

// Later returns whichever turn started last.
func (t Turn) Later(other Turn) Turn {
	if other.Source != "" && (t.Source == "" || other.Start > t.Start) {
		return other
	}
	return t
}

// OnWall returns the turn with its start as a wall time.
func (t Turn) OnWall(clock proctable.Clock) view.Turn {
	return view.Turn{Start: view.At(clock.ToWall(t.Start)), Source: t.Source}
}

// Describe names the turn start and its source, to follow the word "after".
func (t Turn) Describe(clock proctable.Clock) string { return t.OnWall(clock).Describe() }

// Activity is what is known of one conversation.
type Activity struct {
	Turn Turn
	Says string
	// Since is when it began to say so, or 0; For is what it waits for.
	Since time.Duration
	For   string
	// Hooked means that it waits only by a hook's word, which nothing takes back when the user agrees.
	Hooked bool
	// Name may be the text of a prompt, and must not be stored.
	Name string
	// Cwd is the folder of a thread, and Parent is the thread that has started it, if it is a subagent's.
	Cwd    string
	Parent string
}

// Status is what an agent's own files and hooks say. Any part may be missing.
type Status struct {
	Activity
	Cwd string
	// Sessions are the ids by which markers name it.
	Sessions []string
	// HookedSessions are those that only its hooks have named.
	HookedSessions []string
	// FolderTurn is the latest turn of any agent of its kind in its folder.
	FolderTurn Turn
	// StopWith is Agent.StopWith.
	StopWith string
	// Threads, by session id, is set where conversations run side by side.
	Threads map[string]Activity
}

// turns knows when each turn began. Its fields are those of Facts.
type turns struct {
	since *time.Duration
	marks map[proctable.ID]time.Duration
}

// of returns the turn start of an agent, or of one of its threads. With
// nothing better it is the agent's start, which can only err towards live.
func (t turns) of(a *Agent, thread string) Turn {
	if t.since != nil {
		return Turn{*t.since, SourceSince}
	}
	known := a.status.Turn
	if thread != "" {
		known = a.status.Threads[thread].Turn
	}
	turn := Turn{a.Top().Started, SourceStart}.Later(known)
	if mark, marked := t.marks[a.ID]; marked {
		turn = turn.Later(Turn{mark, SourceMark})
	}
	return turn
}

// Turn returns the turn that a member's mark was judged by.
func (n *Node) Turn() Turn {
	if t := n.ThreadOf(); t != nil {
		return t.Turn
	}
	return n.Agent.Turn
}
