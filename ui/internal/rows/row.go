// Package rows is what the console's views have in common: rows, a cursor among them, and the words on a row.
//
// Its one rule: the selection is an identity, never a position.
package rows

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// Kind is what a row stands for.
type Kind uint8

// The kinds. The cursor passes over those from Heading on.
const (
	Process Kind = iota
	Agent
	Thread
	// Run is several like siblings, as ×N.
	Run
	Problem
	// Group is all the problems of one kind.
	Group
	Port
	// Story is one agent's history.
	Story

	Heading
	// Note is a further line of the row above it.
	Note
	Gap
)

// Key is a row's identity across refreshes. A process and the agent whose core it is share one.
type Key struct {
	ID   view.ID
	Name string
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(k.ID.Compare(other.ID), cmp.Compare(k.Name, other.Name))
}

// Owner is whose a row is: the innermost running agent's, a gone agent's, or with neither nobody's.
type Owner struct {
	Agent *view.Agent
	Gone  *view.Group
}

// IsMember is false for a stranger.
func (o Owner) IsMember() bool { return o != Owner{} }

// Row is one line of a view, and the tree below it.
type Row struct {
	Key Key
	// Process is the process, an agent's core, or the first of a run or a problem. It may be nil.
	Process *view.Process
	// Chain is the wrappers below Process and the program that they run, where they share its row.
	Chain []*view.Process
	Owner
	Total filter.Use
	Label string
	// About is set for the kinds that need it.
	*About

	Parent *Row
	Below  []*Row
	Kind   Kind
	// IsLast means last of its siblings. IsFolded means that what is below it is hidden.
	IsLast, IsFolded bool
	// IsContext means that it is shown only as the ancestor of a match.
	IsContext bool
	// IsGhost means that it has gone from the view, and stays until the cursor moves.
	IsGhost bool
}

// About is what a Thread, a Problem or a Group, a Port, a Story or the Heading of a host is about.
type About struct {
	Thread   *view.Thread
	Problems []*view.Problem
	Listener view.Listener
	Span     *view.Span
	Machine  *view.Host
}

// Maker makes rows in batches, since a view may have thousands.
type Maker struct{ batch []Row }

// Of returns the row of one process.
func (m *Maker) Of(p *view.Process, o Owner) *Row {
	if len(m.batch) == 0 {
		m.batch = make([]Row, 32)
	}
	r := &m.batch[0]
	m.batch = m.batch[1:]
	r.Key, r.Process = Key{ID: p.ID}, p
	r.Owner, r.Total = o, filter.UseOf(p)
	return r
}

// IsSelectable is false for a row that the cursor passes over.
func (r *Row) IsSelectable() bool { return r.Kind < Heading }

// Worker returns the process that does a row's work: the last of a chain.
func (r *Row) Worker() *view.Process {
	if len(r.Chain) > 0 {
		return r.Chain[len(r.Chain)-1]
	}
	return r.Process
}

// Targets returns what a stop of this row names.
func (r *Row) Targets() (targets []string) {
	switch r.Kind {
	case Thread:
		return []string{"thread:" + r.Thread.ID}
	case Run:
		for _, member := range r.Below {
			targets = append(targets, member.Targets()...)
		}
	case Problem, Group:
		for _, p := range r.Problems {
			targets = append(targets, p.Targets()...)
		}
	default:
		if r.Process != nil {
			targets = []string{r.Process.Target()}
		}
	}
	return targets
}

// Host names the machine that a row is of, in a listing of several.
func (r *Row) Host() string {
	switch {
	case r.Process != nil:
		return r.Process.Host
	case r.Agent != nil:
		return r.Agent.Host
	case r.Kind == Port:
		return r.Listener.Host
	}
	return ""
}

// IsKept reports whether any process of a row's own is.
func (r *Row) IsKept() bool {
	return (r.Process != nil && r.Process.Kept) || slices.ContainsFunc(r.Chain, func(p *view.Process) bool { return p.Kept })
}

// Turn returns the one that a member's mark was judged by.
func (r *Row) Turn() view.Turn {
	if r.Agent == nil {
		return view.Turn{}
	}
	if t := r.OwnThread(); t != nil {
		return t.Turn
	}
	return r.Agent.Turn
}

// OwnThread returns the thread that a row of a running agent is, or that started it. It is nil if there is none.
func (r *Row) OwnThread() *view.Thread {
	if r.Kind == Thread {
		return r.Thread
	}
	for _, t := range r.Agent.Threads {
		if t.ID == r.Process.Thread {
			return t
		}
	}
	return nil
}

// Subjects finds each process of a listing by its identity.
func Subjects(l *view.Listing) map[view.ID]*filter.Subject {
	subjects := map[view.ID]*filter.Subject{}
	for s := range filter.Subjects(l) {
		subjects[s.ID] = s
	}
	return subjects
}
