package actions

import (
	"slices"

	"github.com/agtree/agtree/view/filter"
)

// Picking returns the request for what a filter has selected. Of another request it keeps only what may be done.
func (r Request) Picking(where filter.Filter, selection filter.Selection, title string) Request {
	picked := Request{
		Suspects: r.Suspects, ReadOnly: r.ReadOnly, Unattended: r.Unattended, Use: r.Use,
		SkipGone: true, Title: title, Leave: selection.LeftIDs(), SpareAgents: !where.NamesAgents(),
	}
	named := map[int]bool{}
	for _, t := range r.Targets {
		named[t.id.PID] = true
	}
	byPort := slices.ContainsFunc(r.Targets, Target.IsPort)
	for _, taken := range selection.Take {
		if taken.Container != nil {
			picked.Targets = append(picked.Targets, Container(taken.Container.ID))
			continue
		}
		t := Identity(taken.ID)
		t.onlyMatches = !named[taken.PID] && !byPort && !where.AsksForByName(taken)
		picked.Targets = append(picked.Targets, t)
	}
	return picked
}
