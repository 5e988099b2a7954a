package filter

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/view"
)

// Purpose is what a filter is used for.
type Purpose uint8

// The purposes.
const (
	// Acting matches text against the command alone.
	Acting Purpose = iota
	// Showing also matches it against an agent's kind, folder, branch and name, with its tree.
	Showing
	// Typing is Showing in which a port may not be whole yet.
	Typing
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
	if w.done = w.done || !w.yield(&s); !w.done && len(below) > 0 {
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
		if s.Process, s.Mine = top, s.Mine || w.isMine(s.Agent, top); top.Cwd != "" {
			s.Cwd, s.Branch = top.Cwd, top.Branch
		}
		for i := 0; top.Thread != "" && s.Agent != nil && i < len(s.Agent.Threads); i++ {
			if t := s.Agent.Threads[i]; t.ID == top.Thread {
				s.Cwd, s.Branch = t.Cwd, t.Branch
			}
		}
		w.visit(s, below)
	}
}

func (w *walker) isMine(a *view.Agent, p *view.Process) bool {
	return a != nil && a.ID == w.asker.Agent && (w.asker.Thread == "" || p.Thread == w.asker.Thread)
}

// matcher is a filter applied to one listing.
type matcher struct {
	Filter
	listing *view.Listing
	purpose Purpose
	// ofAgents means that it has an agent word, and onlyAgents that no other word picks among an agent's members.
	ofAgents, onlyAgents bool
}

func (f Filter) on(l *view.Listing, purpose Purpose) matcher {
	m := matcher{Filter: f, listing: l, purpose: purpose, ofAgents: f.NamesAgents()}
	m.onlyAgents = m.ofAgents && !f.Names("", portField, "service", "zombie", "suspect", "spared", "paused", "in-use", "detached", "kept")
	return m
}

func (m matcher) matches(s *Subject) bool {
	if m.onlyAgents && !s.IsAgent() {
		return false
	}
	return !slices.ContainsFunc(m.terms, func(t term) bool { return m.holds(t, s) == t.negated })
}

// excludes reports whether a negated word names a subject.
func (m matcher) excludes(s *Subject) bool {
	return slices.ContainsFunc(m.terms, func(t term) bool {
		return t.negated && !slices.Contains(measured, t.field) && m.holds(t, s)
	})
}

func (m matcher) holds(t term, s *Subject) bool {
	switch t.field {
	case "":
		return m.holdsText(t, s)
	case portField:
		return slices.ContainsFunc(s.Ports, func(port int) bool {
			return strconv.Itoa(port) == t.value || m.purpose == Typing && strings.HasPrefix(strconv.Itoa(port), t.value)
		})
	case mine:
		return s.Mine && (s.Mark != view.MarkService || m.Names("service"))
	case "kind":
		kind := s.kind()
		return fits(t.value, kind) || fits(t.value, strings.TrimSuffix(kind, "-daemon"))
	case "user":
		return t.value == "*" || fits(t.value, s.User)
	case "dir":
		return holdsFolder(t.folder.on(m.listing, s.Host), s.Cwd)
	case "branch":
		return fits(t.value, s.Branch)
	case "host":
		return fits(t.value, cmp.Or(s.Host, m.listing.Host, view.Local))
	case "older", "quiet", "mem", "cpu":
		return m.measure(t.field, s) >= t.number
	}
	return s.is(t.field)
}

// fits ignores case.
func fits(pattern, name string) bool {
	return name != "" && fitsStars(strings.ToLower(pattern), strings.ToLower(name))
}

func (s *Subject) kind() string {
	if s.Agent != nil {
		return s.Agent.Kind
	} else if s.Group != nil {
		return s.Group.Kind
	}
	return ""
}

func (m matcher) holdsText(t term, s *Subject) bool {
	text := t.value
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(words string) bool { return m.isIn(t, strings.ToLower(words)) })
	}
	// What is excluded from view is excluded from a stop too.
	byCommandAlone := m.purpose == Acting && !t.negated
	isPID := func(p *view.Process) bool { return text[0] <= '9' && text == strconv.Itoa(p.PID) }
	switch a := s.Agent; {
	case isPID(s.Process) || has(s.Command):
		return true
	case a != nil && (s.IsAgent() || !byCommandAlone) && (isPID(a.Core) || slices.ContainsFunc(a.Processes[:a.Launchers], isPID)):
		return true
	case byCommandAlone:
		return false
	case a != nil && has(a.Title, a.Project, a.Name):
		return true
	}
	return has(s.kind(), s.Cwd, s.Branch) || s.Thread != "" && has("thread "+s.Thread)
}

// isIn reports whether some text holds a term's. Where a filter acts, a number is never a part of a longer one.
func (m matcher) isIn(t term, text string) bool {
	switch {
	case m.purpose != Acting:
		return strings.Contains(text, t.value)
	case isNumber(t.value):
		return hasNumber(text, t.value, t.negated)
	}
	return t.negated && strings.Contains(text, t.value) || hasWithWholeNumbers(text, t.value)
}

func (m matcher) measure(field string, s *Subject) float64 {
	memory, load := s.Memory, s.Load
	if s.IsAgent() {
		memory, load = s.Agent.TotalMemory, s.Agent.TotalLoad
	}
	switch field {
	case "older":
		return m.listing.Time.Sub(s.Started.Time).Seconds()
	case "mem":
		return float64(memory)
	case "cpu":
		return 100 * float64(load)
	}
	if s.QuietSince.IsZero() {
		return 0
	}
	return max(m.listing.Time.Sub(s.QuietSince.Time).Seconds(), 0)
}

func (s *Subject) is(word string) bool {
	switch word {
	case "live", "settled", "unknown":
		if s.IsAgent() {
			return word == string(s.Agent.Verdict)
		}
	case "suspect":
		return s.Suspect()
	case "spared":
		return s.Spared
	case "paused":
		return s.Paused
	case "in-use":
		return len(s.InUseBy) > 0
	case "kept":
		return s.Kept
	case "detached":
		return s.Detached
	case "agent":
		return s.Agent != nil
	case "abandoned":
		return s.Agent != nil && s.Agent.Abandoned
	case "busy", "waiting", "idle":
		return s.Agent != nil && strings.HasPrefix(s.Agent.Status, word)
	}
	return word == string(s.Mark)
}

// Matches returns the processes that a filter shows. An agent that matches through an agent word brings its tree.
func (f Filter) Matches(l *view.Listing, purpose Purpose) map[view.ID]bool {
	m, matched, brings := f.on(l, purpose), map[view.ID]bool{}, map[*Subject]bool{}
	for s := range Subjects(l) {
		if brought := brings[s.Parent] && !m.excludes(s); brought || m.matches(s) {
			if matched[s.ID] = true; brought || m.ofAgents && s.IsAgent() {
				brings[s] = true
			}
		}
	}
	return matched
}
