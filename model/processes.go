package model

import (
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// processTable is what has been read: the processes that have been met, and the answers about them.
type processTable struct {
	snapshot *proctable.Snapshot
	catalog  *catalog.Catalog
	readings *Readings
	forest   *Forest
	// newcomers have been met since the forest was built, by pid.
	newcomers map[int]*Node
	// deadKeeper is Facts.DeadKeeper.
	deadKeeper proctable.ID
}

// node returns the latest holder of a pid that has been met, or nil.
func (t *processTable) node(pid int) *Node {
	if n := t.newcomers[pid]; n != nil {
		return n
	}
	return t.forest.Node(pid)
}

func (t *processTable) lookup(id proctable.ID) *Node {
	if n := t.node(id.PID); n != nil && n.ID == id {
		return n
	}
	return nil
}

// mayBeHidden reports whether a pid may be in use by a process that this user cannot see.
func (t *processTable) mayBeHidden(pid int) bool {
	if t.snapshot.Restricted == "" || t.node(pid) != nil {
		return false
	}
	return !ask[bool](t.readings, IsFree{pid})
}

// hasExited reports whether an identity is provably gone.
func (t *processTable) hasExited(id proctable.ID) bool {
	if n := t.lookup(id); n != nil {
		return n.Zombie()
	}
	return !t.mayBeHidden(id.PID)
}

// mayStillHold reports whether the process that had a pid when n started could be running yet.
func (t *processTable) mayStillHold(pid int, n *Node) bool {
	if holder := t.node(pid); holder != nil {
		return !holder.Zombie() && holder.Start <= n.Start
	}
	return t.mayBeHidden(pid)
}

func (t *processTable) isInOtherNamespace(n *Node) bool { return n.Namespace != t.snapshot.Namespace }

// isMute reports whether a process's environment is silent on who started it:
// overwritten, cleared, unreadable, or from another PID namespace.
func (t *processTable) isMute(n *Node) bool { return !n.HasPWD || t.isInOtherNamespace(n) }
