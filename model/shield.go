package model

import (
	"cmp"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

// shieldRules protects the user's own work, which inherits markers like anything else.
type shieldRules struct {
	*markerRules
	// devices is Facts.Devices, and holders has the members that are shared by what they hold.
	devices map[proctable.ID]proctable.Device
	holders map[*Node]*catalog.Spare
	// terminals has each agent's oldest spared terminal or editor.
	terminals map[*Agent]*Node
	// daemons has the oldest spared daemon of each session that has lost its leader.
	daemons map[int]*Node
	// withheldTerminals is made on first use.
	withheldTerminals []*Node
}

func newShieldRules(markers *markerRules, devices map[proctable.ID]proctable.Device) *shieldRules {
	return &shieldRules{
		markerRules: markers, devices: devices,
		holders: map[*Node]*catalog.Spare{}, terminals: map[*Agent]*Node{}, daemons: map[int]*Node{},
	}
}

// unreadable stands for whatever shared program a process might be, when its command line cannot be read.
var unreadable = &catalog.Spare{Name: "unreadable program"}

// shield decides whether a process is spared or a suspect. Spared beats suspect, suspect beats other evidence, and both pass down.
func (r *shieldRules) shield(n *Node) {
	above := n.memberAbove()
	if !n.isAgent {
		n.Spared = cmp.Or(r.holders[n], n.spareRule(above))
	}
	n.inDetachedTree = n.Detached || (above != nil && above.inDetachedTree)
	if n.owner() != nil {
		n.suspicion = r.suspicionOf(n, above)
	}
	if n.suspicion != 0 && n.Spared == nil {
		n.Evidence = EvidenceSuspect
	}
}

func (r *shieldRules) suspicionOf(n, above *Node) suspicion {
	if above != nil && above.Spared == nil {
		if r.isGuest(n, above) {
			return suspectGuest
		}
		if above.suspicion != 0 {
			return above.suspicion
		}
	}
	isOnlyGuessed := n.OnlyResembles() || n.suspicion == suspectKind
	if n.Spared == nil && !isOnlyGuessed && r.hostsGuest(n) {
		return suspectHost
	}
	if n.Detached && n.suspicion == 0 {
		return r.suspectDetached(n)
	}
	return n.suspicion
}

// spareRule returns the shared program that a process is, may be, or runs inside.
func (n *Node) spareRule(above *Node) *catalog.Spare {
	switch rule := n.class.Spare; {
	case rule != nil && !n.Zombie() && (!rule.OnlyDetached || n.hasLeftItsJob()):
		return rule
	case above != nil && above.Spared != nil:
		return above.Spared
	case n.Stuck && !n.Zombie(), n.hasUnreadableParent():
		return unreadable
	}
	return nil
}

// hasUnreadableParent is for the worker of a daemon that is not even known for a member, since its markers cannot be read.
func (n *Node) hasUnreadableParent() bool {
	parent := n.Parent
	if parent == nil || parent.PID == 1 || parent.isAgent {
		return false
	}
	return parent.Stuck || parent.Spared == unreadable
}

// suspectDetached says why a detached member might be the user's own after all.
func (r *shieldRules) suspectDetached(n *Node) suspicion {
	switch {
	case n.Spared == nil && n.holdsInteractiveShell():
		return suspectShell
	case r.cameThroughOtherTerminal(n):
		return suspectOtherTerminal
	case r.memory.vouchesFor(n.ID):
		return 0
	case n.hasUnknownParent():
		return suspectUnknownParent
	case r.youngerThanTerminal(n):
		return suspectTerminal
	case !r.inShieldedSession(n):
		return r.suspectByLeader(n)
	case r.node(n.SID) != nil && r.node(n.SID).suspicion == suspectUnknownParent: // which the next look may settle
		return suspectUnknownParent
	}
	return suspectSession
}

// hasUnknownParent is for a process that is no orphan, but whose parent was not seen: that may be a shared program.
func (n *Node) hasUnknownParent() bool { return n.Parent == nil && n.PPID > 1 }

// youngerThanTerminal is for a job that the user may have detached from a terminal or editor that the agent opened.
func (r *shieldRules) youngerThanTerminal(n *Node) bool {
	terminal := r.terminals[n.owner()]
	return terminal != nil && !n.Before(terminal.ID)
}

// inShieldedSession is for a shared daemon's job that has outlived the worker that started it.
func (r *shieldRules) inShieldedSession(n *Node) bool {
	leader := r.node(n.SID)
	if leader == nil {
		daemon := r.daemons[n.SID] // which forked twice, and so leads nothing
		return daemon != nil && n.Started-daemon.Started > guestDelay
	}
	switch {
	case leader.isAgent || !leader.Before(n.ID):
		return false
	case leader.Stuck:
		return true
	case leader.Agent == nil:
		return false
	}
	return leader.Spared != nil || (leader.Suspect() && !leader.OnlyResembles())
}

// suspectByLeader holds an orphan to be no surer than the leader of its session, from which it descends.
// A leader that is older than the agent says nothing: the agent may have been started in that session.
func (r *shieldRules) suspectByLeader(n *Node) suspicion {
	leader, a := r.node(n.SID), n.owner()
	if leader == nil || leader == n || leader.isAgent {
		return 0
	}
	if leader.Zombie() || !leader.Known {
		return 0
	}
	if a.ID.Start == 0 || leader.Before(a.ID) || !leader.Before(n.ID) {
		return 0
	}
	if r.isProvenMember(leader, a) {
		return 0
	}
	return suspectLeader
}

// isProvenMember counts the members of the agents that a started, and of those that started a.
func (r *shieldRules) isProvenMember(n *Node, a *Agent) bool {
	if n.Agent == nil || n.Suspect() {
		return false
	}
	return n.Agent == a || r.nestsIn(n.Agent, a) || r.nestsIn(a, n.Agent)
}

// holdsInteractiveShell is for a terminal that the catalog does not know.
func (n *Node) holdsInteractiveShell() bool {
	if n.isAgent {
		return false
	}
	if n.PID == n.SID && n.Terminal && cmdline.IsInteractiveShell(n.Argv) {
		return true
	}
	for _, c := range n.Children {
		if c.class.Spare == nil && c.holdsInteractiveShell() {
			return true
		}
	}
	return false
}

func (n *Node) isTerminalHost() bool { return n.Spared != nil && n.Spared.TerminalHost && !n.Zombie() }

// note reports whether a member is a terminal or a daemon that could shield more than those that were known.
func (r *shieldRules) note(n *Node) (isNews bool) {
	if n.Spared == nil || n.Agent == nil || n.isAgent {
		return false
	}
	isNews = r.noteTerminal(n)
	if r.isLeaderlessDaemon(n) && n.isOlderThan(r.daemons[n.SID]) {
		r.daemons[n.SID] = n
		return true
	}
	return isNews
}

// isLeaderlessDaemon leaves out databases, which a tool often starts just before its own server.
func (r *shieldRules) isLeaderlessDaemon(n *Node) bool {
	return n.Detached && n.apart && !n.Spared.OnlyDetached && r.node(n.SID) == nil
}

func (r *shieldRules) noteTerminal(n *Node) (news bool) {
	if !n.isTerminalHost() {
		return false
	}
	for a := n.Agent; a != nil && n.isOlderThan(r.terminals[a]); a = a.outer {
		r.terminals[a], news = n, true
	}
	return news
}

// Unsure reports whether a process is shielded only because something could
// not be read. A later look may settle that.
func (n *Node) Unsure() bool { return n.Spared == unreadable || n.suspicion == suspectUnknownParent }
