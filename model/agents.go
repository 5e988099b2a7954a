package model

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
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

var rootKind = &Kind{Name: kindRoot}

func (b *builder) findAgents() {
	var keepers []*Node
	for _, n := range b.order {
		if n.isAgent() {
			b.addAgent(n, n.class.kind).climb()
		}
		if len(n.Children) > 0 && n.isKeeper() {
			keepers = append(keepers, n)
		}
	}
	b.findByBehaviour()
	for _, keeper := range slices.Backward(keepers) { // innermost first
		b.contain(keeper)
	}
	if front := b.forest.Node(b.Snapshot.Self); b.deadKeeper.PID != 0 && front != nil && !front.link {
		front.Wrapper = true
		b.addAgent(front, b.Catalog.kind(kindRun)).Keeper = front
	}
	for _, id := range b.Roots {
		if n := b.forest.Lookup(id); n != nil && !n.link {
			b.addAgent(n, rootKind)
		}
	}
	slices.SortFunc(b.forest.Agents, func(x, y *Agent) int { return byAge(x.Top(), y.Top()) })
	for _, a := range b.forest.Agents {
		b.learnSessions(a)
	}
	b.takeFolderTurns()
	b.findDaemons()
	for _, a := range b.forest.Agents {
		b.enrol(a)
	}
}

// isAgent reports whether a process is an agent's core.
func (n *Node) isAgent() bool {
	return n.class.kind != nil && !n.Zombie() && !n.isHelper() && !n.isShim()
}

func (b *builder) addAgent(core *Node, kind *Kind) *Agent {
	a := newAgent(core, kind)
	b.forest.Agents = append(b.forest.Agents, a)
	return a
}

func newAgent(core *Node, kind *Kind) *Agent {
	a := &Agent{ID: core.ID, Kind: kind.Name, Core: core, spec: kind, aliases: []string{core.ID.String()}}
	if kind.IsDaemon(core.Argv) {
		a.Shared, a.Kind = true, kind.Name+"-daemon"
		core.Spared = cmp.Or(core.class.spare, &Spare{Name: kind.Name + " daemon"})
	} else {
		core.Spared = nil
	}
	core.Agent, core.link = a, true
	return a
}

func (a *Agent) addLauncher(n *Node) {
	n.Agent, n.link = a, true
	a.Launchers = slices.Insert(a.Launchers, 0, n)
}

// isHelper reports whether this is an agent's own binary doing a chore for it:
// under another name, or in a sandbox's PID namespace.
func (n *Node) isHelper() bool {
	for above := n.Parent; above != nil; above = above.Parent {
		if above.class.kind == n.class.kind {
			sandboxed := above.Namespace != 0 && n.Namespace != 0 && above.Namespace != n.Namespace
			return sandboxed || n.class.by == byExe && above.class.by != byScript && !n.class.kind.IsDaemon(n.Argv)
		}
	}
	return false
}

// isShim reports whether this looks like an agent but only started the real one.
func (n *Node) isShim() bool {
	child := n.onlyChild()
	if child == nil || child.class.kind != n.class.kind || child.SID != n.SID || child.isHelper() || n.class.kind.IsDaemon(child.Argv) != n.class.kind.IsDaemon(n.Argv) {
		return false
	}
	// A native agent that starts another gives it a pipe, or marks it.
	return n.class.by == byScript || child.Stdin == n.Stdin && child.Markers == n.Markers
}

func (n *Node) onlyChild() (only *Node) {
	for _, c := range n.Children {
		if c.Zombie() {
			continue
		} else if only != nil {
			return nil
		}
		only = c
	}
	return only
}

// launches reports whether this process does nothing but wait for next.
func (n *Node) launches(next *Node) bool {
	return n != nil && !n.link && n.onlyChild() == next
}

// climb adds the launchers above the core. A `sh -c` is one only below a
// runner such as npx: on its own it may be the user's script.
func (a *Agent) climb() {
	for top := a.Core; top.Parent.launches(top); top = a.Top() {
		switch above := top.Parent; {
		case above.class.kind == a.spec && above.isShim(), isRunner(above.Argv):
			a.addLauncher(above)
		case above.Shell() != "" && above.Parent.launches(above) && isRunner(above.Parent.Argv):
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
func (b *builder) contain(keeper *Node) {
	command := keeper.Children[0]
	if digits, named := strings.CutPrefix(keeper.Name, KeeperPrefix); named {
		pid, _ := strconv.Atoi(digits)
		command = b.forest.Node(pid)
	}
	var a *Agent
	switch {
	case command == nil || command.Parent != keeper || command.link && command.Agent.Shared:
		a = b.addAgent(keeper, b.Catalog.kind(kindRun)) // the command has ended, and its orphans have not
	case command.link:
		a = command.Agent
	default:
		a = b.addAgent(command, b.Catalog.kind(kindRun))
	}
	if !keeper.link {
		a.addLauncher(keeper)
	}
	a.Keeper, keeper.Wrapper = keeper, true
	a.aliases = append(a.aliases, keeper.ID.String())
	if front := keeper.Parent; front != nil && !front.link && front.PID != 1 && front.ID.String() == keeper.Argv[1] {
		a.addLauncher(front)
		front.Wrapper = true
	}
}
