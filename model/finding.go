package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

const (
	kindRun  = "run"
	kindRoot = "process"
)

// How the keeper of `agtree run` shows itself: its argv is KeeperProgram and the
// front's identity, and its name is KeeperPrefix and the command's pid.
const (
	KeeperProgram = "agtree-keeper"
	KeeperPrefix  = "agtree:"
)

var rootKind = &catalog.Kind{Name: kindRoot}

// agentFinder finds the running agents of a forest, with their launchers.
type agentFinder struct {
	forest *Forest
	judge  *judge
	// order has every node, parents first.
	order []*Node
}

func (f agentFinder) find(declared map[string][]int, roots []proctable.ID) {
	var keepers []*Node
	for _, n := range f.order {
		if n.looksLikeCore() {
			f.addAgent(n, n.class.Kind).addLaunchers()
		}
		if len(n.Children) > 0 && n.isKeeper() {
			keepers = append(keepers, n)
		}
	}
	f.findByBehaviour(declared)
	for _, keeper := range slices.Backward(keepers) { // innermost first
		f.contain(keeper)
	}
	f.addFrontOfDeadKeeper()
	for _, id := range roots {
		if n := f.forest.Lookup(id); n != nil && !n.isAgent {
			f.addAgent(n, rootKind)
		}
	}
	slices.SortFunc(f.forest.Agents, func(x, y *Agent) int { return byAge(x.Top(), y.Top()) })
	for _, a := range f.forest.Agents {
		a.takeStatus(f.judge.readings.status(a.Core, a.spec))
	}
	f.forest.takeFolderTurns()
	f.forest.findDaemons()
	for _, a := range f.forest.Agents {
		f.judge.add(a)
	}
}

// addFrontOfDeadKeeper lets this very process stand in for its keeper, whose children it has adopted.
func (f agentFinder) addFrontOfDeadKeeper() {
	front := f.forest.Node(f.forest.Self)
	if f.judge.deadKeeper.PID != 0 && front != nil && !front.isAgent {
		front.Wrapper = true
		f.addAgent(front, f.judge.catalog.Kind(kindRun)).Keeper = front
	}
}

// looksLikeCore reports whether the catalog makes a process an agent's core.
func (n *Node) looksLikeCore() bool {
	return n.class.Kind != nil && !n.Zombie() && !n.isHelper() && !n.isShim()
}

func (f agentFinder) addAgent(core *Node, kind *catalog.Kind) *Agent {
	a := newAgent(core, kind)
	f.forest.Agents = append(f.forest.Agents, a)
	return a
}

func newAgent(core *Node, kind *catalog.Kind) *Agent {
	a := &Agent{ID: core.ID, Kind: kind.Name, Core: core, spec: kind, aliases: []string{core.ID.String()}}
	if kind.IsDaemon(core.Argv) {
		a.Shared, a.Kind = true, kind.Name+"-daemon"
		core.Spared = cmp.Or(core.class.Spare, &catalog.Spare{Name: kind.Name + " daemon"})
	} else {
		core.Spared = nil
	}
	core.Agent, core.isAgent = a, true
	return a
}

func (a *Agent) addLauncher(n *Node) {
	n.Agent, n.isAgent = a, true
	a.Launchers = slices.Insert(a.Launchers, 0, n)
}

// isHelper reports whether this is an agent's own binary doing a chore for it:
// under another name, or in a sandbox's PID namespace.
func (n *Node) isHelper() bool {
	above := n.Parent
	for above != nil && above.class.Kind != n.class.Kind {
		above = above.Parent
	}
	if above == nil {
		return false
	}
	if above.Namespace != 0 && n.Namespace != 0 && above.Namespace != n.Namespace {
		return true
	}
	hasOtherName := n.class.By == catalog.ByExe
	return hasOtherName && above.class.By != catalog.ByScript && !n.class.Kind.IsDaemon(n.Argv)
}

// isShim reports whether this looks like an agent but only started the real one.
func (n *Node) isShim() bool {
	child, kind := n.onlyChild(), n.class.Kind
	if child == nil || child.class.Kind != kind || child.SID != n.SID {
		return false
	}
	if child.isHelper() || kind.IsDaemon(child.Argv) != kind.IsDaemon(n.Argv) {
		return false
	}
	if n.class.By == catalog.ByScript {
		return true
	}
	return child.Stdin == n.Stdin && child.Markers == n.Markers // a native agent that starts another gives it a pipe, or marks it
}

// launches reports whether this process does nothing but wait for next.
func (n *Node) launches(next *Node) bool {
	return n != nil && !n.isAgent && n.onlyChild() == next
}

// addLaunchers adds the launchers above the core. A `sh -c` is one only below a
// runner such as npx: on its own it may be the user's script.
func (a *Agent) addLaunchers() {
	for top := a.Core; top.Parent.launches(top); top = a.Top() {
		switch above := top.Parent; {
		case above.class.Kind == a.spec && above.isShim(), cmdline.IsRunner(above.Argv):
			a.addLauncher(above)
		case above.Shell() != "" && above.Parent.launches(above) && cmdline.IsRunner(above.Parent.Argv):
			a.addLauncher(above)
			a.addLauncher(above.Parent)
		default:
			return
		}
	}
}

func (n *Node) isKeeper() bool { return !n.Forked && len(n.Argv) > 1 && n.Argv[0] == KeeperProgram }

// holdsOrphans reports whether this holds its agent's orphans. An agent wrapped twice has two such.
func (n *Node) holdsOrphans() bool { return n.Wrapper && (n.isKeeper() || n == n.Agent.Keeper) }

// contain makes the command below a keeper an agent, if it is not one already,
// and the two processes of `agtree run` its launchers.
func (f agentFinder) contain(keeper *Node) {
	command := keeper.Children[0]
	if digits, named := strings.CutPrefix(keeper.Name, KeeperPrefix); named {
		pid, _ := strconv.Atoi(digits)
		command = f.forest.Node(pid)
	}
	var a *Agent
	switch {
	case command == nil || command.Parent != keeper: // the command has ended, and its orphans have not
		a = f.addAgent(keeper, f.judge.catalog.Kind(kindRun))
	case command.isAgent && command.Agent.Shared:
		a = f.addAgent(keeper, f.judge.catalog.Kind(kindRun))
	case command.isAgent:
		a = command.Agent
	default:
		a = f.addAgent(command, f.judge.catalog.Kind(kindRun))
	}
	if !keeper.isAgent {
		a.addLauncher(keeper)
	}
	a.Keeper, keeper.Wrapper = keeper, true
	a.aliases = append(a.aliases, keeper.ID.String())
	if front := keeper.Parent; front != nil && !front.isAgent && front.PID != 1 && front.ID.String() == keeper.Argv[1] {
		a.addLauncher(front)
		front.Wrapper = true
	}
}
