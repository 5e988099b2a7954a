package actions

import (
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// Rule is a filter that changes processes with nobody there to ask. It takes only what provably serves nobody.
type Rule struct {
	Where  filter.Filter
	Limits filter.Limits
	Action view.Action
	// Idle, if set, has all that is known to be of no use. Anything else counts as busy.
	Idle map[view.ID]bool
}

// Ruling is what a rule makes of one look.
type Ruling struct {
	filter.Selection
	// LeftAlone are its matches that it must not take, one for each job.
	LeftAlone []LeftAlone
}

// LeftAlone is a match that a rule does not take.
type LeftAlone struct {
	*filter.Subject
	// Job is the top of its job.
	Job    view.ID
	Reason string
}

// Apply returns what a rule takes of a forest, of which l is the listing.
func (r Rule) Apply(f *model.Forest, l *view.Listing, use Use) Ruling {
	limits := r.Limits
	limits.ForRule, limits.Barred = true, map[view.ID]string{}
	matched := r.Where.Select(l, limits)
	ruling := Ruling{Selection: matched}

	var p *protections
	// An agent that has to stay keeps its other jobs too, and those may have needs of their own.
	for len(ruling.Take) > 0 {
		plan := draft(f, Request{}.Picking(r.Where, ruling.Selection, ""))
		if p == nil {
			p = newProtections(r, f, l, use)
		}
		before := len(limits.Barred)
		maps.Copy(limits.Barred, p.find(plan))
		if len(limits.Barred) == before {
			break
		}
		ruling.Selection = r.Where.Select(l, limits)
	}

	told := map[view.ID]bool{}
	for _, s := range slices.Concat(matched.Take, matched.Shielded) {
		left := LeftAlone{Subject: s, Job: s.ID, Reason: whyLeftAlone(s, limits.Barred)}
		if n := f.Lookup(s.ID); n != nil {
			left.Job = n.Job().ID
		}
		if left.Reason != "" && !told[left.Job] && !r.isOnlyEarly(l, s, left.Job) {
			told[left.Job] = true
			ruling.LeftAlone = append(ruling.LeftAlone, left)
		}
	}
	return ruling
}

// isOnlyEarly is for a match that has been quiet a little longer than its job, which is about to match too.
func (r Rule) isOnlyEarly(l *view.Listing, s *filter.Subject, job view.ID) bool {
	top := s
	for top.ID != job && top.Parent != nil {
		top = top.Parent
	}
	quiet := func(s *filter.Subject) time.Duration { return l.Time.Sub(s.QuietSince.Time) }
	return r.Where.FindsBusy(l, top) && quiet(top) > quiet(s)/4
}

func whyLeftAlone(s *filter.Subject, barred map[view.ID]string) string {
	switch {
	case s.Spared:
		return "it is spared as " + s.SparedAs
	case s.Suspect():
		return "it is only a suspect, and may be your own"
	}
	return barred[s.ID]
}

// draft works out all that a request reaches, and applies no guard.
func draft(f *model.Forest, r Request) *Plan {
	p, _ := newPlanner(f, nil, r)
	for _, t := range r.Targets {
		_ = p.addTarget(t) // a real plan would refuse the whole request
	}
	p.Targets = p.scope.gather(f, nil).targets
	p.fillContainers()
	return p.Plan
}
