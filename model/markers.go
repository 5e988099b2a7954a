package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// byMarker finds the agent that a process's environment names. Markers pile up
// as agents start agents, so the youngest that is running wins.
func (r *markerRules) byMarker(n *Node) (c claim) {
	markings := r.markingsOf(n)
	for _, m := range markings {
		next := r.runningAgent(n, m)
		if next.agent != nil && (c.agent == nil || next.agent.startedAfter(c.agent)) {
			c = next
		}
	}
	if c.agent != nil || r.isInOtherNamespace(n) || r.hasChangedUser(n) {
		return c
	}
	if slices.ContainsFunc(markings, func(m marking) bool { return r.mightRun(n, m) }) {
		return claim{}
	}
	at := slices.IndexFunc(markings, marking.namesOne)
	if at < 0 {
		return c
	}
	c = claim{agent: r.departed(n, markings[at]), evidence: EvidenceMarker}
	wasNeverSeen := c.agent.ID.Start == 0
	if markings[at].pid == 0 && wasNeverSeen && r.snapshot.Restricted != "" {
		c.suspicion = suspectHiddenAgent
	}
	return c
}

// namedAcrossUsers returns the running agents of other users that a process's markers name, as they do after su.
func (r *markerRules) namedAcrossUsers(n *Node) (named []*Agent) {
	for _, m := range r.markingsOf(n) {
		named = append(named, r.bySession[m.session]...)
		if holder := r.node(m.pid); holder != nil && holder.isAgent && !slices.Contains(named, holder.Agent) {
			named = append(named, holder.Agent)
		}
	}
	return slices.DeleteFunc(named, func(a *Agent) bool { return a.Core.UID == n.UID || n.Before(a.Top().ID) })
}

// hasChangedUser reports whether a process's markers name an agent that is known to run as another user, so that it is no leftover.
func (r *markerRules) hasChangedUser(n *Node) bool {
	return slices.ContainsFunc(r.namedAcrossUsers(n), func(a *Agent) bool { return a.Core.Known && !a.Core.Zombie() })
}

// mayNameAnother reports whether a process's markers could mean any running agent but this one.
func (r *markerRules) mayNameAnother(n *Node, a *Agent) bool {
	for _, m := range r.markingsOf(n) {
		if m.pid != 0 && (a.Core == nil || m.pid != a.ID.PID) {
			return true
		}
		if slices.ContainsFunc(r.bySession[m.session], func(other *Agent) bool { return other != a }) {
			return true
		}
	}
	return false
}

// runningAgent finds the running agent that a marking names.
func (r *markerRules) runningAgent(n *Node, m marking) claim {
	var byPID, bySession *Agent
	holder := r.node(m.pid)
	isNamed := holder != nil && holder.isAgent && holder.Start <= n.Start
	if isNamed && holder.Agent.couldHaveStarted(n) {
		byPID = holder.Agent
	}
	resumedTwice := false
	for _, a := range r.bySession[m.session] {
		if a.couldHaveStarted(n) {
			if a == byPID {
				return claim{agent: a, evidence: EvidenceMarker}
			}
			bySession, resumedTwice = a, bySession != nil
		}
	}
	c := claim{agent: cmp.Or(bySession, byPID), evidence: EvidenceMarker}
	switch {
	case byPID != nil && r.markingOf(byPID.Core, m.kind).session == m.session:
		c.agent = byPID // the session is none, or one that the agent itself inherited
	case resumedTwice:
		c.suspicion = suspectKind
	case bySession != nil && m.pid != 0 && r.markingOf(bySession.Core, m.kind).pid != m.pid:
		c.suspicion = suspectDisagreement // an inner agent may pass the outer one's pid on, but this is not that
	case bySession == nil && byPID != nil:
		return r.checkSession(n, m, c)
	}
	return c
}

// checkSession is for a pid that names a running agent, beside a session that is known to be a gone one's.
func (r *markerRules) checkSession(n *Node, m marking, byPID claim) claim {
	id, remembered := r.rememberedOrigin(n, marking{kind: m.kind, session: m.session})
	switch {
	case remembered && (id.PID == m.pid || r.memory.Origins[id].TopPID == m.pid):
		return claim{} // both name the earlier holder of the pid
	case remembered && id.Start > byPID.agent.ID.Start: // an older one's session may just have been resumed
		byPID.suspicion = suspectDisagreement
	}
	return byPID
}

