package engine

import (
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
func narrow(r actions.Request, asked view.Request, action view.Action, s present.Look, listing func() *view.Listing) (actions.Request, error) {
	written := asked.Where
	if written == "" && asked.Unattended {
		return r, errors.New("a rule needs a filter")
	}
	if written == "" {
		return r, nil
	}
	where, err := filter.Parse(written)
	if err != nil {
		return r, err
	}
	if where.IsEmpty() {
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
		limits.Unsure = unmeasured(s.Forest, l)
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

// unmeasured returns the members whose memory is only an estimate, and the agents whose totals rest on that.
func unmeasured(f *model.Forest, l *view.Listing) map[view.ID]bool {
	unsure := map[view.ID]bool{}
	for s := range filter.Subjects(l) {
		if n := f.Lookup(s.ID); n == nil || n.Agent == nil || n.Measured {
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
func named(r actions.Request, s present.Look) map[view.ID]bool {
	ids := map[view.ID]bool{}
	if r.Unattended {
		return ids
	}
	for _, t := range r.Targets {
		nodes, _ := t.Resolve(s.Forest, s.Ports)
		for _, n := range nodes {
			ids[n.ID] = true
		}
	}
	return ids
}

// covered returns the processes and containers that a request's targets lead to.
func covered(r actions.Request, s present.Look) (map[view.ID]bool, error) {
	within := map[view.ID]bool{}
	var gone []error
	for _, t := range r.Targets {
		switch err := addCovered(within, t, s); {
		case err == nil:
		case r.SkipGone && t.IsGone(s.Forest, err):
			gone = append(gone, err)
		default:
			return nil, err
		}
	}
	if r.Leftovers {
		addLeftovers(within, s.Forest)
	} else if len(gone) > 0 && len(gone) == len(r.Targets) {
		return nil, gone[0]
	}
	return within, nil
}

func addCovered(within map[view.ID]bool, t actions.Target, s present.Look) error {
	var nodes []*model.Node
	c, err := t.FindContainer(s.Forest, s.Ports)
	if c == nil && err == nil {
		nodes, err = t.Covers(s.Forest, s.Ports)
	}
	for _, n := range nodes {
		within[n.ID] = true
	}
	for _, id := range t.CoveredContainers(s.Forest, s.Ports, nodes) {
		within[id] = true
	}
	return err
}

func addLeftovers(within map[view.ID]bool, f *model.Forest) {
	for _, a := range f.Leftovers {
		for _, c := range a.Containers {
			within[view.ContainerRowID(c.ID)] = true
		}
		for n := range a.Members() {
			within[n.ID] = n.Agent.Gone
		}
	}
}
