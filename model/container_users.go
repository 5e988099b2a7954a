package model

import "slices"

// ClientsOf returns the running clients that are attached to a container, or run a command in it.
func (f *Forest) ClientsOf(c *Container) (clients []*Node) {
	for _, k := range f.clients {
		if f.ExecTarget(k.node) == c || slices.Contains(f.AttachedTo(k.node), c) {
			clients = append(clients, k.node)
		}
	}
	return clients
}

// JoinersOf returns the running containers that have joined one, and so end or lose their network with it.
func (f *Forest) JoinersOf(c *Container) (joiners []*Container) {
	for _, other := range f.containers {
		if !other.Started.IsZero() && slices.ContainsFunc(other.Joins, c.isCalled) {
			joiners = append(joiners, other)
		}
	}
	return joiners
}
