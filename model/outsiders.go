package model

import (
	"slices"

	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/view"
)

// multiplexer is the catalog's name for tmux and its like.
const multiplexer = "terminal multiplexer"

// doubtOutsiders records the processes that are no members, but may be doing an agent's work.
func (d doubtFinder) doubtOutsiders(order []*Node) {
	for _, n := range order {
		if n.Zombie() || n.Asker || n.isAgent {
			continue
		}
		if n.Agent == nil {
			d.add(view.DoubtUser, n, d.namedAcrossUsers(n)...)
		}
		if n.Agent == nil && !d.judge.isMute(n) { // a mute one has its doubts already
			d.add(view.DoubtOwner, n, d.judge.resemblances.contested[n]...)
		}
		if n.isMultiplexersCommand() {
			d.add(view.DoubtMultiplexer, n, d.mayHaveHandedOver(n)...)
		}
	}
}

// namedAcrossUsers returns the agents of other users that a process's markers name, as they do after su.
func (d doubtFinder) namedAcrossUsers(n *Node) (named []*Agent) {
	if n.Markers == "" {
		return nil
	}
	if !n.hasOwnMarkers() && n.Parent.UID == n.UID {
		return nil // its parent stands for it
	}
	for _, m := range d.judge.markers.markingsOf(n) {
		named = append(named, d.judge.bySession[m.session]...)
		if holder := d.judge.node(m.pid); holder != nil && holder.isAgent && !slices.Contains(named, holder.Agent) {
			named = append(named, holder.Agent)
		}
	}
	return slices.DeleteFunc(named, func(a *Agent) bool { return a.Core.UID == n.UID || n.Before(a.Top().ID) })
}

// isMultiplexersCommand is for what tmux or its like was asked to run, unless that is something for a person to sit at.
func (n *Node) isMultiplexersCommand() bool {
	host := n.Parent
	if host == nil || host.class.Spare == nil || host.class.Spare.Name != multiplexer {
		return false
	}
	for below := range n.Tree() {
		if below.Asker || cmdline.Program(below.Argv) == "agtree" {
			return false
		}
	}
	for ; n != nil; n = n.onlyChild() {
		if n.isAgent || n.IsInteractiveShell() || n.class.Spare != nil {
			return false
		}
		if !n.Wraps() {
			break
		}
	}
	return true
}

// mayHaveHandedOver returns the agents in whose turn and folder a command has started.
func (d doubtFinder) mayHaveHandedOver(n *Node) (agents []*Agent) {
	for _, a := range d.forest.Agents {
		if a == n.Agent || len(a.Cwd) <= 1 || n.Parent.UID != a.Core.UID {
			continue
		}
		if d.forest.inTurn(n, d.turns.of(a, "")) && d.worksIn(n, a.Cwd) {
			agents = append(agents, a)
		}
	}
	return agents
}

// worksIn reports whether any of a tree has its working directory in a folder.
func (d doubtFinder) worksIn(top *Node, folder string) bool {
	for n := range top.Tree() {
		if isWithin(d.judge.readings.surroundings(n).Cwd, folder) {
			return true
		}
	}
	return false
}
