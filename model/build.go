package model

import (
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// Facts is all that a forest is built from. Only Snapshot and Catalog are required.
type Facts struct {
	Snapshot *proctable.Snapshot
	Catalog  *Catalog
	Memory   *Memory
	// Previous saves matching the catalog again against processes that have not exec'd.
	Previous *Forest
	// Roots are processes to treat as agents, whatever they are.
	Roots []proctable.ID
	// Since, if set, is the turn start of every agent.
	Since *time.Duration
	// Marks are the turn starts that the operator set, by core.
	Marks map[proctable.ID]time.Duration
	// Heir is a keeper that has died: the asker holds its children now.
	Heir proctable.ID
	// Status returns what an agent's files and hooks say.
	Status func(*Kind, *proctable.Process) Status
	// Exists reports whether a pid that a restricted snapshot lacks is in use.
	Exists func(pid int) bool
}

type builder struct {
	Facts
	forest *Forest
	// order has every node, parents first.
	order []*Node
	// gone and strays find the core-less agents made so far by alias.
	gone, strays map[string]*Agent
	// anchors has, for each session and group that a member created, a member in it.
	anchors map[enclave]*Node
	// outside are the markers that came into this PID namespace from another.
	outside []proctable.Vars
	marked  map[environment][]marking
}

// Build makes sense of a snapshot.
func Build(facts Facts) *Forest {
	if facts.Memory == nil {
		facts.Memory = &Memory{}
	}
	b := &builder{Facts: facts, gone: map[string]*Agent{}, strays: map[string]*Agent{}, marked: map[environment][]marking{}}
	b.forest = &Forest{Snapshot: facts.Snapshot, builder: b}
	b.makeNodes()
	b.linkParents()
	b.findAgents()
	b.findMembers()
	b.judge()
	b.Previous, b.order = nil, nil // or each forest would keep all earlier ones alive
	return b.forest
}

func (b *builder) makeNodes() {
	var old []Node
	if b.Previous != nil {
		old = b.Previous.nodes
	}
	b.forest.nodes = make([]Node, len(b.Snapshot.Processes))
	for i := range b.forest.nodes {
		n := &b.forest.nodes[i]
		n.Process = &b.Snapshot.Processes[i]
		for len(old) > 0 && old[0].PID < n.PID {
			old = old[1:]
		}
		if len(old) > 0 && old[0].Details == n.Details && old[0].Name == n.Name && old[0].Forked == n.Forked {
			n.class = old[0].class
		} else {
			n.class = b.Catalog.index.classify(n.Process)
		}
	}
}

func (b *builder) linkParents() {
	f := b.forest
	var parent *Node
	for n := range f.All() {
		if parent == nil || parent.PID != n.PPID {
			parent = f.Node(n.PPID)
		}
		// A child is never older than its parent: that pid has a new holder.
		if parent != nil && parent != n && parent.Start <= n.Start {
			n.Parent = parent
			parent.childCount++
		}
	}
	// One array holds every list of children.
	spare := make([]*Node, len(f.nodes))
	for n := range f.All() {
		if parent := n.Parent; parent != nil {
			if parent.Children == nil {
				parent.Children, spare = spare[:0:parent.childCount], spare[parent.childCount:]
			}
			parent.Children = append(parent.Children, n)
		}
	}
	b.order = make([]*Node, 0, len(f.nodes))
	for n := range f.All() {
		if n.Parent == nil {
			b.addRoot(n)
		}
	}
	for n := range f.All() {
		if !n.linked { // in or below a cycle of parents, which ends here
			n.Parent.Children = slices.DeleteFunc(n.Parent.Children, func(c *Node) bool { return c == n })
			n.Parent = nil
			b.addRoot(n)
		}
	}
	for n := f.Node(f.Self); n != nil; n = n.Parent {
		n.Asker = true
	}
}

func (b *builder) addRoot(n *Node) {
	if n.PPID == 0 && n.Markers != "" {
		b.outside = append(b.outside, n.Markers)
	}
	b.addOrder(n)
}

func (b *builder) addOrder(n *Node) {
	n.linked = true
	b.order = append(b.order, n)
	if len(n.Children) > 1 && !slices.IsSortedFunc(n.Children, byAge) {
		slices.SortFunc(n.Children, byAge)
	}
	for _, c := range n.Children {
		b.addOrder(c)
	}
}

func byAge(a, b *Node) int { return a.Compare(b.ID) }

func (n *Node) descendsFrom(ancestor *Node) bool {
	for n != nil && n != ancestor {
		n = n.Parent
	}
	return n != nil
}
