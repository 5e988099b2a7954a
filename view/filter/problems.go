package filter

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

// anyProblem is the value of is: that stands for every kind.
const anyProblem = "problem"

// AnyProblem is the filter that matches them all.
const AnyProblem = is + ":" + anyProblem

// ProblemWords lists every is: word.
func ProblemWords() []string {
	all := []string{AnyProblem}
	for _, kind := range problems.Kinds {
		all = append(all, is+":"+kind.Name)
	}
	return all
}

func (t *term) parseProblem() error {
	t.value = strings.ToLower(t.value)
	if !slices.Contains(ProblemWords(), is+":"+t.value) {
		return fmt.Errorf("knows no %q; use %s", t.value, strings.Join(ProblemWords(), " "))
	}
	return nil
}

// hasProblem acts on a running agent only beside the word agent: the user may have meant only its jobs.
func (m matcher) hasProblem(t term, s *Subject) bool {
	if s.IsAgent() && m.purpose == Acting && !t.negated && !m.Names(agent) {
		return false
	}
	kinds := m.problems[s.ID]
	return slices.Contains(kinds, t.value) || (t.value == anyProblem && len(kinds) > 0)
}

// kindsByRow returns the kinds of problem that each process or container is part of.
func kindsByRow(l *view.Listing) map[view.ID][]string {
	kinds := map[view.ID][]string{}
	for _, p := range l.Problems {
		for _, id := range p.Rows() {
			kinds[id] = append(kinds[id], p.Kind)
		}
	}
	return kinds
}

// NeedsProblems reports whether it asks about them, which a single look must take time to see.
func (f Filter) NeedsProblems() bool { return f.asks(is) }

// AsksForRunaway reports whether it has the word is:runaway.
func (f Filter) AsksForRunaway() bool {
	return f.has(func(t term) bool { return t.name == is && t.value == view.ProblemRunaway })
}

// Problems returns those of a listing of which a stop by this filter would take a part, and exclude none.
func (f Filter) Problems(l *view.Listing) []*view.Problem {
	if f.IsEmpty() {
		return l.Problems
	}
	m := f.on(l, Acting)
	tops := map[view.ID]bool{}
	for _, s := range f.Select(l, Limits{Services: true}).Take {
		tops[s.ID] = true
	}
	taken, excluded := map[view.ID]bool{}, map[view.ID]bool{}
	for s := range Subjects(l) {
		taken[s.ID] = tops[s.ID] || (s.Parent != nil && taken[s.Parent.ID] && m.mayTake(s))
		excluded[s.ID] = m.excludes(s)
	}
	return slices.DeleteFunc(slices.Clone(l.Problems), func(p *view.Problem) bool {
		return !hasAny(p, taken) || hasAny(p, excluded)
	})
}

func hasAny(p *view.Problem, among map[view.ID]bool) bool {
	return slices.ContainsFunc(p.Rows(), func(id view.ID) bool { return among[id] })
}
