package model

import (
	"slices"

	"github.com/agtree/agtree/proctable"
)

// Evidence is why a process is taken for a member.
type Evidence uint8

// The kinds of evidence. A core or launcher of an agent that stands alone needs none.
const (
	EvidenceNone Evidence = iota
	EvidenceChild
	EvidenceSeen
	EvidenceGroup
	EvidenceMarker
	EvidenceSuspect
)

func (e Evidence) String() string {
	return [...]string{"", "child", "seen", "group", "marker", "suspect"}[e]
}

// claim is an agent's title to a process.
type claim struct {
	agent *Agent
	basis Evidence
	doubt doubt
}

// findMembers gives each process to at most one agent, strongest evidence first.
func (b *builder) findMembers() {
	for _, n := range b.order {
		b.assign(n)
	}
	for b.shield(); b.claimEnclaves(); {
		b.shield()
	}
	if b.claimByKind() {
		b.shield()
	}
	for _, a := range b.owners() {
		slices.SortFunc(a.Detached, byAge)
	}
	slices.SortFunc(b.forest.Leftovers, func(x, y *Agent) int { return byAge(x.Detached[0], y.Detached[0]) })
}

func (b *builder) owners() []*Agent {
	return slices.Concat(b.forest.Agents, b.forest.Leftovers, b.forest.Strays)
}

func (b *builder) assign(n *Node) {
	if n.link && !n.heads() {
		return
	}
	inherited, own := b.inherited(n), b.ownClaim(n)
	switch {
	case own.agent != nil && (inherited == nil || own.agent.startedAfter(inherited)):
		// Also an orphan that fell to a subreaper inside some outer agent.
		b.attach(n, own)
	case inherited != nil && n.Parent.keeps():
		b.attach(n, claim{inherited, EvidenceChild, own.doubt})
	case inherited != nil:
		n.join(inherited)
	case !n.link && n.class.spare != nil && !n.class.spare.OnlyDetached:
		n.Spared = n.class.spare
	}
}

// inherited returns the agent that a process belongs to through its parent.
func (b *builder) inherited(n *Node) *Agent {
	parent := n.Parent
	switch {
	case parent == nil || parent.Agent == nil:
		return nil
	case parent.link && parent != parent.Agent.Core && !parent.keeps():
		return nil // a launcher had this child before its exec, as from the shell's >(tee log)
	case parent.PID == b.Snapshot.Self && n.Before(b.Heir):
		return nil // likewise
	}
	return parent.Agent
}

// ownClaim returns the claim that a process carries with it, wherever it hangs.
func (b *builder) ownClaim(n *Node) claim {
	if n.PID == 1 || n.Kernel || n.Zombie() {
		return claim{}
	}
	var named claim
	if n.Markers != "" && (n.Parent == nil || n.Parent.Markers != n.Markers || n.Parent.Wrapper) {
		named = b.byMarker(n)
	}
	seen := b.bySighting(n)
	c := named
	if seen.agent != nil && (named.agent == nil || named.doubt != 0 || !named.agent.startedAfter(seen.agent)) {
		c = seen
		if seen.agent == named.agent {
			c.basis = EvidenceMarker
		}
	}
	if c.agent == nil || !c.agent.mayOwn(n) {
		return claim{}
	}
	if seen.agent == nil && c.doubt == 0 && n.Parent != nil && n.Parent.Spared != nil && n.Parent.Spared.TerminalHost {
		c.doubt = doubtHost // a terminal that was running already took a client's environment
	}
	return c
}

// mayOwn keeps the forest free of cycles, and running agents out of leftovers.
func (a *Agent) mayOwn(n *Node) bool {
	if a.Core == nil {
		return !n.link
	}
	if n.link && !a.Top().Before(n.ID) {
		return false
	}
	return !a.Core.descendsFrom(n)
}

func (a *Agent) startedAfter(other *Agent) bool {
	return a.Core != nil && a != other && (other.Core == nil || other.Top().Before(a.Top().ID))
}

// join makes a process a member through its parent.
func (n *Node) join(a *Agent) {
	n.basis = EvidenceChild
	if n.link {
		n.Agent.outer = a
	} else {
		n.Agent = a
	}
}

// attach makes a process the top of one of an agent's detached trees.
func (b *builder) attach(n *Node, c claim) {
	a := c.agent
	if a.Core == nil && len(a.Detached) == 0 {
		if a.Gone {
			b.forest.Leftovers = append(b.forest.Leftovers, a)
		} else {
			b.forest.Strays = append(b.forest.Strays, a)
		}
	}
	n.join(a)
	n.Detached, n.basis, n.doubt = true, c.basis, c.doubt
	a.Detached = append(a.Detached, n)
}

// adopt attaches a stranger, and with it the strangers below it.
func (b *builder) adopt(n *Node, c claim) {
	b.attach(n, c)
	n.bequeath()
}

func (n *Node) bequeath() {
	for _, child := range n.Children {
		if child.Agent == nil {
			child.join(n.Agent)
			child.bequeath()
		} else if child.heads() && child.Agent.outer == nil && n.Agent.Core != nil && n.Agent.mayOwn(child) {
			child.join(n.Agent)
		}
	}
}

// Place judges a process that appeared after the snapshot, without adding it
// to the forest; parent is for one whose parent was placed so too. The witness,
// if any, is the process through which it is a member. That may have gone
// since, so the caller must check.
func (f *Forest) Place(p *proctable.Process, parent *Node) (n, witness *Node) {
	b := f.builder
	n = &Node{Process: p, class: b.Catalog.index.classify(p)}
	if parent == nil {
		parent = f.Node(p.PPID)
	}
	if parent != nil && parent.Start <= p.Start {
		n.Parent = parent
	}
	c := claim{agent: b.inherited(n), basis: EvidenceChild}
	switch {
	case c.agent != nil:
		witness, n.Detached = n.Parent, n.Parent.keeps()
	case n.class.kind != nil:
		return n, nil // a new agent, perhaps the user's own
	default:
		n.Detached = true
		if c = b.ownClaim(n); c.agent == nil {
			c, witness = b.byEnclave(n)
		}
	}
	if n.Agent, n.basis, n.doubt = c.agent, c.basis, c.doubt; n.Agent == nil {
		n.spare(nil)
		return n, nil
	}
	above := n.Parent
	if n.Detached {
		above = nil
	}
	n.spare(above)
	b.suspect(n, above)
	return n, witness
}
