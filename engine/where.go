package engine

import (
	"context"
	"errors"
	"strings"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// narrow replaces a request's targets by what a filter takes of them or, with none, of everything.
func narrow(r actions.Request, asked view.Request, action view.Action, s present.Sight, listing func() *view.Listing) (actions.Request, error) {
	written := asked.Where
	if written == "" && asked.Unattended {
		return r, errors.New("a rule needs a filter")
	} else if written == "" {
		return r, nil
	}
	where, err := filter.Parse(written)
	if err != nil {
		return r, err
	} else if where.IsEmpty() {
		return r, errors.New("the filter has no word")
	}
	l := listing()
	if err := where.Check(l); err != nil {
		return r, err
	}
	r.Suspects = r.Suspects && !asked.Unattended
	limits := filter.Limits{Suspects: r.Suspects, Services: action == view.Resume, Named: named(r, s)}
	if len(r.Targets) > 0 || r.Leftovers || r.HasAbsent() {
		if limits.Within, err = covered(r, s); err != nil {
			return r, err
		}
	}
	if where.NeedsMemory() {
		limits.Unsure = unweighed(s.Forest, l)
	}
	var selection filter.Selection
	if asked.Unattended {
		selection = actions.Rule{Where: where, Limits: limits, Action: action}.Apply(s.Forest, l, r.Use).Selection
	} else {
		selection = where.Select(l, limits)
	}
	r = r.Picking(where, selection, "what matches "+text.ShellWord(strings.TrimSpace(written)))
	if len(limits.Unsure) > 0 {
		r.Remark = "the memory of some processes could not be read in time, so mem: matches neither them nor their agents"
	}
	return r, nil
}

// unweighed returns the members whose memory is only an estimate, and the agents whose totals rest on that.
func unweighed(f *model.Forest, l *view.Listing) map[view.ID]bool {
	unsure := map[view.ID]bool{}
	for s := range filter.Subjects(l) {
		if n := f.Node(s.PID); n == nil || n.ID != s.ID || n.Agent == nil || n.Weighed {
			continue
		}
		for above := s; above != nil; above = above.Parent {
			if above == s || above.IsAgent() {
				unsure[above.ID] = true
			}
		}
	}
	return unsure
}

// named returns the processes that a person gave as targets.
func named(r actions.Request, s present.Sight) map[view.ID]bool {
	ids := map[view.ID]bool{}
	for i := 0; i < len(r.Targets) && !r.Unattended; i++ {
		nodes, _ := r.Targets[i].Resolve(s.Forest, s.Ports)
		for _, n := range nodes {
			ids[n.ID] = true
		}
	}
	return ids
}

func covered(r actions.Request, s present.Sight) (map[view.ID]bool, error) {
	within := map[view.ID]bool{}
	var failures []error
	for _, t := range r.Targets {
		nodes, err := t.Covers(s.Forest, s.Ports)
		if c, failure := t.FindContainer(s.Forest, s.Ports); c != nil || failure != nil {
			nodes, err = nil, failure
		}
		for _, id := range t.CoveredContainers(s.Forest, s.Ports, nodes) {
			within[id] = true
		}
		if err != nil && (!r.SkipGone || !t.IsGone(s.Forest, err)) {
			return nil, err
		} else if err != nil {
			failures = append(failures, err)
		}
		for _, n := range nodes {
			within[n.ID] = true
		}
	}
	for i := 0; r.Leftovers && i < len(s.Leftovers); i++ {
		for _, c := range s.Leftovers[i].Containers {
			within[view.ContainerRowID(c.ID)] = true
		}
		for n := range s.Leftovers[i].Members() {
			within[n.ID] = n.Agent.Gone
		}
	}
	if len(failures) > 0 && len(failures) == len(r.Targets) && !r.Leftovers {
		return nil, failures[0]
	}
	return within, nil
}

// LookWhere is Look, narrowed to what a filter shows.
func (e *Engine) LookWhere(ctx context.Context, q view.Query, written string) (*view.Listing, error) {
	where, err := filter.Parse(written)
	if err != nil {
		return nil, err
	}
	q.Sample = q.Sample || where.NeedsLoad()
	whole, err := e.Look(ctx, q)
	if err == nil {
		err = where.Check(whole)
	}
	if err != nil {
		return nil, err
	}
	return where.Narrow(whole), nil
}
