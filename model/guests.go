package model

import (
	"slices"
	"time"
)

// guestDelay is how long after its host a child must start, to be a job that somebody asked for and no part of its start-up.
const guestDelay = time.Second

// hostsGuest is for a shared daemon that the catalog does not know. A detached
// tree is judged whole, since its daemon may sit below a wrapper.
func (j *judge) hostsGuest(n *Node) bool {
	return !n.link && len(n.Children) > 0 && (!n.inDetachedTree || n.Detached) && j.findsGuest(n, n.Agent, n.Detached && !j.wasStranded(n))
}

func (j *judge) findsGuest(host *Node, a *Agent, detached bool) bool {
	for _, child := range host.Children {
		if j.isGuestOf(a, child, host, detached) || detached && !child.link && child.class.spare == nil && j.findsGuest(child, a, true) {
			return true
		}
	}
	return false
}

func (j *judge) isGuest(n, host *Node, detached bool) bool {
	return j.isGuestOf(host.Agent, n, host, detached && host.Agent.Core != nil || host.suspicion == suspectHost)
}

// isGuestOf reports whether a marked member's child looks like somebody else's job. Under
// `agtree run` none does: there the user has asked that nothing outlive the command.
func (j *judge) isGuestOf(a *Agent, n, host *Node, detached bool) bool {
	switch {
	case host.Markers == "" || n.Started-host.Started <= guestDelay || n.Zombie() || n.class.asTool || a.IsContained():
		return false
	case n.Markers != host.Markers && j.isMarkedByAnother(n, host, a):
		return true
	case !detached || n.PID != n.SID:
		return false
	}
	return n.link || !j.isMute(n) && !j.sharesMarker(n, host)
}

// isMarkedByAnother leaves out an agent that the host started itself.
func (j *judge) isMarkedByAnother(n, host *Node, a *Agent) bool {
	other := j.byMarker(n).agent
	return other != nil && other != a && other != j.byMarker(host).agent && (other.Core == nil || !other.Core.descendsFrom(host))
}

func (j *judge) sharesMarker(n, host *Node) bool {
	return slices.ContainsFunc(j.markingsOf(host), func(m marking) bool { return j.markingOf(n, m.kind).kind != nil })
}

// isMute reports whether a process's environment is silent on who started it:
// overwritten, cleared, unreadable, or from another PID namespace.
func (j *judge) isMute(n *Node) bool {
	return !n.HasPWD || n.Namespace != j.snapshot.Namespace
}

// wasStranded is for a member that was still in its agent's tree when that was last seen.
func (j *judge) wasStranded(n *Node) bool { return n.Agent.Gone && j.memory.Members[n.ID].Attached }

// IsContained reports whether it, or an agent that it nests in, runs under `agtree run`.
func (a *Agent) IsContained() bool {
	for ; a != nil; a = a.Parent {
		if a.Keeper != nil {
			return true
		}
	}
	return false
}
