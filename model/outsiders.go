package model

import (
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
		if n.Agent == nil && n.speaksForItself() {
			d.add(view.DoubtUser, n, d.judge.markers.namedAcrossUsers(n)...)
		}
		if n.Agent == nil && !d.judge.isMute(n) { // a mute one has its doubts already
			d.add(view.DoubtOwner, n, d.judge.resemblances.contested[n]...)
		}
		if n.isMultiplexersCommand() {
			d.add(view.DoubtMultiplexer, n, d.mayHaveHandedOver(n)...)
		}
	}
}

// speaksForItself is false for a process without markers, and for one whose parent has the same ones and the same user.
func (n *Node) speaksForItself() bool {
	return n.hasOwnMarkers() || (n.Markers != "" && n.Parent.UID != n.UID)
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
