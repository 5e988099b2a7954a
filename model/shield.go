package model

import (
	"cmp"
	"slices"
)

// suspicion is why a process is only a suspect.
type suspicion uint8

const (
	suspectKind suspicion = iota + 1
	suspectShell
	suspectTerminal
	suspectOtherTerminal
	suspectSession
	suspectHost
	suspectGuest
	suspectDisagreement
	suspectOwnEnvironment
	suspectRemembered
	suspectHiddenAgent
	suspectUnknownParent
	suspectTagAlone
	suspectTagShared
	suspectTagDisagreement
	suspectMute
	suspectDeadPipes
	suspectOfGoneAgent
	suspectInGroup
	suspectUnmarked
	suspectAdopted
	suspectLeader
)

// unreadable stands for whatever shared program a process might be, when its command line cannot be read.
var unreadable = &Spare{Name: "unreadable program"}

// shield protects the user's own work, which inherits markers like anything
// else: spared beats suspect, suspect beats other evidence, and both pass down.
func (j *judge) shield(n *Node) {
	above := n.memberAbove()
	if !n.link {
		n.Spared = cmp.Or(j.holders[n], n.spareRule(above))
	}
	n.rough = n.IsRough() || above != nil && above.rough
	n.inDetachedTree = n.Detached || above != nil && above.inDetachedTree
	switch {
	case n.owner() == nil:
	case above != nil && above.Spared == nil && above.suspicion != 0:
		if n.suspicion = above.suspicion; j.isGuest(n, above, above.inDetachedTree) {
			n.suspicion = suspectGuest
		}
	case above != nil && above.Spared == nil && j.isGuest(n, above, above.inDetachedTree):
		n.suspicion = suspectGuest // a newcomer, whose host had none
	case n.Spared == nil && !n.OnlyResembles() && n.suspicion != suspectKind && j.hostsGuest(n):
		n.suspicion = suspectHost
	case n.Detached && n.suspicion == 0:
		n.suspicion = j.suspectDetached(n)
	}
	if n.suspicion != 0 && n.Spared == nil {
		n.Evidence = EvidenceSuspect
	}
}

// spareRule returns the shared program that a process is, may be, or runs inside.
func (n *Node) spareRule(above *Node) *Spare {
	switch rule := n.class.spare; {
	case rule != nil && !n.Zombie() && (!rule.OnlyDetached || n.hasLeftItsJob()):
		return rule
	case above != nil && above.Spared != nil:
		return above.Spared
	case n.Stuck && !n.Zombie() || n.hasUnreadableParent():
		return unreadable
	}
	return nil
}

// hasUnreadableParent is for the worker of a daemon that is not even known for a member, since its markers cannot be read.
func (n *Node) hasUnreadableParent() bool {
	return n.Parent != nil && n.Parent.PID != 1 && !n.Parent.link && (n.Parent.Stuck || n.Parent.Spared == unreadable)
}

// suspectDetached says why a detached member might be the user's own after all.
func (j *judge) suspectDetached(n *Node) suspicion {
	switch {
	case n.Spared == nil && n.holdsInteractiveShell():
		return suspectShell
	case j.cameThroughOtherTerminal(n):
		return suspectOtherTerminal
	case j.memory.vouchesFor(n.ID):
		return 0
	case n.hasUnknownParent():
		return suspectUnknownParent
	case j.youngerThanTerminal(n):
		return suspectTerminal
	case !j.inShieldedSession(n):
		return j.suspectByLeader(n)
	case j.node(n.SID) != nil && j.node(n.SID).suspicion == suspectUnknownParent: // which the next look may settle
		return suspectUnknownParent
	}
	return suspectSession
}

// hasUnknownParent is for a process that is no orphan, but whose parent was not seen: that may be a shared program.
func (n *Node) hasUnknownParent() bool { return n.Parent == nil && n.PPID > 1 }

