package filter

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// whatIsBarred says why a rule must leave each process alone, of those that it must. Whatever is kept, in use or in doubt
// bars the whole job that it is part of, and the agents above that, since ending any of those could end it too.
// more has the reasons that a listing does not show.
func whatIsBarred(l *view.Listing, more map[view.ID]string) map[view.ID]string {
	all, doubted := "", map[view.ID]string{}
	if l.PortsUnavailable {
		all = "it cannot be told what is in use"
	}
	for _, d := range l.Doubts {
		if doubted[d.Process] = d.Reason; len(d.Agents) == 0 {
			all = d.Reason
		}
		for _, agent := range d.Agents {
			doubted[agent] = d.Reason
		}
	}
	// A job is a tree that hangs from an agent or is left over, or a process group that is not its agent's.
	barred, jobs, groups := map[view.ID]string{}, map[view.ID]string{}, map[int]string{}
	for s := range Subjects(l) {
		why := cmp.Or(all, s.whyBarred(), doubted[s.ID])
		if s.Group != nil {
			why = cmp.Or(why, doubted[view.ID{PID: s.Group.PID, Start: s.Group.ID.Start}])
		}
		if why == "" {
			if why = more[s.ID]; why != "" {
				jobs[s.job().ID] = why
			}
			continue
		}
		if jobs[s.job().ID] = why; s.Container == nil && (s.Agent == nil || s.PGID != s.Agent.Core.PGID) {
			groups[s.PGID] = why
		}
	}
	for s := range Subjects(l) {
		if why := groups[s.PGID]; why != "" && !s.IsAgent() {
			jobs[s.job().ID] = why
		}
	}
	below := map[*Subject]string{}
	for s := range Subjects(l) {
		why := cmp.Or(below[s.Parent], jobs[s.ID])
		if why == "" {
			continue
		}
		below[s] = why
		for above := s; above != nil && (above == s || barred[above.ID] == ""); above = above.Parent {
			barred[above.ID] = why
		}
	}
	return barred
}

func (s *Subject) whyBarred() string {
	switch {
	case s.Kept || s.IsAgent() && slices.ContainsFunc(s.Agent.Processes[:s.Agent.Launchers], func(p *view.Process) bool { return p.Kept }):
		return fmt.Sprintf("%s (pid %d) is kept", s.Program, s.PID)
	case s.Container != nil && len(s.Ports) > 0 && !s.Spared && !s.Suspect():
		return s.Program + " publishes a port, and who uses that cannot be told"
	case len(s.InUseBy) > 0 && !s.Spared && !s.Suspect(): // those are left anyway
		return fmt.Sprintf("%s (pid %d) is in use by %s", s.Program, s.PID, text.Some(s.InUseBy))
	}
	return ""
}

// job returns the top of the tree that a subject is in, below any agent; an agent is its own.
func (s *Subject) job() *Subject {
	for !s.IsAgent() && s.Parent != nil && !s.Parent.IsAgent() {
		s = s.Parent
	}
	return s
}

// FindsBusy reports whether a filter asks for quiet, and a subject has not been so for that long.
func (f Filter) FindsBusy(l *view.Listing, s *Subject) bool {
	return slices.ContainsFunc(f.terms, func(t term) bool { return t.field == "quiet" && !t.negated && !f.on(l, Acting).holds(t, s) })
}
