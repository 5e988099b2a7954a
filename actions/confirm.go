package actions

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// View returns the plan as plain data, for somebody to agree to. Its report
// lists at most so many processes of each fate, or all of them if most is 0.
func (p *Plan) View(most int) *view.Plan {
	v := &view.Plan{
		Title: p.Title, Request: p.pinned, Made: p.scope.made, Remarks: p.remarks,
		Targets: identities(p.Targets), Spared: identities(p.Spared), Suspects: identities(p.Suspects),
		Running: p.Running, Memory: p.Memory.Bytes, MemEstimated: p.Memory.IsEstimate(), Ports: p.Ports,
		Report: p.report(most), Follows: map[string]bool{},
	}
	for _, c := range p.containersToStop {
		v.Containers = append(v.Containers, c.ID)
	}
	for alias, c := range p.scope.agents {
		v.Follows[alias] = c == wholeAgent
	}
	for _, head := range p.heads {
		if head.Mark == model.MarkLeftover {
			v.Leftovers = append(v.Leftovers, head.ID)
		}
	}
	if len(p.heads) == 1 {
		if a := p.heads[0].Agent; a != nil && a.Core != nil && !p.scope.covers(a) {
			v.Keeps = a.Title()
		}
	}
	return v
}

func identities(nodes []*model.Node) []proctable.ID {
	ids := make([]proctable.ID, len(nodes))
	for i, n := range nodes {
		ids[i] = n.ID
	}
	return ids
}

// Confirm plans again, on a later forest, what somebody has agreed to. The new
// plan adds only what has started since, leaves all that the agreed one left,
// and is refused if it calls for a caution that was not agreed to. A client or a
// delicate command that has come since is only reported, unless the stop is a rule's.
func Confirm(f *model.Forest, ports map[proctable.ID][]int, use Use, agreed *view.Plan) (*Plan, error) {
	r, err := ParseRequest(agreed.Request)
	if err != nil {
		return nil, err
	}
	p, err := newPlanner(f, ports, r)
	if err != nil {
		return nil, err
	}
	if err := checkStillLeftovers(f, agreed); err != nil {
		return nil, err
	}
	p.scope.bindTo(agreed, f)
	r.Use = use
	r.Leftovers, r.SkipGone = false, true // what an agent has left since is not what was agreed to
	plan, err := p.plan(r)
	if err != nil {
		hasFoundNothing := len(p.titles)+len(p.Targets) == 0
		if hasFoundNothing && len(r.Targets) > 0 && r.Targets[0].IsGone(f, err) {
			return nil, view.NotFound("what was selected has exited already")
		}
		return nil, err
	}
	cautions := slices.Clone(agreed.Report.Cautions)
	for i, caution := range plan.Cautions {
		if slices.Contains(cautions, caution) {
			continue
		}
		if i < plan.cautionsOfRequest || r.Unattended {
			return nil, view.Refuse("it has changed, and now %s", caution)
		}
		cautions = append(cautions, caution)
	}
	plan.carryOver(agreed)
	plan.Cautions = cautions
	return plan, nil
}

// carryOver keeps what an agreed plan has said, and a later look may be unable to tell.
func (p *Plan) carryOver(agreed *view.Plan) {
	for _, remark := range agreed.Remarks {
		p.remark(remark)
	}
	for _, d := range agreed.Report.Doubts {
		if d.Kind == view.DoubtMute { // its agent is forgotten if every known member has exited since
			p.Doubts = append(p.Doubts, d)
		}
	}
	p.Title = agreed.Title
	p.Cwd = cmp.Or(agreed.Report.Cwd, p.Cwd)
}

// checkStillLeftovers refuses a plan whose leftovers have turned out to be the work of a running agent.
func checkStillLeftovers(f *model.Forest, agreed *view.Plan) error {
	for _, id := range agreed.Leftovers {
		n := f.Lookup(id)
		if n == nil || n.Zombie() {
			continue
		}
		if n.Agent != nil && n.Agent.Core != nil {
			return view.Refuse("it has changed, and now %s belongs to %s, which is running", named(n), text.Clean(n.Agent.Title()))
		}
	}
	return nil
}

func (s *scope) bindTo(agreed *view.Plan, f *model.Forest) {
	s.made, s.confirmed = agreed.Made, make(map[proctable.ID]bool, len(agreed.Targets))
	for _, id := range agreed.Targets {
		s.confirmed[id] = true
	}
	for _, id := range agreed.Containers {
		s.confirmed[view.ContainerRowID(id)] = true
	}
	for _, c := range agreed.Report.Containers {
		switch c.Fate {
		case view.Spared:
			s.standings[view.ContainerRowID(c.ID)] = spared
		case view.Suspect:
			s.standings[view.ContainerRowID(c.ID)] = suspect
		}
	}
	for alias, whole := range agreed.Follows {
		s.agents[alias] = ownLeftovers
		if whole {
			s.agents[alias] = wholeAgent
		}
	}
	for standing, ids := range map[standing][]proctable.ID{spared: agreed.Spared, suspect: agreed.Suspects} {
		for _, id := range ids {
			s.standings[id] = standing
			if n := f.Lookup(id); n != nil && s.isLeftOnlyIfNeeded(n) {
				s.standings[id] = needed
			}
		}
	}
}

// isLeftOnlyIfNeeded is for a process that an agreed plan spares, although it takes what hangs from it.
func (s *scope) isLeftOnlyIfNeeded(n *model.Node) bool {
	return n.IsNeeded() && slices.ContainsFunc(n.Children, func(child *model.Node) bool { return s.confirmed[child.ID] })
}
