package model

import (
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// A Question asks for a fact that would cost too much to read of every process. It is one of the types below.
type Question interface{ question() }

// The questions. Each says what its answer is.
type (
	// StatusOf is the Status in the files and hooks of a process, were it an agent of this kind.
	StatusOf struct {
		Process proctable.ID
		Kind    *catalog.Kind
	}
	// HasHungUp is true if nobody is at the other end of a process's stdin or stdout.
	HasHungUp struct {
		Process proctable.ID
		FD      int
	}
	// TalksTo is true if a process's stdin leads to another process.
	TalksTo struct{ Process, Other proctable.ID }
	// IsFree is true if a pid that a restricted snapshot lacks is not in use.
	IsFree struct{ PID int }
	// SurroundingsOf is a process's proctable.Surroundings.
	SurroundingsOf struct{ Process proctable.ID }
	// ChannelsOf is a process's []proctable.Channel.
	ChannelsOf struct{ Process proctable.ID }
	// ConsolesOf is a daemon's word on which console shows each of its threads, as a map[string]proctable.ID.
	ConsolesOf struct{ Daemon proctable.ID }
)

func (StatusOf) question()       {}
func (HasHungUp) question()      {}
func (TalksTo) question()        {}
func (IsFree) question()         {}
func (SurroundingsOf) question() {}
func (ChannelsOf) question()     {}
func (ConsolesOf) question()     {}

// Readings hold the answers to questions, and note each question that has none. Until it is answered, that
// fact is unknown, just as it is if reading it fails. So a caller builds, answers, and builds again:
//
//	forest := model.Build(facts)
//	for facts.Readings.Answer(read) {
//		forest = model.Build(facts)
//	}
//
// The zero value has no answer. Readings are for one goroutine.
type Readings struct {
	answers map[Question]*answer
	open    []Question
}

type answer struct {
	value   any
	isAsked bool
}

// ask returns the answer to a question, or the zero value.
func ask[A any](r *Readings, q Question) A {
	a := r.answers[q]
	if a == nil {
		a = r.add(q, nil)
		r.open = append(r.open, q)
	}
	a.isAsked = true
	value, _ := a.value.(A)
	return value
}

func (r *Readings) add(q Question, value any) *answer {
	if r.answers == nil {
		r.answers = map[Question]*answer{}
	}
	r.answers[q] = &answer{value: value}
	return r.answers[q]
}

// Answer has read answer each open question, with nil for what is unknown.
// It reports whether it has learned anything, so that judging again could give another result.
func (r *Readings) Answer(read func(Question) any) (hasLearned bool) {
	for _, q := range r.open {
		if value := read(q); tellsAnything(value) {
			r.answers[q].value = value
			hasLearned = true
		}
	}
	r.open = nil
	return hasLearned
}

func tellsAnything(value any) bool {
	yes, isYesOrNo := value.(bool)
	return yes || (value != nil && !isYesOrNo)
}

// Repeated returns new readings, in which read has answered those questions afresh that told something here.
// A machine changes little between two looks, so that mostly saves building twice.
func (r *Readings) Repeated(read func(Question) any) *Readings {
	next := &Readings{}
	for q, a := range r.answers {
		if !a.isAsked || a.value == nil {
			continue
		}
		if value := read(q); tellsAnything(value) {
			next.add(q, value)
		}
	}
	return next
}

func (r *Readings) status(n *Node, kind *catalog.Kind) Status {
	return ask[Status](r, StatusOf{n.ID, kind})
}

func (r *Readings) hasHungUp(n *Node, fd int) bool { return ask[bool](r, HasHungUp{n.ID, fd}) }

// hasDeadStdin is for a server whose agent has provably let go of it.
func (r *Readings) hasDeadStdin(n *Node) bool { return n.OnPipe() && r.hasHungUp(n, 0) }

func (r *Readings) talksTo(n, other *Node) bool { return ask[bool](r, TalksTo{n.ID, other.ID}) }

func (r *Readings) surroundings(n *Node) proctable.Surroundings {
	return ask[proctable.Surroundings](r, SurroundingsOf{n.ID})
}

func (r *Readings) channels(n *Node) []proctable.Channel {
	return ask[[]proctable.Channel](r, ChannelsOf{n.ID})
}
