package actions

import (
	"os"

	"github.com/agtree/agtree/model"
)

// decide is the one rule for whether a stop takes a process, in a look and on
// sight alike. What it hangs from must have been decided. The leader, if any,
// is the target whose session or group it was reached through.
func (g *gathering) decide(n *model.Node) (_ standing, leader *model.Node) {
	if was := g.standingOf(n); was != outside {
		return was, nil
	}
	if g.headsGuessedThread(n) {
		return leftBelow(n, suspect), nil
	}
	if above := g.standingAbove(n); above.isLeft() && !g.headsThread(n) {
		return leftBelow(n, above), nil
	}
	reached, leader := g.reaches(n)
	if !reached {
		return outside, nil
	}
	if n.Asker && g.begun { // at first it is taken, so that the guards refuse the plan
		return outside, nil
	}
	if n.OnlyResembles() { // a guess about its surroundings takes nothing from what its group proves
		if proven, leader := g.reachesByGroup(n); proven {
			return g.shield(n, true), leader
		}
	}
	return g.shield(n, g.withSuspects), leader
}

// headsThread is for the top of a tree of a thread that goes, which its daemon's staying does not shield.
func (s *scope) headsThread(n *model.Node) bool {
	return s.threads[n.Thread] && hangsFromCore(n)
}

func hangsFromCore(member *model.Node) bool {
	return member.Detached || member.Parent == member.Agent.Core
}

// headsGuessedThread is the same for a thread that may be that of a console which goes, while its daemon stays.
func (s *scope) headsGuessedThread(n *model.Node) bool {
	return s.guessedThreads[n.Thread] && hangsFromCore(n) && !s.takes(n.Agent.Core)
}

// standingAbove is that of a process's parent or, failing that, of the core that it detached from.
func (s *scope) standingAbove(n *model.Node) standing {
	if above := s.standingOf(n.Parent); above != outside && n.Parent.Carries(n) {
		if above == needed {
			return target
		}
		return above
	}
	if a := n.DetachedFrom(); a != nil {
		return s.standingOf(a.Core)
	}
	return outside
}

// leftBelow is the standing of what hangs from a process that is left running.
func leftBelow(n *model.Node, above standing) standing {
	switch {
	case n.Separate():
		return outside
	case above == suspect && n.Spared != nil:
		return spared
	}
	return above
}

// reaches reports whether anything ties a process to what was asked for.
func (g *gathering) reaches(n *model.Node) (_ bool, leader *model.Node) {
	if g.standingAbove(n) == target || g.covers(n.DetachedFrom()) || g.threads[n.Thread] {
		return true, nil
	}
	if g.belongsElsewhere(n) {
		return false, nil
	}
	return g.reachesByGroup(n)
}

func (g *gathering) reachesByGroup(n *model.Node) (_ bool, leader *model.Node) {
	for _, number := range []int{n.SID, n.PGID} {
		if leader := g.leaders[number]; leader != nil && !n.Newborn && isOrphanOf(leader, n) {
			return true, leader
		}
	}
	return g.inHeldGroup != nil && g.inHeldGroup(n.PGID), nil
}

// belongsElsewhere is for another agent's process that has got into a target's group.
func (s *scope) belongsElsewhere(n *model.Node) bool {
	return n.Agent != nil && !n.OnlyResembles() && !s.touched[n.Agent.ID] && !s.covers(n.Agent)
}

// isOrphanOf is for a process that has left the tree of the leader whose session or group it is in.
func isOrphanOf(leader, n *model.Node) bool {
	switch {
	case n.Detached:
		return n.OnlyResembles() || n.Agent == leader.Agent
	case n.Agent != nil || leader.Agent != nil:
		return false
	}
	return n.Parent == nil || n.Parent.SID != n.SID // among strangers, only the sessions tell
}

// shield says whether a process that the stop reaches is a target, or why not.
// What the user picked on purpose shields nothing of its own sort below it.
func (s *scope) shield(n *model.Node, withSuspects bool) standing {
	above := n.Parent
	if n.Detached || above == nil {
		above = &model.Node{}
	}
	switch {
	case s.excluded[n.ID] || s.keptWith[n.ID] != nil:
		return spared
	case s.sparesAgents && n.AsAgent() != nil:
		return spared
	case n.Unsure() && (n.Stuck || !above.Unsure()):
		return unsure
	case n.Separate() && (n.Agent.Shared || s.isAmongLeftovers(above)):
		return spared
	case n.IsNeeded():
		return needed
	case n.Spared != nil && n.Spared != above.Spared:
		return spared
	case n.Detached && s.isAnotherUsersLeftover(n):
		return spared
	case n.Suspect() && !above.Suspect() && !withSuspects:
		return suspect
	case s.wasBornInLeftSession(n):
		return s.leftSessions[n.SID]
	case s.predatesPlan(n):
		return unplanned
	}
	return target
}

// isAnotherUsersLeftover is for what --leftovers does not take, although the caller's own agent left it.
func (s *scope) isAnotherUsersLeftover(n *model.Node) bool {
	return s.coverageOf(n.Agent) == ownLeftovers && n.UID != os.Geteuid()
}

// isAmongLeftovers is for the parent of a running agent, which is never a leftover itself.
func (s *scope) isAmongLeftovers(n *model.Node) bool {
	return n.Agent != nil && n.Agent.Gone && s.coverageOf(n.Agent) != wholeAgent
}

// wasBornInLeftSession is for a shared daemon's job whose parent exited before either was seen.
func (s *scope) wasBornInLeftSession(n *model.Node) bool {
	return n.Detached && n.PID != n.SID && s.leftSessions[n.SID] != outside
}

// predatesPlan is for a process that the plan could have listed, and did not.
func (s *scope) predatesPlan(n *model.Node) bool {
	if s.made == 0 {
		return false // there is no plan yet, and the demo's processes can be older than the boot
	}
	return n.Started < s.made-forkSlack && !s.confirmed[n.ID] && !n.Zombie()
}
