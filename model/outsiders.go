package model

import (
	"slices"

	"github.com/agtree/agtree/view"
)

// multiplexer is the catalog's name for tmux and its like.
const multiplexer = "terminal multiplexer"

// doubtOutsiders records the processes that are no members, but may be doing an agent's work.
func (b *builder) doubtOutsiders() {
	for _, n := range b.order {
		if n.Zombie() || n.Asker || n.link {
			continue
		}
		if n.Agent == nil {
			b.doubtFor(view.DoubtUser, n, b.namedAcrossUsers(n))
		}
		if n.Agent == nil && !b.isMute(n) { // a mute one has its doubts already
			b.doubtFor(view.DoubtOwner, n, b.contested[n])
		}
		if n.isMultiplexersCommand() && b.around != nil {
			b.doubtFor(view.DoubtMultiplexer, n, b.mayHaveHandedOver(n))
		}
	}
}

func (b *builder) doubtFor(kind view.DoubtKind, n *Node, agents []*Agent) {
	for _, a := range agents {
		b.forest.doubt(kind, n, a)
	}
}

// namedAcrossUsers returns the agents of other users that a process's markers name, as they do after su.
func (b *builder) namedAcrossUsers(n *Node) (named []*Agent) {
	if n.Markers == "" {
		return nil
	}
	if !n.hasOwnMarkers() && n.Parent.UID == n.UID {
		return nil // its parent stands for it
	}
	for _, m := range b.markingsOf(n) {
		named = append(named, b.roll.bySession[m.session]...)
		if holder := b.node(m.pid); holder != nil && holder.link && !slices.Contains(named, holder.Agent) {
			named = append(named, holder.Agent)
		}
	}
	return slices.DeleteFunc(named, func(a *Agent) bool { return a.Core.UID == n.UID || n.Before(a.Top().ID) })
}

// isMultiplexersCommand is for what tmux or its like was asked to run, unless that is something for a person to sit at.
func (n *Node) isMultiplexersCommand() bool {
	host := n.Parent
	if host == nil || host.class.spare == nil || host.class.spare.Name != multiplexer {
		return false
	}
	for below := range n.Tree() {
		if below.Asker || program(below.Argv) == "agtree" {
			return false
		}
	}
	for ; n != nil; n = n.onlyChild() {
		if n.link || n.IsInteractiveShell() || n.class.spare != nil {
			return false
		}
		if !n.Wraps() {
			break
		}
	}
	return true
}

// mayHaveHandedOver returns the agents in whose turn and folder a command has started.
func (b *builder) mayHaveHandedOver(n *Node) (agents []*Agent) {
	for _, a := range b.forest.Agents {
		if a == n.Agent || len(a.Cwd) <= 1 || n.Parent.UID != a.Core.UID {
			continue
		}
		if b.forest.inTurn(n, b.turnOf(a, "")) && b.worksIn(n, a.Cwd) {
			agents = append(agents, a)
		}
	}
	return agents
}

// worksIn reports whether any of a tree has its working directory in a folder.
func (b *builder) worksIn(top *Node, folder string) bool {
	for n := range top.Tree() {
		if isWithin(b.around(n.Process).Cwd, folder) {
			return true
		}
	}
	return false
}
