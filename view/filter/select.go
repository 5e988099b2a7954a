package filter

import (
	"github.com/agtree/agtree/view"
)

// Selection is what a filter acts on.
type Selection struct {
	// Take are the tops of the trees that it takes, parents first. Leave is what it does not take inside those.
	Take, Leave []*Subject
	// Shielded are the matches that a rule passes over, because they are spared or suspects.
	Shielded []*Subject
}

// LeftIDs returns the identities of Leave, with that of each agent's topmost launcher.
func (s Selection) LeftIDs() (ids []view.ID) {
	for _, left := range s.Leave {
		ids = append(ids, left.ID)
		if left.IsAgent() {
			ids = append(ids, left.Agent.Top().ID)
		}
	}
	return ids
}

// Limits narrow or widen what a filter acts on.
type Limits struct {
	// Within, if set, holds all that may be taken.
	Within map[view.ID]bool
	// Unsure are those of which it cannot be told whether they match.
	Unsure map[view.ID]bool
	// Suspects takes suspects without the word for them.
	Suspects bool
	// Services takes those of running agents without a word for them, and Named are the processes that were given as targets.
	Services bool
	Named    map[view.ID]bool
	// ForRule takes no suspect and no spared program, whatever the words.
	ForRule bool
	// Barred are left, wherever they are.
	Barred map[view.ID]string
}

func (l Limits) rulesOut(id view.ID) bool { return l.Unsure[id] || (l.Within != nil && !l.Within[id]) }

// Select returns what a filter acts on. That is never a process of no agent, nor the
// agtree that asks or its ancestors. It is another user's only with user:, a running
// agent only with an agent word, and a spared program or a suspect only with that word.
func (f Filter) Select(l *view.Listing, limits Limits) (s Selection) {
	m := f.on(l, Acting)
	taken := map[*Subject]bool{}
	left := map[*Subject]bool{}
	holders := m.wrappersOfWhatIsLeft()
	for subject := range Subjects(l) {
		inside := taken[subject.Parent]
		switch {
		case left[subject.Parent]:
			left[subject] = true
		case limits.Barred[subject.ID] != "": // even apart from any match, which could reach it through its session
			s.Leave = append(s.Leave, subject)
		case inside && (!m.mayTake(subject) || m.excludes(subject) || holders[subject.ID]):
			s.Leave, left[subject] = append(s.Leave, subject), true
		case inside && !subject.Spared && !subject.Suspect():
			taken[subject] = true
		case limits.rulesOut(subject.ID) || subject.Zombie() || holders[subject.ID]:
		case m.mayTake(subject) && m.mayStartAt(subject, limits) && m.matches(subject):
			s.Take, taken[subject] = append(s.Take, subject), true
		case inside && subject.Parent.Spared == subject.Spared && subject.Parent.Suspect() == subject.Suspect():
			taken[subject] = true
		case limits.ForRule && !inside && m.mayTake(subject) && m.matches(subject):
			s.Shielded = append(s.Shielded, subject)
		}
	}
	return s
}

// wrappersOfWhatIsLeft are left too, since one such as timeout or npm passes its SIGTERM on.
func (m matcher) wrappersOfWhatIsLeft() map[view.ID]bool {
	holders := map[view.ID]bool{}
	for s := range Subjects(m.listing) {
		isAgentThatStays := s.IsAgent() && !m.ofAgents
		if !isAgentThatStays && !m.excludes(s) {
			continue
		}
		for ; s.isWrapped() && !holders[s.Parent.ID]; s = s.Parent {
			holders[s.Parent.ID] = true
		}
	}
	return holders
}

func (s *Subject) isWrapped() bool {
	return !s.Detached && s.Parent != nil && s.Parent.Wraps && !s.Parent.IsAgent()
}

func (m matcher) mayTake(s *Subject) bool {
	if s.Agent == nil && s.Group == nil {
		return false
	}
	if m.listing.Asker.Needs(s.Process) {
		return false
	}
	isAnothers := s.User != m.listing.On(s.Host).User && !s.Zombie()
	if isAnothers && !m.Names(user) {
		return false
	}
	return !s.IsAgent() || m.ofAgents
}

func (m matcher) mayStartAt(s *Subject, limits Limits) bool {
	isRunningService := s.Mark == view.MarkService && s.Agent != nil && !s.IsAgent()
	switch {
	case isRunningService && !m.asksForService(s, limits):
		return false
	case limits.ForRule:
		return !s.Spared && !s.Suspect()
	case s.Spared && !m.Names(spared):
		return false
	}
	return !s.Suspect() || limits.Suspects || m.Names(suspect)
}

// asksForService is false for a filter that only describes a place or a size: an agent cannot work without its services.
func (m matcher) asksForService(s *Subject, limits Limits) bool {
	if limits.Services || limits.Named[s.ID] {
		return true
	}
	return m.Names(service, is) || m.hasWord(port) || m.hasWord(plainText)
}

// FindsBusy reports whether a filter asks for quiet, and a subject has not been so for that long.
func (f Filter) FindsBusy(l *view.Listing, s *Subject) bool {
	return f.has(func(t term) bool { return t.name == quiet && quietTimeOf(l, s) < t.number })
}

// AsksForQuiet reports whether a filter takes only what has been quiet for some time.
func (f Filter) AsksForQuiet() bool { return f.Names(quiet) }

// AsksForByName reports whether a filter takes a subject that is kept: it has the word for that, the subject's pid, or its port.
func (f Filter) AsksForByName(s *Subject) bool {
	hasItsPID := f.has(func(t term) bool { return t.word == plainText && t.isPIDOf(s.Process) })
	return hasItsPID || f.Names(kept) || f.hasWord(port)
}
