package model

import "github.com/agtree/agtree/proctable"

// Focus returns what the refresh after this forest must be exact about, for a display of agents. It takes over the lists of an earlier one.
func (f *Forest) Focus(earlier proctable.Focus) proctable.Focus {
	bystanders, followers := earlier.Bystanders[:0], earlier.Followers[:0]
	for n := range f.All() {
		if n.isBystander() {
			bystanders = append(bystanders, n.PID)
		} else if n.isFollower() {
			followers = append(followers, n.PID)
		}
	}
	return proctable.Focus{Bystanders: bystanders, Followers: followers, NeedsWhole: f.judge.catalog.NeedsWhole, IsMember: func(id proctable.ID) bool {
		n := f.Lookup(id)
		return n != nil && n.Agent != nil && !n.Wrapper
	}}
}

// NeedsWhole is that of a proctable.Focus: an agent, and what makes or monitors a container, are judged by more than their place in a tree.
func (c *Catalog) NeedsWhole(p *proctable.Process) bool {
	return c.MayBeAgent(p) || ClientCommand(p) != nil || MonitoredContainer(p) != ""
}

// isBystander is for a stranger that carries no sign of any agent, and on which no other process's place depends.
func (n *Node) isBystander() bool {
	return n.Agent == nil && len(n.Children) == 0 && !n.isSigned() && n.class.kind == nil
}

// isFollower is for a childless member that is one through its parent, and vouches for no group that its parent does not.
func (n *Node) isFollower() bool {
	return n.Agent != nil && !n.link && !n.Detached && len(n.Children) == 0 && n.groups() == n.Parent.groups()
}
