package model

import (
	"iter"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// Node is a process and its place in the forest.
type Node struct {
	*proctable.Process
	// Parent and Children are the kernel's tree; see Branches for the agents'.
	Parent   *Node
	Children []*Node
	// Agent is the innermost agent that it belongs to; nil for a stranger.
	Agent *Agent
	// Spared is the shared program that it is, or that it runs inside.
	Spared *catalog.Spare
	// Thread is the conversation that started it, where an agent has several.
	Thread   string
	Evidence Evidence
	Mark     Mark
	// Detached means that it is a member although its parent does not make it one.
	Detached bool
	// Wrapper means that it is one of the two processes of `agtree run`.
	Wrapper bool
	// Asker means that it is this agtree, its guard, or one of its ancestors.
	Asker bool
	// ServesNobody means that it is the top of a stdio server whose stdin has hung up.
	ServesNobody bool
	// Newborn means that it started during the scan. The numbers of its session and group
	// may then have changed hands since their other members were read, and prove nothing.
	Newborn bool

	// No judgement rests on these, which the forest's maker adds for each member.
	// Holdings are nil if they were not read.
	Holdings *proctable.Holdings
	// Memory is what ending it would free. It is RSS for a stranger, and where nothing better could be read.
	Memory int64
	// Measured means that Memory was read for this very forest, and Estimated that it rests on no reading that still holds.
	Measured, Estimated bool

	suspicion      suspicion
	isAgent        bool // an agent's core or launcher
	apart          bool // known to be outside the session that its agent was started in
	inDetachedTree bool
	class          catalog.Class
}

// AsAgent returns the agent of which this process is the core or a launcher, or nil.
func (n *Node) AsAgent() *Agent {
	if n.isAgent {
		return n.Agent
	}
	return nil
}

// IsCore reports whether it is an agent's own process, and not one of its launchers.
func (n *Node) IsCore() bool { return n.isAgent && n == n.Agent.Core }

// Separate reports whether this is an agent that stands alone, wherever it was started.
func (n *Node) Separate() bool { return n.isTop() && n.Agent.Parent == nil }

func (n *Node) isTop() bool { return n.isAgent && n.Agent.Top() == n }

// Suspect reports whether it is only perhaps a member.
func (n *Node) Suspect() bool { return n.Evidence == EvidenceSuspect }

// Carries reports whether a child hangs from this process in the agents' trees, as it does in the kernel's.
func (n *Node) Carries(child *Node) bool {
	if n.Agent == nil {
		return true
	}
	if n.isLauncher() {
		return child.isAgent && child.Agent == n.Agent
	}
	return !child.Detached && child.Agent != nil
}

func (n *Node) isLauncher() bool { return n.isAgent && n != n.Agent.Core }

// DetachedFrom returns the agent of which this is the top of a detached tree, or nil.
func (n *Node) DetachedFrom() *Agent {
	if !n.Detached {
		return nil
	}
	return n.owner()
}

// Branches yields what hangs directly from a node: what a launcher has started,
// a process's children, and a core's detached members.
func (n *Node) Branches() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, c := range n.Children {
			if n.Carries(c) && !yield(c) {
				return
			}
		}
		if n.IsCore() {
			for _, c := range n.Agent.Detached {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// Shown is Branches for a display, without what has a place of its own: an
// agent that stands alone, or a member below a stranger.
func (n *Node) Shown() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := range n.Branches() {
			if !c.Separate() && (n.Agent != nil || c.Agent == nil) && !yield(c) {
				return
			}
		}
	}
}

// Tree yields a node and all that hangs from it, parents first, down to but
// without the agents that stand alone.
func (n *Node) Tree() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	if len(n.Children) == 0 && !n.isAgent {
		return true
	}
	for c := range n.Branches() {
		if !c.Separate() && !c.walk(yield) {
			return false
		}
	}
	return true
}

// owner returns the agent that a process is a member of: for an agent's top, the one that started it.
func (n *Node) owner() *Agent {
	if n.isAgent {
		return n.Agent.outer
	}
	return n.Agent
}

// memberAbove returns the member that a process hangs from: nil below a core, or when detached.
func (n *Node) memberAbove() *Node {
	if n.Detached || n.Parent == nil || n.Parent.isAgent || n.Parent.Agent == nil {
		return nil
	}
	return n.Parent
}

// isSigned reports whether a process carries a marker or a tag.
func (n *Node) isSigned() bool { return n.Markers != "" || n.hasTag() }

func (n *Node) hasTag() bool { return n.Tag != proctable.ID{} }

// hasOwnMarkers reports whether a process's markers say something that its parent's do not.
func (n *Node) hasOwnMarkers() bool {
	return n.Markers != "" && (n.Parent == nil || n.Parent.Markers != n.Markers || n.Parent.Wrapper)
}

func (n *Node) onlyChild() (only *Node) {
	for _, c := range n.Children {
		if c.Zombie() {
			continue
		}
		if only != nil {
			return nil
		}
		only = c
	}
	return only
}

// orphaned guesses whether a process has lost the parent that started it.
// Nothing shows a subreaper from outside, but it is seldom in the same session.
func (n *Node) orphaned() bool {
	if n.PID == 1 || n.Zombie() {
		return false
	}
	if n.Parent == nil || n.Parent.PID == 1 {
		return true
	}
	return n.Parent.SID != n.SID && n.Parent.Markers != n.Markers
}

// mayBeOrphan is orphaned for a process whose markers are unknown. A shell on a terminal is not one.
func (n *Node) mayBeOrphan() bool {
	if n.PID == 1 {
		return false
	}
	if n.Parent == nil || n.Parent.PID == 1 {
		return true
	}
	return n.Parent.SID != n.SID && !n.Terminal
}

func (n *Node) isStranger() bool { return n.Agent == nil && !n.Kernel }

// isProven reports whether it is a member that nothing shields, and whose numbers were read with everybody else's.
func (n *Node) isProven() bool {
	if n.Agent == nil || n.Newborn {
		return false
	}
	return n.Spared == nil && !n.Suspect()
}

// isOlderThan is true if there is no other.
func (n *Node) isOlderThan(other *Node) bool { return other == nil || n.Before(other.ID) }

// IsBystander is for a stranger that carries no sign of any agent, and on which no other process's place depends.
func (n *Node) IsBystander() bool {
	return n.Agent == nil && len(n.Children) == 0 && !n.isSigned() && n.class.Kind == nil
}
