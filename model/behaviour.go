package model

import (
	"slices"

	"github.com/agtree/agtree/model/catalog"
)

// findByBehaviour finds the agents that the catalog's paths miss, by what they do.
func (f agentFinder) findByBehaviour(declared map[string][]int) {
	add := func(n *Node, kind *catalog.Kind) {
		if kind != nil {
			a := f.addAgent(n, kind)
			a.ByBehaviour = true
			a.addLaunchers()
		}
	}
	for _, kind := range f.judge.catalog.Kinds {
		for _, pid := range declared[kind.Name] {
			if n := f.forest.Node(pid); n.couldBeCore() && f.hasStatusFile(n, kind, "") {
				add(n, kind)
			}
		}
	}
	for id, o := range f.judge.memory.Origins { // or it would come and go with its tools
		if n := f.forest.Lookup(id); o.ByBehaviour && n.couldBeCore() {
			add(n, f.judge.catalog.Kind(o.Kind))
		}
	}
	for _, child := range f.order {
		if parent := child.Parent; parent.couldBeCore() && child.hasOwnMarkers() {
			add(parent, f.kindThatMarked(child))
		}
	}
}

func (n *Node) couldBeCore() bool {
	if n == nil || n.isAgent || n.Zombie() {
		return false
	}
	return n.PID != 1 && !n.Kernel && !n.isKeeper()
}

// kindThatMarked returns the kind of agent that a child's markers show its parent to be, or nil.
func (f agentFinder) kindThatMarked(child *Node) *catalog.Kind {
	parent := child.Parent
	for _, m := range f.judge.markers.markingsOf(child) {
		own := f.judge.markers.markingOf(parent, m.kind)
		namesParent := m.pid == parent.PID && own.pid != m.pid
		hasNewSession := m.session != "" && own.session != m.session
		if namesParent || (hasNewSession && f.hasStatusFile(parent, m.kind, m.session)) {
			return m.kind
		}
	}
	return nil
}

// hasStatusFile reports whether a kind's files name a process as an agent, with this session if one is given.
func (f agentFinder) hasStatusFile(n *Node, kind *catalog.Kind, session string) bool {
	if kind.TurnSource == "" {
		return false
	}
	sessions := f.judge.readings.status(n, kind).Sessions
	return len(sessions) > 0 && (session == "" || slices.Contains(sessions, session))
}
