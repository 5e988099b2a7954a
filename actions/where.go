package actions

import "github.com/agtree/agtree/filter"

// Picking returns the request for what a filter has selected. Of another request it keeps only what may be done.
func (r Request) Picking(where filter.Filter, selection filter.Selection, title string) Request {
	picked := Request{Suspects: r.Suspects, ReadOnly: r.ReadOnly, SkipGone: true, Title: title, Leave: selection.LeftIDs(), SpareAgents: !where.NamesAgents()}
	for _, taken := range selection.Take {
		if taken.Container != nil {
			picked.Targets = append(picked.Targets, Container(taken.Container.ID))
		} else {
			picked.Targets = append(picked.Targets, Identity(taken.ID))
		}
	}
	return picked
}
