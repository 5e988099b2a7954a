package model

import "slices"

// findByBehaviour finds the agents that the catalog's paths miss, by what they do.
func (b *builder) findByBehaviour() {
	add := func(n *Node, kind *Kind) {
		if kind != nil {
			a := b.addAgent(n, kind)
			a.ByBehaviour = true
			a.climb()
		}
	}
	for _, kind := range b.Catalog.Kinds {
		for _, pid := range b.Declared[kind.Name] {
			if n := b.forest.Node(pid); n.couldBeCore() && b.hasStatusFile(n, kind, "") {
				add(n, kind)
			}
		}
	}
	for id, o := range b.memory.Origins { // or it would come and go with its tools
		if n := b.forest.Lookup(id); o.ByBehaviour && n.couldBeCore() {
			add(n, b.Catalog.kind(o.Kind))
		}
	}
	for _, child := range b.order {
		if parent := child.Parent; parent.couldBeCore() && child.hasOwnMarkers() {
			add(parent, b.kindThatMarked(child))
		}
	}
}

func (n *Node) couldBeCore() bool {
	return n != nil && !n.link && !n.Zombie() && n.PID != 1 && !n.Kernel && !n.isKeeper()
}

// kindThatMarked returns the kind of agent that a child's markers show its parent to be, or nil.
func (b *builder) kindThatMarked(child *Node) *Kind {
	parent := child.Parent
	for _, m := range b.markingsOf(child) {
		own := b.markingOf(parent, m.kind)
		namesParent := m.pid == parent.PID && own.pid != m.pid
		if namesParent || m.session != "" && own.session != m.session && b.hasStatusFile(parent, m.kind, m.session) {
			return m.kind
		}
	}
	return nil
}

// hasStatusFile reports whether a kind's files name a process as an agent, with this session if one is given.
func (b *builder) hasStatusFile(n *Node, kind *Kind, session string) bool {
	if b.Status == nil || kind.TurnSource == "" {
		return false
	}
	sessions := b.Status(kind, n.Process).Sessions
	return len(sessions) > 0 && (session == "" || slices.Contains(sessions, session))
}
