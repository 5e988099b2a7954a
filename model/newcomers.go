package model

import (
	"maps"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// Newcomers judges the processes that appeared after a forest, by the rules
// that built it. It remembers each, so that a child is judged below its parent,
// whether that was a member or not. It is for one goroutine, and never changes the forest.
type Newcomers struct {
	judge
	placed map[int]*Node
}

// Newcomers returns a judge that has met no newcomer yet.
func (f *Forest) Newcomers() *Newcomers {
	w := &Newcomers{judge: *f.judge, placed: map[int]*Node{}}
	w.agents, w.roll = slices.Clip(w.agents), w.roll.clone()
	w.gone, w.strays, w.terminals = maps.Clone(w.gone), maps.Clone(w.strays), maps.Clone(w.terminals)
	w.carriers, w.streams = maps.Clone(w.carriers), maps.Clone(w.streams)
	w.contested = map[*Node][]*Agent{}
	w.node = func(pid int) *Node {
		if n := w.placed[pid]; n != nil {
			return n
		}
		return f.Node(pid)
	}
	return w
}

// Node returns the latest holder of a pid that has been met, or nil.
func (w *Newcomers) Node(pid int) *Node { return w.node(pid) }

// Place judges a process. The anchor, if any, is the member whose session or
// group made it one. That and the parent may have gone since they were met,
// so the caller must check both.
func (w *Newcomers) Place(p *proctable.Process) (n, anchor *Node) {
	n = &Node{Process: p, Memory: p.RSS, Estimated: true, class: w.catalog.index.classify(p)}
	if parent := w.node(p.PPID); parent != nil && parent.Start <= p.Start {
		n.Parent = parent
	}
	if n.isAgent() {
		newAgent(n, n.class.kind)
	}
	return n, w.place(n).anchor
}

// Remember makes a placed process a parent, and an agent, for those that follow.
func (w *Newcomers) Remember(n *Node) {
	w.placed[n.PID] = n
	w.noteTagCarrier(n)
	if w.noteTerminal(n); n.link {
		w.enrol(n.Agent)
	}
}

// seal leaves a judge with nothing that its forest's maker goes on changing.
func (j *judge) seal() {
	j.memory, j.markings = &Memory{Origins: maps.Clone(j.memory.Origins)}, markings{}
	for _, a := range j.gone {
		a.sealed = true
	}
}
