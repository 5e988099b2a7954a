package filter

import (
	"iter"
	"slices"

	"github.com/agtree/agtree/view"
)

// Subject is a process with all that a filter can ask of it.
type Subject struct {
	*view.Process
	// Agent is the innermost running agent that it belongs to, and Group the gone one.
	Agent *view.Agent
	Group *view.Group
	// Cwd and Branch are those of its agent or its thread.
	Cwd, Branch string
	// Mine means that it is in the tree, or the thread, of the agent that agtree runs under.
	Mine bool
	// Parent is the subject that it hangs from.
	Parent *Subject
}

// IsAgent reports whether it is a running agent's core.
func (s *Subject) IsAgent() bool { return s.Agent != nil && s.Agent.ID == s.ID }

// Subjects yields every process of a listing but the launchers, for which their core stands. Parents come first.
func Subjects(l *view.Listing) iter.Seq[*Subject] {
	return func(yield func(*Subject) bool) {
		w := walker{yield: yield, asker: l.Asker, nested: map[view.ID]*view.Agent{}}
		for _, a := range l.Agents {
			if a.Nested {
				w.nested[a.Top().ID] = a
			}
		}
		for _, a := range l.Agents {
			if !a.Nested {
				w.agent(a, Subject{})
			}
		}
		for _, g := range slices.Concat(l.Leftovers, l.Suspects) {
			w.trees(g.Rows(), Subject{Group: g, Cwd: g.Cwd, Branch: g.Branch})
		}
		w.trees(l.Others, Subject{})
	}
}

type walker struct {
	yield  func(*Subject) bool
	done   bool
	asker  view.Asker
	nested map[view.ID]*view.Agent
}

func (w *walker) visit(s Subject, below view.Trees) {
	w.done = w.done || !w.yield(&s)
	if !w.done && len(below) > 0 {
		inherited := s
		inherited.Parent = &s
		w.trees(below, inherited)
	}
}

func (w *walker) agent(a *view.Agent, inherited Subject) {
	w.visit(Subject{Process: a.Core, Agent: a, Cwd: a.Cwd, Branch: a.Branch, Mine: inherited.Mine, Parent: inherited.Parent}, a.Rows())
}

func (w *walker) trees(trees view.Trees, inherited Subject) {
	for top, below := range trees.Tops() {
		if a := w.nested[top.ID]; a != nil {
			inner := inherited
			inner.Mine = inner.Mine || w.isMine(inherited.Agent, top)
			w.agent(a, inner)
			continue
		}
		s := inherited
		s.Process = top
		s.Mine = s.Mine || w.isMine(s.Agent, top)
		s.takeOwnFolder()
		w.visit(s, below)
	}
}

func (w *walker) isMine(a *view.Agent, p *view.Process) bool {
	return a != nil && a.ID == w.asker.Agent && (w.asker.Thread == "" || p.Thread == w.asker.Thread)
}

func (s *Subject) kind() string {
	if s.Agent != nil {
		return s.Agent.Kind
	}
	if s.Group != nil {
		return s.Group.Kind
	}
	return ""
}

// takeOwnFolder replaces the folder that a subject has inherited, if it or its thread has one.
func (s *Subject) takeOwnFolder() {
	if s.Process.Cwd != "" {
		s.Cwd, s.Branch = s.Process.Cwd, s.Process.Branch
	}
	if s.Thread == "" || s.Agent == nil {
		return
	}
	for _, t := range s.Agent.Threads {
		if t.ID == s.Thread {
			s.Cwd, s.Branch = t.Cwd, t.Branch
		}
	}
}
