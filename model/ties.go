package model

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// Ties has the pipes and connections of some processes, with who is at the other end of each.
type Ties map[proctable.ID][]proctable.Tie

// Peer is the other side of a tie.
type Peer struct {
	// Node is nil for a peer that is on another machine, or cannot be read.
	Node *Node
	// Channel is the one by which the process that was asked about reaches this peer.
	Channel proctable.Channel
}

// Label names a peer for a person.
func (p Peer) Label() string {
	switch {
	case p.Node != nil:
		return p.Node.Label()
	case p.Channel.Kind == proctable.Accepted && p.Channel.Port == 0:
		return unseenPeer // its address is the server's own
	}
	return cmp.Or(p.Channel.Address, unseenPeer)
}

const unseenPeer = "a process that cannot be seen"

// IsClient reports whether the peer would break without the process: it has connected to it, or writes to it.
func (p Peer) IsClient() bool {
	return p.Channel.Kind == proctable.Accepted || p.Channel.Kind == proctable.PipeIn
}

// ClientKinds are the channels at whose other end a peer IsClient.
var ClientKinds = []proctable.ChannelKind{proctable.Accepted, proctable.PipeIn}

// AllKinds find all of a process's ties, and its listeners.
var AllKinds = []proctable.ChannelKind{
	proctable.Accepted, proctable.PipeIn, proctable.Dialled, proctable.PipeOut, proctable.SocketPair,
	proctable.LockWait, proctable.Listener,
}

// PeersOf returns those to whom a process is tied. An agent's own channels are
// for its consoles, editors and tools, and tie it to nobody.
func (f *Forest) PeersOf(n *Node, ties Ties) (peers []Peer) {
	if n.isAgent {
		return nil
	}
	for _, tie := range ties[n.ID] {
		if tie.Kind == proctable.Listener || tie.IsAmbient() {
			continue
		}
		if len(tie.Peers) == 0 {
			peers = append(peers, Peer{Channel: tie.Channel})
		}
		for _, id := range tie.Peers {
			other := f.Lookup(id)
			if other == nil || f.isTie(n, other, tie.Channel) {
				peers = append(peers, Peer{other, tie.Channel})
			}
		}
	}
	return peers
}

// isTie is false for a channel to this agtree, or to those who started a process and expect it to end.
func (f *Forest) isTie(n, other *Node, c proctable.Channel) bool {
	if other == n || other.PID == f.Self {
		return false
	}
	if c.Kind == proctable.Accepted && other.Agent != n.Agent {
		return true // also an editor above the agent, which forwards a port for its user
	}
	if c.IsInherited() && other.isAgent && other.Agent == n.Agent {
		return false // a process that has detached still has the pipes that its agent gave it
	}
	return !n.descendsFrom(other)
}

// UsersOf names those who are connected to a process from outside its agent's tree.
func (f *Forest) UsersOf(n *Node, ties Ties) (users []string) {
	for _, peer := range f.PeersOf(n, ties) {
		if peer.Channel.Kind == proctable.Accepted && (peer.Node == nil || !peer.Node.sharesTree(n)) {
			users = append(users, peer.Label())
		}
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// sharesTree is false for a spared program or a suspect, such as the user's browser that an agent opened.
func (n *Node) sharesTree(server *Node) bool {
	if n.descendsFrom(server) {
		return true
	}
	if n.Agent == nil || server.Agent == nil || n.Agent.Outermost() != server.Agent.Outermost() {
		return false
	}
	if n.isAgent {
		return true
	}
	if n.Spared != nil && n.Spared != server.Spared {
		return false
	}
	return !n.Suspect() || server.Suspect()
}
