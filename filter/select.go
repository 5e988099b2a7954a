package filter

import "github.com/agtree/agtree/view"

// Selection is what a filter acts on.
type Selection struct {
	// Take are the tops of the trees that it takes, parents first. Leave is what it does not take inside those.
	Take, Leave []*Subject
}

// LeftIDs returns the identities of Leave, with that of each agent's topmost launcher.
func (s Selection) LeftIDs() (ids []view.ID) {
	for _, left := range s.Leave {
		if ids = append(ids, left.ID); left.IsAgent() {
			ids = append(ids, left.Agent.Top().ID)
		}
	}
	return ids
}

// Limits narrow or widen what a filter acts on.
type Limits struct {
	// Within, if set, holds all that may be taken.
	Within map[view.ID]bool
	// Suspects takes suspects without the word for them.
	Suspects bool
	// Bars, if set, reports whether a process must be left, with all above it that would take it along.
	Bars func(*Subject) bool
}

// Select returns what a filter acts on. That is never a process of no agent, nor the
// agtree that asks or its ancestors. It is another user's only with user:, a running
// agent only with an agent word, and a spared program or a suspect only with that word.
func (f Filter) Select(l *view.Listing, limits Limits) (s Selection) {
	m, taken, left := f.on(l, Acting), map[*Subject]bool{}, map[*Subject]bool{}
	barred := barredTrees(l, limits.Bars)
	for subject := range Subjects(l) {
		inside := taken[subject.Parent]
		switch {
		case left[subject.Parent]:
			left[subject] = true
		case inside && (!m.mayTake(subject) || m.excludes(subject)):
			s.Leave, left[subject] = append(s.Leave, subject), true
		case inside && !subject.Spared && !subject.Suspect():
			taken[subject] = true
		case limits.Within != nil && !limits.Within[subject.ID] || barred[subject.ID] || subject.Zombie():
		case m.mayTake(subject) && m.mayStartAt(subject, limits) && m.matches(subject):
			s.Take, taken[subject] = append(s.Take, subject), true
		case inside && subject.Parent.Spared == subject.Spared && subject.Parent.Suspect() == subject.Suspect():
			taken[subject] = true
		}
	}
	return s
}

func barredTrees(l *view.Listing, bars func(*Subject) bool) map[view.ID]bool {
	barred := map[view.ID]bool{}
	for s := range Subjects(l) {
		for isBarred := bars != nil && bars(s); isBarred && s != nil && !barred[s.ID]; s = s.Parent {
			barred[s.ID] = true
		}
	}
	return barred
}

func (m matcher) mayTake(s *Subject) bool {
	isAnothers := s.User != m.listing.Asker.User && !s.Zombie() && !m.Names("user")
	return (s.Agent != nil || s.Group != nil) && !s.Asker && !isAnothers && (!s.IsAgent() || m.ofAgents)
}

func (m matcher) mayStartAt(s *Subject, limits Limits) bool {
	return (!s.Spared || m.Names("spared")) && (!s.Suspect() || limits.Suspects || m.Names("suspect"))
}
