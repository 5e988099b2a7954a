package model

import (
	"slices"
	"time"
)

// guestDelay is how long after its host a child must start, to be a job that somebody asked for and no part of its start-up.
const guestDelay = time.Second

// hostsGuest is for a shared daemon that the catalog does not know. A detached
// tree is judged whole, since its daemon may sit below a wrapper.
func (r *shieldRules) hostsGuest(n *Node) bool {
	if n.isAgent || len(n.Children) == 0 {
		return false
	}
	if n.inDetachedTree && !n.Detached {
		return false // its top has been judged
	}
	mayBeDaemon := n.Detached && !r.wasStranded(n)
	return r.hasGuestBelow(n, n.Agent, mayBeDaemon)
}

func (r *shieldRules) hasGuestBelow(host *Node, a *Agent, mayBeDaemon bool) bool {
	for _, child := range host.Children {
		if r.isGuestOf(a, child, host, mayBeDaemon) {
			return true
		}
		mayWrapDaemon := mayBeDaemon && !child.isAgent && child.class.Spare == nil
		if mayWrapDaemon && r.hasGuestBelow(child, a, true) {
			return true
		}
	}
	return false
}

func (r *shieldRules) isGuest(n, host *Node) bool {
	hasLeftRunningAgent := host.inDetachedTree && host.Agent.Core != nil
	return r.isGuestOf(host.Agent, n, host, hasLeftRunningAgent || host.suspicion == suspectHost)
}

// isGuestOf reports whether a marked member's child looks like somebody else's job.
func (r *shieldRules) isGuestOf(a *Agent, n, host *Node, mayBeDaemon bool) bool {
	switch {
	case host.Markers == "" || n.Started-host.Started <= guestDelay:
		return false
	case n.Zombie() || n.class.AsTool:
		return false
	case a.IsContained():
		return false // the user has asked that nothing outlive the command
	case n.Markers != host.Markers && r.isMarkedByAnother(n, host, a):
		return true
	case !mayBeDaemon || n.PID != n.SID:
		return false
	case n.isAgent:
		return true
	}
	return !r.isMute(n) && !r.sharesMarker(n, host)
}

// isMarkedByAnother leaves out an agent that the host started itself.
func (r *shieldRules) isMarkedByAnother(n, host *Node, a *Agent) bool {
	other := r.byMarker(n).agent
	if other == nil || other == a || other == r.byMarker(host).agent {
		return false
	}
	return other.Core == nil || !other.Core.descendsFrom(host)
}

func (r *shieldRules) sharesMarker(n, host *Node) bool {
	return slices.ContainsFunc(r.markingsOf(host), func(m marking) bool { return r.markingOf(n, m.kind).kind != nil })
}
