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
	if d := s.doubtOverWithheld(); d != nil {
		addDoubts(r, *d)
	}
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

// doubtOverWithheld is for an orphan that only a Mac must miss. The forest's own doubts end with their agent.
func (s *Stop) doubtOverWithheld() *view.Doubt {
	met := slices.Concat(s.plan.Targets, s.left)
	isKnown := func(n *model.Node) bool { return s.scope.standingOf(n) != outside }
	for _, a := range slices.Concat(s.plan.forest.Agents, s.plan.forest.Leftovers) {
		if s.scope.covers(a) && len(met) > 0 {
			return s.latest.forest.DoubtOverWithheld(met[0].UID, a.ID.Start, isKnown)
		}
	}
	return nil
}
