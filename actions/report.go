package actions

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

func (p *Plan) blankReport(outcome view.Outcome, started time.Time, mode view.Mode) *view.Report {
	return &view.Report{
		Outcome: outcome, Target: p.Title, Started: started, Mode: mode, Cautions: slices.Clone(p.Cautions), Cwd: p.Cwd,
		FreedPorts: []int{}, Notes: append([]string{}, p.Notes...), Processes: []view.Entry{},
	}
}

// Report returns the report of a dry run.
func (p *Plan) Report() *view.Report { return p.report(0) }

func (p *Plan) report(most int) *view.Report {
	r := p.blankReport(view.DryRun, time.Now(), SignalMode())
	some := func(nodes []*model.Node, fate view.Fate) []*model.Node {
		listed := min(len(nodes), cmp.Or(most, len(nodes)))
		r.Omit(fate, len(nodes)-listed)
		return nodes[:listed]
	}
	for _, n := range some(p.Targets, view.Planned) {
		r.Processes = append(r.Processes, entry(n, view.Planned, p.plannedDetail(n)))
	}
	for _, n := range slices.Concat(some(p.Spared, view.Spared), some(p.Suspects, view.Suspect)) {
		r.Processes = append(r.Processes, p.scope.leftEntry(n))
	}
	r.Containers, r.Notes = p.Containers, appendNew(r.Notes, p.denied)
	r.Execs = p.plannedExecs()
	addDoubts(r, p.Doubts...)
	return r
}

func (p *Plan) plannedDetail(n *model.Node) string {
	if n.Zombie() {
		return n.Reaper()
	}
	if wouldBeDenied(n) {
		return text.Join(", ", text.Ports(p.ports[n.ID]), "would be denied")
	}
	return text.Ports(p.ports[n.ID])
}

func addDoubts(r *view.Report, doubts ...view.Doubt) {
	for _, d := range doubts {
		if !slices.Contains(r.Notes, d.Reason) {
			r.Doubts, r.Notes = append(r.Doubts, d), append(r.Notes, d.Reason)
		}
	}
}

func entry(n *model.Node, fate view.Fate, detail string) view.Entry {
	return view.Entry{ID: n.ID, PID: n.PID, Command: n.Command(), Fate: fate, Signals: []string{}, Detail: detail, Program: n.Program()}
}

func (s *scope) fateOfLeft(n *model.Node) view.Fate {
	switch standing := s.standings[n.ID]; {
	case standing == unplanned:
		return view.Unplanned
	case standing == suspect:
		return view.Suspect
	case standing == unsure && n.Suspect():
		return view.Suspect
	}
	return view.Spared
}

// leftEntry is the entry of a process that is left running, with the reason.
func (s *scope) leftEntry(n *model.Node) view.Entry {
	e := entry(n, s.fateOfLeft(n), "")
	switch {
	case e.Fate == view.Unplanned:
		e.Detail = "it is older than the plan, which did not list it; stop it by its pid"
	case e.Fate == view.Suspect:
		e.Detail = n.WhySuspect()
	case s.keptWith[n.ID] != nil:
		e.Detail = "kept"
	case n.IsNeeded():
		e.Detail = n.WhySpared()
	case s.excluded[n.ID]:
		e.Detail = "the filter does not take it"
	case n.SharedAs() != "":
		e.Detail = n.SharedAs()
	case s.isAnotherUsersLeftover(n):
		e.Detail = "another user's"
	case n.Agent != nil && n.Agent.Core != nil && !s.covers(n.Agent):
		e.Detail = "belongs to " + n.Agent.Title() + ", which keeps running"
	}
	return e
}