// mightRun reports whether the agent that a marking speaks of could still be running.
func (r *markerRules) mightRun(n *Node, m marking) bool {
	fitsAny := func(among []*Agent) bool {
		return slices.ContainsFunc(among, func(a *Agent) bool { return a.mayHaveMarked(n, m.kind) })
	}
	if !m.namesOne() {
		return fitsAny(r.byKind[m.kind])
	}
	if _, isRemembered := r.rememberedOrigin(n, m); isRemembered {
		return false
	}
	if m.pid != 0 {
		return r.mayStillHold(m.pid, n)
	}
	if fitsAny(r.shared) {
		return true
	}
	// An agent outlives its sessions, and may be at a path that the catalog lacks.
	return !r.readings.hasDeadStdin(n) && (fitsAny(r.byKind[m.kind]) || r.hasAgentLikeParent(n))
}

// hasAgentLikeParent is for a process whose parent is the one that marked it, or the other end of its stdio.
func (r *markerRules) hasAgentLikeParent(n *Node) bool {
	parent := n.Parent
	if parent == nil || parent.PID == 1 {
		return false
	}
	hasMarkedIt := parent.SID == n.SID && parent.Markers == "" && parent.HasPWD
	return hasMarkedIt || r.readings.talksTo(n, parent)
}

// mayHaveMarked reports whether this agent could have given a process the markers of a kind.
func (a *Agent) mayHaveMarked(n *Node, kind *catalog.Kind) bool {
	if a.spec != kind {
		return false
	}
	if a.Daemon != nil && len(kind.SessionMarkers) > 0 {
		return false // its daemon starts its tools
	}
	return a.couldHaveStarted(n) && a.mayOwn(n)
}

// departed returns the gone agent that a marking names, seen or not.
func (r *markerRules) departed(n *Node, m marking) *Agent {
	if id, remembered := r.rememberedOrigin(n, m); remembered {
		return r.goneAgent(id)
	}
	var aliases []string
	if m.session != "" {
		aliases = append(aliases, fmt.Sprintf("%s/%d/session/%s", m.kind.Name, n.UID, m.session))
	}
	if m.pid != 0 {
		aliases = append(aliases, fmt.Sprintf("%s/%d/pid/%d", m.kind.Name, n.UID, m.pid))
	}
	a := &Agent{Kind: m.kind.Name, Gone: true, spec: m.kind}
	if i := slices.IndexFunc(aliases, func(alias string) bool { return r.gone[alias] != nil }); i >= 0 {
		a = r.gone[aliases[i]]
	}
	if m.pid != 0 && a.ID.PID != 0 && a.ID.PID != m.pid { // a session that was resumed, and so names neither agent alone
		if !a.sealed {
			a.aliases = slices.DeleteFunc(a.aliases, func(alias string) bool { return alias == aliases[0] })
		}
		a = cmp.Or(r.gone[aliases[1]], &Agent{Kind: m.kind.Name, Gone: true, spec: m.kind})
	}
	if a.sealed {
		return a
	}
	for _, alias := range aliases {
		if r.gone[alias] == nil {
			r.gone[alias], a.aliases = a, append(a.aliases, alias)
		}
	}
	a.ID.PID = max(a.ID.PID, m.pid)
	return a
}

// rememberedOrigin finds the latest gone agent that a marking names.
func (r *markerRules) rememberedOrigin(n *Node, m marking) (latest proctable.ID, found bool) {
	for _, id := range slices.Concat(r.originsBy(originKey{session: m.session}), r.originsBy(originKey{pid: m.pid})) {
		if id.Start > n.Start || !latest.Before(id) {
			continue
		}
		if r.namesOrigin(n, m, id) && r.hasExited(id) {
			latest, found = id, true
		}
	}
	return latest, found
}

// namesOrigin reports whether a process's marking names a remembered agent, by its session or by its pid.
func (r *markerRules) namesOrigin(n *Node, m marking, id proctable.ID) bool {
	o := r.memory.Origins[id]
	if m.session != "" && slices.Contains(o.Sessions, m.session) {
		return true
	}
	if m.pid == 0 || o.Kind != m.kind.Name {
		return false
	}
	if m.pid != id.PID && m.pid != o.TopPID {
		return false
	}
	holder := r.node(m.pid)
	mayNameNewHolder := holder != nil && holder.Start > id.Start && holder.Start <= n.Start
	return !mayNameNewHolder
}
