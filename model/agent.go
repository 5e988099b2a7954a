package model

import (
	"iter"
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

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

	spec          *catalog.Kind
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

// mayOwn keeps the forest free of cycles, and running agents out of leftovers.
func (a *Agent) mayOwn(n *Node) bool {
	if a.Core == nil {
		return !n.isAgent
	}
	if n.isAgent && !a.Top().Before(n.ID) {
		return false
	}
	return !a.Core.descendsFrom(n)
}

func (a *Agent) startedAfter(other *Agent) bool {
	return a.Core != nil && a != other && (other.Core == nil || other.Top().Before(a.Top().ID))
}

// couldHaveStarted reports whether a process has the agent's user and namespace, and is not older.
func (a *Agent) couldHaveStarted(n *Node) bool {
	if n.UID != a.Core.UID || n.AsAgent() == a {
		return false
	}
	if a.Core.Namespace != 0 && n.Namespace != a.Core.Namespace {
		return false
	}
	return n.Start >= a.Top().Start
}

// IsContained reports whether it, or an agent that it nests in, runs under `agtree run`.
func (a *Agent) IsContained() bool {
	for ; a != nil; a = a.Parent {
		if a.Keeper != nil {
			return true
		}
	}
	return false
}

// Outermost returns the agent itself, or the topmost one that it nests in.
func (a *Agent) Outermost() *Agent {
	for a.Parent != nil {
		a = a.Parent
	}
	return a
}

// HasLeftOnlySpared reports whether nothing remains of a gone agent but shared programs, which no stop of leftovers takes.
func (a *Agent) HasLeftOnlySpared() bool {
	for n := range a.Members() {
		if n.Spared == nil || n.Unsure() {
			return false
		}
	}
	return !slices.ContainsFunc(a.Containers, func(c *Container) bool { return c.SparedAs == "" })
}
