package actions

import (
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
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
		standings:       map[proctable.ID]standing{},
		agents:          map[string]coverage{},
		threads:         map[string]bool{},
		guessedThreads:  map[string]bool{},
		touched:         map[proctable.ID]bool{},
		inBorrowedGroup: map[proctable.ID]bool{},
		leftSessions:    map[int]standing{},
		excluded:        map[proctable.ID]bool{},
		namedContainers: map[string]bool{},
		withSuspects:    withSuspects,
	}
}

// clone returns a scope for a stop to grow, which leaves the plan's as it is.
func (s *scope) clone() *scope {
	c := *s
	c.standings = maps.Clone(s.standings)
	c.agents = maps.Clone(s.agents)
	c.touched = maps.Clone(s.touched)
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

// covers reports whether a stop takes an agent, or what that has left. It is false for nil.
func (s *scope) covers(a *model.Agent) bool { return s.coverageOf(a) != 0 }

func (s *scope) takes(n *model.Node) bool { return s.standingOf(n) == target }

// doubts returns those of a forest that could hide something that the scope covers.
func (s *scope) doubts(f *model.Forest) (doubts []view.Doubt) {
	for _, d := range f.Doubts {
		if d.HidesMembers() && s.isAffectedBy(d, f) {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

func (s *scope) isAffectedBy(d view.Doubt, f *model.Forest) bool {
	switch standing := s.standings[d.Process]; {
	case len(d.Agents) == 0 || standing.isLeft():
		return true
	case standing == target:
		return false // whosever it is, it goes
	}
	return slices.ContainsFunc(f.Agents, func(a *model.Agent) bool { return s.covers(a) && d.Affects(a.ID) })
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
