package actions

import (
	"maps"
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// gathering is a scope applied to one forest.
type gathering struct {
	*scope
	// leaders are the targets whose sessions and groups go with them, by pid.
	leaders map[int]*model.Node
	// inHeldGroup, in a stop, reports whether all in a group are known to descend from targets.
	inHeldGroup func(pgid int) bool

	met           map[*model.Node]bool
	targets, left []*model.Node
}

// gather decides on every process of a forest that the scope could reach.
func (s *scope) gather(f *model.Forest, inHeldGroup func(pgid int) bool) *gathering {
	g := &gathering{scope: s, leaders: map[int]*model.Node{}, inHeldGroup: inHeldGroup, met: make(map[*model.Node]bool, len(s.standings))}
	maps.DeleteFunc(s.standings, func(_ proctable.ID, was standing) bool { return was == unsure })
	var known []*model.Node
	for id := range s.standings {
		if n := f.Lookup(id); n != nil {
			known = append(known, n)
		}
	}
	slices.SortFunc(known, func(a, b *model.Node) int { return a.Compare(b.ID) })
	for _, n := range known {
		g.visit(n)
	}
	for _, a := range slices.Concat(f.Agents, f.Leftovers) {
		if s.covers(a) {
			for _, n := range a.Detached {
				g.visit(n)
			}
		}
	}
	if len(g.leaders)+len(s.threads)+len(s.guessedThreads) > 0 || inHeldGroup != nil {
		g.visitScattered(f)
	}
	g.noteLeftSessions()
	return g
}

// visit decides on a process, and then on all that hangs from it.
func (g *gathering) visit(n *model.Node) {
	if g.met[n] {
		return
	}
	standing, _ := g.decide(n)
	if standing == outside {
		return
	}
	g.met[n] = true
	g.record(n, standing)
	for child := range n.Branches() {
		g.visit(child)
	}
}

// visitScattered finds what no branch leads to: a thread's tools, and orphans in a target's session or group.
func (g *gathering) visitScattered(f *model.Forest) {
	var descend func(n *model.Node)
	descend = func(n *model.Node) {
		g.visit(n)
		for _, child := range n.Children {
			descend(child)
		}
	}
	for n := range f.All() {
		if n.Parent == nil {
			descend(n)
		}
	}
}

func (g *gathering) record(n *model.Node, standing standing) {
	g.standings[n.ID] = standing
	if standing != target {
		if !n.Zombie() {
			g.left = append(g.left, n)
		}
		return
	}
	if n.ID != g.inside {
		g.targets = append(g.targets, n)
	}
	if a := n.AsAgent(); a != nil {
		g.follow(a.Aliases(), wholeAgent)
		g.inBorrowedGroup[n.ID] = true // as a zombie it will not look like an agent
	}
	followsParent := n.Parent != nil && n.Parent.Agent == n.Agent && g.met[n.Parent]
	if n.Agent != nil && !followsParent {
		g.touched[n.Agent.ID] = true
	}
	leadsOwnGroup := n.PID == n.PGID && !g.inBorrowedGroup[n.ID]
	if leadsOwnGroup && !g.covers(n.Agent) { // an agent that is covered takes its orphans anyway
		g.leaders[n.PID] = n
	}
}

func (g *gathering) noteLeftSessions() {
	for _, n := range g.left {
		if standing := g.standings[n.ID]; standing == spared || standing == suspect {
			g.leftSessions[n.SID] = standing
		}
	}
	for i := 0; i < len(g.targets) && len(g.leftSessions) > 0; i++ {
		delete(g.leftSessions, g.targets[i].SID)
	}
}
