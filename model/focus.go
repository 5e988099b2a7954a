package model

import "github.com/agtree/agtree/proctable"

// Focus returns what the refresh after this forest must be exact about, for a display of agents. Its bystanders are appended to room.
func (f *Forest) Focus(room []int) proctable.Focus {
	for n := range f.All() {
		if n.isBystander() {
			room = append(room, n.PID)
		}
	}
	catalog := f.judge.catalog
	return proctable.Focus{
		Bystanders: room,
		IsMember: func(id proctable.ID) bool {
			n := f.Lookup(id)
			return n != nil && n.Agent != nil && !n.Wrapper
		},
		NeedsWhole: func(p *proctable.Process) bool {
			return catalog.MayBeAgent(p) || creatorOf(&Node{Process: p}) != nil || MonitoredContainer(p) != ""
		},
	}
}

// isBystander is for a stranger that carries no sign of any agent, and on which no other process's place depends.
func (n *Node) isBystander() bool {
	return n.Agent == nil && len(n.Children) == 0 && !n.isSigned() && n.class.kind == nil
}
