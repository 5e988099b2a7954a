package model

import "github.com/agtree/agtree/proctable"

// Place judges one process that appeared after the snapshot; parent is for one
// whose parent was placed so too. The witness, if any, is the process through
// which it is a member.
//
// Deprecated: use [Forest.Newcomers], which remembers what it has placed.
func (f *Forest) Place(p *proctable.Process, parent *Node) (n, witness *Node) {
	newcomers := f.Newcomers()
	if parent != nil {
		newcomers.placed[p.PPID] = parent
	}
	if n, witness = newcomers.Place(p); n.Evidence == EvidenceChild || n.owner() != nil && !n.Detached {
		witness = n.Parent
	}
	return n, witness
}

// Names returns the agent of which this process is the core or a launcher, or nil.
//
// Deprecated: use [Node.AsAgent].
func (n *Node) Names() *Agent { return n.AsAgent() }