// youngerThanTerminal is for a job that the user may have detached from a terminal or editor that the agent opened.
func (j *judge) youngerThanTerminal(n *Node) bool {
	terminal := j.terminals[n.owner()]
	return terminal != nil && !n.Before(terminal.ID)
}

// inShieldedSession is for a shared daemon's job that has outlived the worker that started it.
func (j *judge) inShieldedSession(n *Node) bool {
	leader := j.node(n.SID)
	if daemon := j.daemons[n.SID]; leader == nil && daemon != nil { // it forked twice, and so leads nothing
		return n.Started-daemon.Started > guestDelay
	}
	if leader == nil || !leader.Before(n.ID) || leader.link {
		return false
	}
	return leader.Stuck || leader.Agent != nil && (leader.Spared != nil || leader.Suspect() && !leader.OnlyResembles())
}

// suspectByLeader holds an orphan to be no surer than the leader of its session, from which it descends.
// A leader that is older than the agent says nothing: the agent may have been started in that session.
func (j *judge) suspectByLeader(n *Node) suspicion {
	leader, a := j.node(n.SID), n.owner()
	if leader == nil || leader == n || leader.Zombie() || !leader.Known || leader.link {
		return 0
	}
	if a.ID.Start == 0 || leader.Before(a.ID) || !leader.Before(n.ID) {
		return 0
	}
	if j.isProvenMember(leader, a) {
		return 0
	}
	return suspectLeader
}

// isProvenMember counts the members of the agents that a started, and of those that started a.
func (j *judge) isProvenMember(n *Node, a *Agent) bool {
	if n.Agent == nil || n.Suspect() {
		return false
	}
	return n.Agent == a || j.nestsIn(n.Agent, a) || j.nestsIn(a, n.Agent)
}

// holdsInteractiveShell is for a terminal that the catalog does not know.
func (n *Node) holdsInteractiveShell() bool {
	if n.link {
		return false
	}
	if n.PID == n.SID && n.Terminal && isInteractiveShell(n.Argv) {
		return true
	}
	for _, c := range n.Children {
		if c.class.spare == nil && c.holdsInteractiveShell() {
			return true
		}
	}
	return false
}

func (n *Node) isTerminalHost() bool { return n.Spared != nil && n.Spared.TerminalHost && !n.Zombie() }

// noteShields reports whether a terminal, a daemon or another shared program has turned up that could shield more.
func (j *judge) noteShields(order []*Node) (news bool) {
	news = j.noteHolders(order)
	for _, n := range order {
		if news = j.noteTagCarrier(n) || news; n.Spared == nil || n.Agent == nil || n.link {
			continue
		}
		news = j.noteTerminal(n) || news
		if j.isLeaderlessDaemon(n) && (j.daemons[n.SID] == nil || n.Before(j.daemons[n.SID].ID)) {
			j.daemons[n.SID], news = n, true
		}
	}
	return news
}

// isLeaderlessDaemon leaves out databases, which a tool often starts just before its own server.
func (j *judge) isLeaderlessDaemon(n *Node) bool {
	return n.Detached && n.apart && !n.Spared.OnlyDetached && j.node(n.SID) == nil
}

func (j *judge) noteTerminal(n *Node) (news bool) {
	if !n.isTerminalHost() {
		return false
	}
	for a := n.Agent; a != nil && (j.terminals[a] == nil || n.Before(j.terminals[a].ID)); a = a.outer {
		j.terminals[a], news = n, true
	}
	return news
}

// Unsure reports whether a process is shielded only because something could
// not be read. A later look may settle that.
func (n *Node) Unsure() bool { return n.Spared == unreadable || n.suspicion == suspectUnknownParent }

// HasLeftOnlySpared reports whether nothing remains of a gone agent but shared programs, which no stop of leftovers takes.
func (a *Agent) HasLeftOnlySpared() bool {
	for n := range a.Members() {
		if n.Spared == nil || n.Unsure() {
			return false
		}
	}
	return !slices.ContainsFunc(a.Containers, func(c *Container) bool { return c.SparedAs == "" })
}
