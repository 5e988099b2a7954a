package filter

import (
	"slices"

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

// matcher is a filter applied to one listing.
type matcher struct {
	Filter
	listing *view.Listing
	purpose Purpose
	// ofAgents means that it has an agent word, and onlyAgents that no other word picks among an agent's members.
	ofAgents, onlyAgents bool
	// problems has the kinds of each subject's, if the filter asks.
	problems map[view.ID][]string
}

func (f Filter) on(l *view.Listing, purpose Purpose) matcher {
	m := matcher{Filter: f, listing: l, purpose: purpose, ofAgents: f.NamesAgents()}
	m.onlyAgents = m.ofAgents && !f.hasRole(picksMembers)
	if f.NeedsProblems() {
		m.problems = kindsByRow(l)
	}
	return m
}

func (m matcher) matches(s *Subject) bool {
	if m.onlyAgents && !s.IsAgent() {
		return false
	}
	return !slices.ContainsFunc(m.terms, func(t term) bool { return t.holds(m, t, s) == t.negated })
}

// excludes reports whether a negated word names a subject.
func (m matcher) excludes(s *Subject) bool {
	return slices.ContainsFunc(m.terms, func(t term) bool {
		return t.negated && t.role != measures && t.holds(m, t, s)
	})
}

// Matches returns the processes that a filter shows. An agent that matches through an agent word brings its tree.
func (f Filter) Matches(l *view.Listing, purpose Purpose) map[view.ID]bool {
	m := f.on(l, purpose)
	matched := map[view.ID]bool{}
	brings := map[*Subject]bool{}
	for s := range Subjects(l) {
		isBrought := brings[s.Parent] && !m.excludes(s)
		if !isBrought && !m.matches(s) {
			continue
		}
		matched[s.ID] = true
		if isBrought || (m.ofAgents && s.IsAgent()) {
			brings[s] = true
		}
	}
	return matched
}

// Matching returns what matches by itself, and not only because its agent does.
func (f Filter) Matching(l *view.Listing) (subjects []*Subject) {
	m := f.on(l, Showing)
	for s := range Subjects(l) {
		if m.matches(s) {
			subjects = append(subjects, s)
		}
	}
	return subjects
}
