package actions

import (
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// scope is what a stop covers, in terms that outlast one forest. It only grows:
// a member stays a target after the head that made it one has died.
type scope struct {
	// held are the targets so far, and left what was spared or suspect when met.
	held, left map[proctable.ID]bool
	// aliases and threads name the agents and threads whose members all go.
	aliases, threads map[string]bool
	// guests were started in a session and group that are not theirs to give, even
	// if they lead them: agents with their launchers, and strangers that the user named.
	guests map[proctable.ID]bool
	// offered are taken in the first forest, unless they are spared or suspects.
	offered []*model.Node
	// inside is this process, when all below it is to go.
	inside       proctable.ID
	withSuspects bool
	begun        bool
}

func newScope(withSuspects bool) *scope {
	return &scope{
		held: map[proctable.ID]bool{}, left: map[proctable.ID]bool{}, guests: map[proctable.ID]bool{},
		aliases: map[string]bool{}, threads: map[string]bool{}, withSuspects: withSuspects,
	}
}

func (s *scope) name(n *model.Node) {
	s.held[n.ID] = true
	if n.Agent == nil {
		s.guests[n.ID] = true
	}
}

func (s *scope) follow(a *model.Agent) {
	for _, alias := range a.Aliases() {
		s.aliases[alias] = true
	}
}

func (s *scope) covers(a *model.Agent) bool {
	return slices.ContainsFunc(a.Aliases(), func(alias string) bool { return s.aliases[alias] })
}

// shields says why a process that hangs from a target is not one: Spared,
// Suspect, or "" if it is. What the user picked on purpose shields nothing of
// its own sort below it.
func (s *scope) shields(n *model.Node) Fate {
	above := n.Parent
	if n.Detached || above == nil {
		above = &model.Node{}
	}
	switch {
	case s.held[n.ID]:
		return ""
	case n.Separate() && (n.Agent.Shared || !s.begun && above.Agent != nil && above.Agent.Gone):
		return Spared // a running agent is never a leftover
	case n.Spared != nil && n.Spared != above.Spared:
		return Spared
	case n.Suspect() && !above.Suspect() && !s.withSuspects:
		return Suspect
	case s.left[n.ID]:
		return Spared
	}
	return ""
}

// gathering is a scope applied to one forest.
type gathering struct {
	*scope
	taken                     map[*model.Node]bool
	targets, spared, suspects []*model.Node
	shielded                  []*model.Node
}

func (s *scope) gather(f *model.Forest) *gathering {
	g := &gathering{scope: s, taken: make(map[*model.Node]bool, len(s.held))}
	var seeds []*model.Node
	for id := range s.held {
		if n := f.Lookup(id); n != nil {
			seeds = append(seeds, n)
		}
	}
	if self := f.Lookup(s.inside); self != nil {
		seeds = append(seeds, self)
	}
	slices.SortFunc(seeds, func(a, b *model.Node) int { return a.Compare(b.ID) })
	for _, n := range seeds {
		g.take(n)
	}
	for _, n := range s.offered {
		g.consider(n)
	}
	for _, a := range f.Leftovers {
		if s.begun && s.covers(a) {
			for _, n := range a.Detached {
				g.consider(n)
			}
		}
	}
	g.takeScattered(f)
	g.listShielded()
	s.offered, s.begun = nil, true
	return g
}

func (g *gathering) take(n *model.Node) {
	if g.taken[n] {
		return
	}
	g.taken[n] = true
	if n.ID != g.inside {
		g.held[n.ID] = true
		g.targets = append(g.targets, n)
	}
	if a := n.Names(); a != nil {
		g.follow(a)
		g.guests[n.ID] = true // as a zombie it will not look like an agent
	}
	for child := range n.Branches() {
		g.consider(child)
	}
}

func (g *gathering) consider(n *model.Node) {
	switch {
	case g.begun && n.Asker: // at first it is taken, so that the guards refuse the plan
	case g.shields(n) == "":
		g.take(n)
	default:
		g.shielded = append(g.shielded, n)
	}
}

// takeScattered finds what belongs to a part of an agent, or to a tree outside
// any: a thread's tools, and orphans in a session or group that a target leads.
func (g *gathering) takeScattered(f *model.Forest) {
	leads := map[int]*model.Node{}
	for _, n := range g.targets {
		if n.PID == n.PGID && !g.guests[n.ID] && (n.Agent == nil || !g.covers(n.Agent)) {
			leads[n.PID] = n
		}
	}
	if len(leads)+len(g.threads) == 0 {
		return
	}
	for n := range f.All() {
		leader := leads[n.SID]
		if leader == nil {
			leader = leads[n.PGID]
		}
		switch {
		case g.taken[n]:
		case g.threads[n.Thread] && (n.Detached || n.Parent.Thread != n.Thread):
			g.consider(n)
		case leader == nil || n.Agent != leader.Agent:
		case n.Detached || n.Agent == nil && (n.Parent == nil || n.Parent.SID != n.SID):
			g.consider(n)
		}
	}
}

func (g *gathering) listShielded() {
	for _, top := range g.shielded {
		fate := g.shields(top)
		for n := range top.Tree() {
			if g.taken[n] || n.Zombie() {
				continue
			}
			g.taken[n], g.left[n.ID] = true, true
			if fate == Suspect && n.Spared == nil {
				g.suspects = append(g.suspects, n)
			} else {
				g.spared = append(g.spared, n)
			}
		}
	}
}
