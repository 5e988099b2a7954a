// Package model says what a snapshot means: which processes are agents, which
// are their members and on what evidence, each agent's verdict, and what was
// left behind.
//
// Its one rule: it is pure. Facts go in and a forest comes out; it reads no
// file and sends no signal.
package model

import (
	"iter"
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Forest is one snapshot, understood. Nothing changes it once it is built, so it is safe to share.
type Forest struct {
	*proctable.Snapshot
	// Agents are the running agents, nested ones too, oldest first.
	Agents []*Agent
	// Leftovers are the agents that are gone but still have members.
	Leftovers []*Agent
	// Strays hold, by kind, the suspects that could belong to several agents.
	Strays []*Agent
	// Doubts are what the snapshot could not show.
	Doubts []Doubt
	// Containers are those of all agents, oldest first. Notes say which engines could not be asked.
	Containers []*Container
	Notes      []string
	// Scopes are the cgroups of the agents that have been limited, gone ones too.
	Scopes []Scope

	engines Engines
	// containers has strangers' too, and those that have yet to start.
	containers []*Container
	clients    []*client
	nodes      []Node
	// pids are those of nodes, for a search that touches little memory.
	pids  []int32
	judge *judge
	// doubtOver has the place in Doubts of the one over each process.
	doubtOver map[*Node]int
}

// Node is a process and its place in the forest.
type Node struct {
	*proctable.Process
	// Parent and Children are the kernel's tree; see Branches for the agents'.
	Parent   *Node
	Children []*Node
	// Agent is the innermost agent that it belongs to; nil for a stranger.
	Agent *Agent
	// Spared is the shared program that it is, or that it runs inside.
	Spared *Spare
	// Holdings are a member's, if they were read.
	Holdings *proctable.Holdings
	// Thread is the conversation that started it, where an agent has several.
	Thread   string
	Evidence Evidence
	Mark     Mark
	// Memory is what ending it would free. It is RSS for a stranger, and where nothing better could be read.
	Memory int64
	// Weighed means that Memory was read for this very forest, and Estimated that a member's rests on no reading that still holds.
	Weighed, Estimated bool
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

	suspicion      suspicion
	link           bool // an agent's core or launcher
	apart          bool // known to be outside the session that its agent was started in
	inDetachedTree bool
	rough          bool // it, or a member above it, is good enough only to be shown
	class          class
}

// Agent is a core process with its launchers and members. For leftovers and
// strays there is no core, and Detached holds all that remains.
type Agent struct {
	// ID is the core's identity. Of an agent that was never seen, at most the pid is known.
	ID   proctable.ID
	Kind string
	Core *Node
	// TopPID, of a gone agent that was seen, is the pid of its topmost launcher.
	TopPID int
	// Launchers are the processes above the core, topmost first.
	Launchers []*Node
	// Detached are the tops of the members' trees that have left the core's.
	Detached []*Node
	// Parent is the agent that it nests inside, and is stopped with.
	Parent *Agent
	// Daemon is the shared daemon that its work runs under.
	Daemon *Agent
	// Shared means that it is such a daemon.
	Shared bool
	// Keeper is the process of `agtree run` that contains it.
	Keeper *Node
	// ByBehaviour means that it is known by what it does, and not by its path.
	ByBehaviour bool
	// StopWith, if set, is its own command for ending it, since its daemon would restart it.
	StopWith string
	// Abandoned, if set, says what shows that nobody attends to it any more.
	Abandoned string
	// Gone means that it has provably exited.
	Gone bool
	Cwd  string
	// Says is what the agent says of itself, such as "busy", and Activity all that goes with that.
	Says     string
	Activity Activity
	Turn     Turn
	Verdict  Verdict
	Reason   string
	// Threads are the conversations of a shared daemon.
	Threads []*Thread
	// Containers are its own that run. A gone agent may have these and no process.
	Containers []*Container
	// Limits is set once it has been limited.
	Limits *view.Limits

	spec          *Kind
	status        Status
	sessions      []string
	aliases       []string
	doubts        []Doubt
	outer         *Agent // who started it, whether or not it nests
	hasOwnSession bool
	sealed        bool // its forest is built, and may be shared
}

// Thread is one conversation of a shared daemon.
type Thread struct {
	ID       string
	Says     string
	Activity Activity
	Turn     Turn
	Verdict  Verdict
	Cwd      string
	// Console, if it is known, is the agent that shows it.
	Console *Agent
	Paired  Pairing
}

// Node returns the node for a pid, or nil.
func (f *Forest) Node(pid int) *Node {
	_, n := f.find(pid)
	return n
}

func (f *Forest) find(pid int) (int, *Node) {
	i, found := slices.BinarySearch(f.pids, int32(pid))
	if found && pid == int(f.pids[i]) {
		return i, &f.nodes[i]
	}
	return i, nil
}

// Lookup returns the node for an identity, or nil.
func (f *Forest) Lookup(id proctable.ID) *Node {
	if n := f.Node(id.PID); n != nil && n.ID == id {
		return n
	}
	return nil
}

// All yields every node, in pid order.
func (f *Forest) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := range f.nodes {
			if !yield(&f.nodes[i]) {
				return
			}
		}
	}
}

