package actions

import (
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// qualify says what the stop could not be sure of.
func (s *Stop) qualify(r *view.Report) {
	r.Proven = s.hasProvedNoneLeft(r)
	if !r.Proven {
		s.addWhatMayRemain(r)
	}
	if r.Mode == view.ModeKill && len(s.members.all) > 0 {
		r.Notes = append(r.Notes, "without pidfds, each identity was checked just before its signal instead")
	}
}

// hasProvedNoneLeft reports whether the kernel has confirmed that no process remains, and nothing may remain in a container.
func (s *Stop) hasProvedNoneLeft(r *view.Report) bool {
	if r.Outcome != view.Stopped {
		return false
	}
	if len(s.plan.containersToStop) < len(r.Containers) || len(r.Execs) > 0 || r.EnginesUnasked {
		return false
	}
	if slices.ContainsFunc(s.members.all, s.mayHaveLeftContainer) {
		return false
	}
	return s.hasKernelsProof() || s.keepersHaveProved()
}

// keepersHaveProved is for a stop from outside of nothing but contained agents.
func (s *Stop) keepersHaveProved() bool {
	if s.HasProved == nil || s.failure != nil {
		return false
	}
	if len(s.left) > 0 || s.scope.takesLeftovers() {
		return false // no keeper speaks for those
	}
	for _, head := range s.plan.heads {
		if !head.Wrapper || !s.HasProved(head.ID) {
			return false
		}
	}
	return len(s.plan.heads) > 0
}

func (s *Stop) addWhatMayRemain(r *view.Report) {
	doubts := slices.Concat(s.plan.Doubts, s.scope.doubts(s.latest.forest))
	addDoubts(r, slices.DeleteFunc(doubts, s.isSettled)...)
	addDoubts(r, s.plan.doubtsOverWithheld(s.scope, s.latest.forest, s.left)...)
	isExplainedBySurvivors := s.failure == budgetEnded && r.Outcome != view.Stopped
	if s.failure != nil && !isExplainedBySurvivors {
		r.Outcome = view.Survivors
		addDoubts(r, *s.failure)
	}
}

// isSettled reports whether a doubt has ceased to matter by the end of the stop.
func (s *Stop) isSettled(d view.Doubt) bool {
	if d.Kind == view.DoubtChurn {
		return true // the passes that ended the stop have made up for it
	}
	return d.Process != (proctable.ID{}) && !s.mayStillRun(d.Process)
}

// doubtsOverWithheld is for an orphan that only a Mac must miss. The forest's own doubts end with their agent.
// The orphan must be of the same user as the first target or, with none, the first process that is left.
func (p *Plan) doubtsOverWithheld(s *scope, f *model.Forest, left []*model.Node) []view.Doubt {
	met := p.Targets
	if len(met) == 0 {
		met = left
	}
	agents := slices.Concat(p.forest.Agents, p.forest.Leftovers)
	first := slices.IndexFunc(agents, s.covers)
	if first < 0 || len(met) == 0 {
		return nil
	}
	isKnown := func(n *model.Node) bool { return s.standingOf(n) != outside }
	if d := f.DoubtOverWithheld(met[0].UID, agents[first].ID.Start, isKnown); d != nil {
		return []view.Doubt{*d}
	}
	return nil
}
