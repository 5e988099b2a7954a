package model

import (
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/view"
)

// makeNodes makes a node of each process, and matches it against the catalog unless that has been done for its like.
func (f *Forest) makeNodes(c *catalog.Catalog, previous *Forest) {
	var old []Node
	if previous != nil {
		old = previous.nodes
	}
	f.nodes = make([]Node, len(f.Processes))
	f.pids = make([]int32, len(f.Processes))
	for i := range f.nodes {
		n := &f.nodes[i]
		n.Process = &f.Processes[i]
		n.Newborn = f.BornDuring(n.Process)
		n.Memory = n.RSS
		f.pids[i] = int32(n.PID)
		for len(old) > 0 && old[0].PID < n.PID {
			old = old[1:]
		}
		switch {
		case len(old) > 0 && n.isClassedLike(&old[0]):
			n.class = old[0].class
		case i > 0 && n.isClassedLike(&f.nodes[i-1]):
			n.class = f.nodes[i-1].class
		default:
			n.class = c.Classify(n.Process)
		}
	}
}

// linkNodes makes the kernel's tree, and returns every node, parents first.
func (f *Forest) linkNodes() (order []*Node) {
	f.linkParents()
	order = make([]*Node, 0, len(f.nodes))
	for n := range f.All() {
		if n.Parent == nil {
			order = appendTree(order, n)
		}
	}
	if len(order) < len(f.nodes) {
		order = f.breakCycles(order)
	}
	f.markAsker()
	return order
}

func (f *Forest) linkParents() {
	var parent *Node
	var parentAt int
	counts := make([]int32, len(f.nodes))
	for n := range f.All() {
		if parent == nil || parent.PID != n.PPID {
			parentAt, parent = f.find(n.PPID)
		}
		// A child is never older than its parent: that pid has a new holder.
		if parent != nil && parent != n && parent.Start <= n.Start {
			n.Parent = parent
			counts[parentAt]++
		}
	}
	// One array holds every list of children.
	room := make([]*Node, len(f.nodes))
	for i, count := range counts {
		if count > 0 {
			f.nodes[i].Children, room = room[:0:count], room[count:]
		}
	}
	for n := range f.All() {
		if n.Parent != nil {
			n.Parent.Children = append(n.Parent.Children, n)
		}
	}
}

// appendTree also puts each node's children in order of age.
func appendTree(order []*Node, n *Node) []*Node {
	order = append(order, n)
	if len(n.Children) > 1 && !slices.IsSortedFunc(n.Children, byAge) {
		slices.SortFunc(n.Children, byAge)
	}
	for _, child := range n.Children {
		order = appendTree(order, child)
	}
	return order
}

// breakCycles makes a root of each process that no root leads to, as when pids changed hands during a scan.
func (f *Forest) breakCycles(order []*Node) []*Node {
	reached := map[*Node]bool{}
	for n := range f.All() {
		for _, ordered := range order[len(reached):] {
			reached[ordered] = true
		}
		if !reached[n] {
			n.Parent.Children = slices.DeleteFunc(n.Parent.Children, func(c *Node) bool { return c == n })
			n.Parent = nil
			order = appendTree(order, n)
		}
	}
	return order
}

func (f *Forest) markAsker() {
	self := f.Node(f.Self)
	if self == nil {
		return
	}
	for n := self; n != nil; n = n.Parent {
		n.Asker = true
	}
	for _, child := range self.Children {
		child.Asker = cmdline.Program(child.Argv) == view.GuardProgram
	}
}

func (n *Node) isClassedLike(other *Node) bool {
	return other.Details == n.Details && other.Name == n.Name && other.Forked == n.Forked && other.Kernel == n.Kernel
}

func byAge(a, b *Node) int { return a.Compare(b.ID) }

func (n *Node) descendsFrom(ancestor *Node) bool {
	for n != nil && n != ancestor && n.Start >= ancestor.Start {
		n = n.Parent
	}
	return n != nil && n == ancestor
}

// gatherDetached lists each detached tree under its agent, and each core-less agent that has any.
func (f *Forest) gatherDetached(order []*Node) {
	var owners []*Agent
	for _, n := range order {
		if a := n.owner(); n.Detached {
			if len(a.Detached) == 0 {
				owners = append(owners, a)
			}
			a.Detached = append(a.Detached, n)
		}
	}
	for _, a := range owners {
		slices.SortFunc(a.Detached, byAge)
		if a.Gone {
			f.Leftovers = append(f.Leftovers, a)
		} else if a.Core == nil {
			f.Strays = append(f.Strays, a)
		}
	}
	slices.SortFunc(f.Leftovers, func(x, y *Agent) int { return byAge(x.Detached[0], y.Detached[0]) })
}
