package model

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// Clients has, for each process that listens on a socket, who is connected to it.
type Clients map[proctable.ID][]proctable.Client

// UsersOf names those who are connected to a process from outside its agent's tree.
// An agent's own sockets are for its consoles and editors, and are no sign of that.
func (f *Forest) UsersOf(n *Node, clients Clients) (users []string) {
	if n.link {
		return nil
	}
	for _, c := range clients[n.ID] {
		user := cmp.Or(c.Address, "a process that cannot be seen")
		if client := f.Lookup(c.ID); client != nil {
			if client.PID == f.Self || client.sharesTree(n) {
				continue
			}
			user = client.Label()
		}
		if !slices.Contains(users, user) {
			users = append(users, user)
		}
	}
	slices.Sort(users)
	return users
}

// sharesTree is false for a spared program or a suspect, such as the user's browser that an agent opened.
func (n *Node) sharesTree(server *Node) bool {
	if n.descendsFrom(server) {
		return true
	}
	if n.Agent == nil || server.Agent == nil {
		return n.Agent == server.Agent && server.Parent == n
	}
	shielded := !n.link && (n.Spared != nil && n.Spared != server.Spared || n.Suspect() && !server.Suspect())
	return n.Agent.outermost() == server.Agent.outermost() && !shielded
}

func (a *Agent) outermost() *Agent {
	for a.Parent != nil {
		a = a.Parent
	}
	return a
}