// Standing returns the agents that nest in no other, then the leftovers and the
// strays. Each member of any agent is under exactly one of them.
func (f *Forest) Standing() []*Agent {
	alone := slices.DeleteFunc(slices.Clone(f.Agents), func(a *Agent) bool { return a.Parent != nil })
	return slices.Concat(alone, f.Leftovers, f.Strays)
}

// Strangers returns the tops of the trees that belong to no agent, without kernel threads.
func (f *Forest) Strangers() (tops []*Node) {
	for n := range f.All() {
		if n.Agent == nil && !n.Kernel && (n.Parent == nil || n.Parent.Agent != nil || n.Parent.Kernel) {
			tops = append(tops, n)
		}
	}
	return tops
}

// Named is Standing for just the agents that these identities name, or named before they exited.
func (f *Forest) Named(ids []proctable.ID) []*Agent {
	named := func(a *Agent) bool {
		return slices.ContainsFunc(ids, func(id proctable.ID) bool {
			n := f.Lookup(id)
			return a.ID == id || n != nil && n.AsAgent() == a
		})
	}
	return slices.DeleteFunc(slices.Concat(f.Agents, f.Leftovers), func(a *Agent) bool {
		for outer := a.Parent; outer != nil; outer = outer.Parent {
			if named(outer) {
				return true
			}
		}
		return !named(a)
	})
}

// AsAgent returns the agent of which this process is the core or a launcher, or nil.
func (n *Node) AsAgent() *Agent {
	if n.link {
		return n.Agent
	}
	return nil
}

// IsCore reports whether it is an agent's own process, and not one of its launchers.
func (n *Node) IsCore() bool { return n.link && n == n.Agent.Core }

// Separate reports whether this is an agent that stands alone, wherever it was started.
func (n *Node) Separate() bool { return n.isTop() && n.Agent.Parent == nil }

func (n *Node) isTop() bool { return n.link && n.Agent.Top() == n }

// Suspect reports whether it is only perhaps a member.
func (n *Node) Suspect() bool { return n.Evidence == EvidenceSuspect }

// Carries reports whether a child hangs from this process in the agents' trees, as it does in the kernel's.
func (n *Node) Carries(child *Node) bool {
	if n.link && n != n.Agent.Core {
		return child.link && child.Agent == n.Agent
	}
	return n.Agent == nil || !child.Detached && child.Agent != nil
}

// DetachedFrom returns the agent of which this is the top of a detached tree, or nil.
func (n *Node) DetachedFrom() *Agent {
	if !n.Detached {
		return nil
	}
	return n.owner()
}

// Branches yields what hangs directly from a node: a launcher's next link,
// a process's children, and a core's detached members.
func (n *Node) Branches() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for _, c := range n.Children {
			if n.Carries(c) && !yield(c) {
				return
			}
		}
		if n.link && n == n.Agent.Core {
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
	if len(n.Children) == 0 && !n.link {
		return true
	}
	for c := range n.Branches() {
		if !c.Separate() && !c.walk(yield) {
			return false
		}
	}
	return true
}

// Top returns the topmost launcher, or the core.
func (a *Agent) Top() *Node {
	if len(a.Launchers) > 0 {
		return a.Launchers[0]
	}
	return a.Core
}

// Members yields the launchers, the core and every member, parents first. The
// processes of nested agents are among them.
func (a *Agent) Members() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if a.Core != nil {
			a.Top().walk(yield)
			return
		}
		for _, n := range a.Detached {
			if !n.walk(yield) {
				return
			}
		}
	}
}

// Aliases returns names by which to know this agent in a later forest, even
// once it is gone. Two agents are the same if they share one.
func (a *Agent) Aliases() []string { return a.aliases }

// Title names the agent for a person.
func (a *Agent) Title() string {
	if a.Core != nil && (a.Kind == kindRun || a.Kind == kindRoot) {
		return a.Core.Program()
	}
	switch a.Kind {
	case kindRun:
		return "agtree run"
	case kindUnknown:
		return "an unknown agent"
	}
	return a.Kind
}
