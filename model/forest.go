// Package model says what a snapshot means: which processes are agents, which
// are their members and on what evidence, each agent's verdict, and what was
// left behind.
//
// Its one rule: it is pure. Facts go in and a forest comes out. It reads nothing, calls
// nothing that reads, and sends no signal.
package model

import (
	"iter"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// Forest is one snapshot, understood. Nothing changes it once it is built, so it is safe to share.
type Forest struct {
	*proctable.Snapshot
	// Agents are the running agents, nested ones too, oldest first.
	Agents []*Agent
	// Leftovers are the agents that are gone but still have members.
	Leftovers []*Agent
	// Strays hold, by kind, the suspects that could belong to several agents.
	Strays []*Agent
	// Doubts are what the snapshot could not show.
	Doubts []Doubt
	// Containers are those of all agents, oldest first. Notes say which engines could not be asked.
	Containers []*Container
	Notes      []string
	// Scopes are the cgroups of the agents that have been limited, gone ones too.
	Scopes []Scope

	engines Engines
	// containers has strangers' too, and those that have yet to start.
	containers []*Container
	clients    []*client
	nodes      []Node
	// pids are those of nodes, for a search that touches little memory.
	pids  []int32
	judge *judge
}

// Node returns the node for a pid, or nil.
func (f *Forest) Node(pid int) *Node {
	_, n := f.find(pid)
	return n
}

func (f *Forest) find(pid int) (int, *Node) {
	i, found := slices.BinarySearch(f.pids, int32(pid))
	if found && pid == int(f.pids[i]) {
		return i, &f.nodes[i]
	}
	return i, nil
}

// Lookup returns the node for an identity, or nil.
func (f *Forest) Lookup(id proctable.ID) *Node {
	if n := f.Node(id.PID); n != nil && n.ID == id {
		return n
	}
	return nil
}

// All yields every node, in pid order.
func (f *Forest) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := range f.nodes {
			if !yield(&f.nodes[i]) {
				return
			}
		}
	}
}

// Standing returns the agents that nest in no other, then the leftovers and the
// strays. Each member of any agent is under exactly one of them.
func (f *Forest) Standing() []*Agent {
	alone := slices.DeleteFunc(slices.Clone(f.Agents), func(a *Agent) bool { return a.Parent != nil })
	return slices.Concat(alone, f.Leftovers, f.Strays)
}

// Strangers returns the tops of the trees that belong to no agent, without kernel threads.
func (f *Forest) Strangers() (tops []*Node) {
	for n := range f.All() {
		if n.isStranger() && (n.Parent == nil || !n.Parent.isStranger()) {
			tops = append(tops, n)
		}
	}
	return tops
}

// Named is Standing for just the agents that these identities name, or named before they exited.
func (f *Forest) Named(ids []proctable.ID) []*Agent {
	named := func(a *Agent) bool {
		return slices.ContainsFunc(ids, func(id proctable.ID) bool {
			n := f.Lookup(id)
			return a.ID == id || (n != nil && n.AsAgent() == a)
		})
	}
	return slices.DeleteFunc(slices.Concat(f.Agents, f.Leftovers), func(a *Agent) bool {
		for outer := a.Parent; outer != nil; outer = outer.Parent {
			if named(outer) {
				return true
			}
		}
		return !named(a)
	})
}
