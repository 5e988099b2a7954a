package engine

import (
	"slices"
	"time"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// startSlack allows for a process that started during a look, and was not in it.
const startSlack = time.Second

// changes returns the events that lead from one listing to the next.
func changes(before, now *view.Listing) (events []view.Event) {
	add := func(kind view.EventKind, a *view.Agent, g *view.Group) {
		events = append(events, view.Event{Schema: view.Schema, Time: now.Time, Kind: kind, Agent: a, Leftover: g})
	}
	unmatched := map[view.ID]*view.Agent{}
	for _, a := range before.Agents {
		unmatched[a.ID] = a
	}
	for _, a := range now.Agents {
		was := unmatched[a.ID]
		delete(unmatched, a.ID)
		if was == nil {
			add(view.AgentStarted, a, nil)
			was = &view.Agent{Judgement: a.Judgement}
		}
		if a.Abandoned && !was.Abandoned {
			add(view.AgentAbandoned, a, nil)
		}
		if was.Status != a.Status {
			add(view.StatusChanged, a, nil)
		}
		if was.Verdict != a.Verdict {
			add(view.VerdictChanged, a, nil)
		}
	}
	for _, a := range before.Agents {
		if unmatched[a.ID] != nil {
			add(view.AgentExited, a, nil)
		}
	}
	for _, g := range newLeftovers(before, now) {
		add(view.LeftoverFound, nil, g)
	}
	return append(events, newProblems(before, now)...)
}

// newProblems returns an event for each problem that the listing before did not have, with its agent or its group.
func newProblems(before, now *view.Listing) (events []view.Event) {
	type key struct {
		kind string
		top  view.ID
	}
	known := map[key]bool{}
	for _, p := range before.Problems {
		for _, top := range p.TopRows() {
			known[key{p.Kind, top}] = true
		}
	}
	news := map[view.ID][]*view.Problem{}
	for _, p := range view.WithoutOwnWords(now.Problems) {
		isKnown := slices.ContainsFunc(p.TopRows(), func(top view.ID) bool { return known[key{p.Kind, top}] })
		if !isKnown {
			news[p.TopRows()[0]] = append(news[p.TopRows()[0]], p)
		}
	}
	if len(news) == 0 {
		return nil
	}
	for s := range filter.Subjects(now) {
		for _, p := range news[s.ID] {
			event := view.Event{Schema: view.Schema, Time: now.Time, Kind: view.ProblemFound, Problem: p}
			event.Agent, event.Leftover = s.Agent, s.Group
			events = append(events, event)
		}
	}
	return events
}

// newLeftovers returns the groups that hold something which has not been announced.
func newLeftovers(before, now *view.Listing) (groups []*view.Group) {
	known, announced := map[view.ID]bool{}, map[string]bool{}
	for _, g := range before.Leftovers {
		announced[g.Key] = true
		for _, p := range g.Rows() {
			known[p.ID] = true
		}
	}
	for _, g := range now.Leftovers {
		isNews := func(p *view.Process) bool {
			// What an announced leftover starts, as a loop that polls does, is no news.
			isOffspring := announced[g.Key] && p.Started.After(before.Time.Add(-startSlack))
			return !known[p.ID] && !p.Spared && !isOffspring
		}
		if slices.ContainsFunc(g.Rows(), isNews) {
			groups = append(groups, g)
		}
	}
	return groups
}
