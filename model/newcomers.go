package model

import "github.com/agtree/agtree/proctable"

// Newcomers judges the processes that appeared after a forest, by the rules
// that built it. It remembers each, so that a child is judged below its parent,
// whether that was a member or not. It is for one goroutine, and never changes the forest.
type Newcomers struct{ judge *judge }

// Newcomers returns a judge that has met no newcomer yet.
func (f *Forest) Newcomers() *Newcomers {
	j := f.judge.clone()
	j.newcomers = map[int]*Node{}
	return &Newcomers{j}
}

// Node returns the latest holder of a pid that has been met, or nil.
func (w *Newcomers) Node(pid int) *Node { return w.judge.node(pid) }

// Place judges a process, and asks its readings as Build does. The anchor, if any, is the member whose
// session or group made it one. That and the parent may have gone since they were met, so the caller must check both.
func (w *Newcomers) Place(p *proctable.Process, readings *Readings) (n, anchor *Node) {
	j := w.judge
	j.readings = readings
	clear(j.resemblances.streams) // which rest on earlier readings
	n = &Node{Process: p, Memory: p.RSS, Estimated: true, class: j.catalog.Classify(p)}
	if parent := j.node(p.PPID); parent != nil && parent.Start <= p.Start {
		n.Parent = parent
	}
	if n.looksLikeCore() {
		newAgent(n, n.class.Kind)
	}
	return n, j.place(n).anchor
}

// Remember makes a placed process a parent, and an agent, for those that follow.
func (w *Newcomers) Remember(n *Node) {
	j := w.judge
	j.newcomers[n.PID] = n
	j.tags.noteCarrier(n)
	j.shields.noteTerminal(n)
	if n.isAgent {
		j.add(n.Agent)
	}
}
