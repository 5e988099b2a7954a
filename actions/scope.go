package actions

import (
	"maps"
	"os"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// forkSlack allows for a fork that had its start time, but was not listed yet, when a plan's look began.
const forkSlack = 50 * time.Millisecond

// standing is what a stop makes of one process.
type standing uint8

const (
	// outside is none of the stop's business.
	outside standing = iota
	target
	// unsure is left for now, because something could not be read. The rest are left for good.
	unsure
	spared
	// needed is spared for the sake of a shared program. What hangs from it is judged by itself.
	needed
	suspect
	unplanned
)

func (s standing) isLeft() bool { return s >= unsure }

// coverage is how much of an agent a stop takes.
type coverage uint8

const (
	// ownLeftovers is the caller's part of what a gone agent left, but no running agent in that.
	ownLeftovers coverage = iota + 1
	wholeAgent
)

// scope is what a stop covers, in terms that outlast one forest. A target stays
// one after the head that made it one has died, and what was left stays left.
type scope struct {
	standings map[proctable.ID]standing
	// agents, by alias, and threads are those whose members go.
	agents  map[string]coverage
	threads map[string]bool
	// guessedThreads are paired with a console that goes only by their folder. Their members are suspects.
	guessedThreads map[string]bool
	// touched are the agents that have a target among their members.
	touched map[proctable.ID]bool
	// inBorrowedGroup were started in a session and group that are not theirs to give, even
	// if they lead them: agents with their launchers, and strangers that the user named.
	inBorrowedGroup map[proctable.ID]bool
	// leftSessions hold no target, so whatever is born in them is not a target's child.
	leftSessions map[int]standing
	// excluded are those that the request itself leaves running.
	excluded map[proctable.ID]bool
	// keptWith has, for each process in a kept job that is left, the process that was kept.
	keptWith        map[proctable.ID]*model.Node
	sparesAgents    bool
	namedContainers map[string]bool
	// inside is this process, when all below it is to go.
	inside       proctable.ID
	withSuspects bool
	// made is when the plan was, on the boot clock; 0 while it is being made. From
	// then on only what is younger, or was confirmed, can become a target.
	made      time.Duration
	confirmed map[proctable.ID]bool
	// begun means that the guards have passed the plan.
	begun bool
}

func newScope(withSuspects bool) *scope {
	return &scope{
		standings: map[proctable.ID]standing{}, agents: map[string]coverage{}, threads: map[string]bool{}, touched: map[proctable.ID]bool{},
		inBorrowedGroup: map[proctable.ID]bool{}, leftSessions: map[int]standing{}, excluded: map[proctable.ID]bool{}, withSuspects: withSuspects,
		namedContainers: map[string]bool{}, guessedThreads: map[string]bool{},
	}
}

// clone returns a scope for a stop to grow, which leaves the plan's as it is.
func (s *scope) clone() *scope {
	c := *s
	c.standings, c.agents, c.touched = maps.Clone(s.standings), maps.Clone(s.agents), maps.Clone(s.touched)
	c.inBorrowedGroup, c.leftSessions = maps.Clone(s.inBorrowedGroup), maps.Clone(s.leftSessions)
	return &c
}

func (s *scope) follow(aliases []string, c coverage) {
	for _, alias := range aliases {
		s.agents[alias] = max(s.agents[alias], c)
	}
}

func (s *scope) coverageOf(a *model.Agent) (c coverage) {
	if a == nil {
		return 0
	}
	for _, alias := range a.Aliases() {
		c = max(c, s.agents[alias])
	}
	return c
}

func (s *scope) takesLeftovers() bool {
	return slices.Contains(slices.Collect(maps.Values(s.agents)), ownLeftovers)
}

func (s *scope) standingOf(n *model.Node) standing {
	if n == nil {
		return outside
	}
	return s.standings[n.ID]
}

// decide is the one rule for whether a stop takes a process, in a sweep and on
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
	if !reached || g.begun && n.Asker { // at first it is taken, so that the guards refuse the plan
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
	return s.guessedThreads[n.Thread] && hangsFromCore(n) && s.standingOf(n.Agent.Core) != target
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
	if g.standingAbove(n) == target || g.coverageOf(n.DetachedFrom()) != 0 || g.threads[n.Thread] {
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
	return n.Agent != nil && !n.OnlyResembles() && !s.touched[n.Agent.ID] && s.coverageOf(n.Agent) == 0
}

// isOrphanOf is for a process that has left the tree of the leader whose session or group it is in.
func isOrphanOf(leader, n *model.Node) bool {
	return n.Detached && n.OnlyResembles() || n.Agent == leader.Agent && (n.Detached || n.Agent == nil && (n.Parent == nil || n.Parent.SID != n.SID))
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
	return n.Started < s.made-forkSlack && !s.confirmed[n.ID] && !n.Zombie()
}
