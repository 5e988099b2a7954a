package model

// suspicion is why a process is only a suspect.
type suspicion uint8

const (
	suspectKind suspicion = iota + 1
	suspectShell
	suspectTerminal
	suspectSession
	suspectRemembered
	suspectHiddenAgent
	suspectUnknownParent
)

// unreadable stands for whatever shared program a process might be, when its command line cannot be read.
var unreadable = &Spare{Name: "unreadable program"}

// shield protects the user's own work, which inherits markers like anything
// else: spared beats suspect, suspect beats other evidence, and both pass down.
func (j *judge) shield(n *Node) {
	above := n.memberAbove()
	if !n.link {
		n.Spared = n.spareRule(above)
	}
	switch {
	case n.owner() == nil:
	case n.Detached && n.suspicion == 0:
		n.suspicion = j.suspectDetached(n)
	case above != nil && above.Spared == nil:
		n.suspicion = above.suspicion
	}
	if n.suspicion != 0 && n.Spared == nil {
		n.Evidence = EvidenceSuspect
	}
}

// spareRule returns the shared program that a process is, may be, or runs inside.
func (n *Node) spareRule(above *Node) *Spare {
	switch rule := n.class.spare; {
	case rule != nil && !n.Zombie() && (!rule.OnlyDetached || n.Detached):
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
	case j.memory.vouchesFor(n.ID):
		return 0
	case n.hasUnknownParent():
		return suspectUnknownParent
	case j.youngerThanTerminal(n):
		return suspectTerminal
	case j.inShieldedSession(n):
		return suspectSession
	}
	return 0
}

// hasUnknownParent is for a process that is no orphan, but whose parent was not seen: that may be a shared program.
func (n *Node) hasUnknownParent() bool { return n.Parent == nil && n.PPID > 1 }

// youngerThanTerminal is for a job that the user may have detached from a terminal or editor that the agent opened.
func (j *judge) youngerThanTerminal(n *Node) bool {
	terminal := j.terminals[n.owner()]
	return terminal != nil && n.Start >= terminal.Start
}

// inShieldedSession is for a shared daemon's job that has outlived the worker that started it.
func (j *judge) inShieldedSession(n *Node) bool {
	leader := j.node(n.SID)
	if leader == nil || !leader.Before(n.ID) || leader.link {
		return false
	}
	return leader.Stuck || leader.Agent != nil && (leader.Spared != nil || leader.Suspect())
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

// noteTerminals reports whether any agent has an older terminal than was known.
func (j *judge) noteTerminals(order []*Node) (news bool) {
	for _, n := range order {
		news = j.noteTerminal(n) || news
	}
	return news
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
