package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/proctable"
)

// marking is what one process's environment says of one kind of agent.
type marking struct {
	kind    *Kind
	pid     int
	session string
	// kindOnly is a marker that names no agent in particular.
	kindOnly bool
}

// environment is all that markings depend on. Siblings mostly share one.
type environment struct {
	markers   proctable.Vars
	namespace uint64
}

// markings is what has been made of each environment so far.
type markings struct {
	known map[environment][]marking
	// latest is the one that was last asked about, and found what it says.
	latest environment
	found  []marking
}

func (j *judge) markingsOf(n *Node) []marking {
	m, key := &j.markings, environment{n.Markers, n.Namespace}
	switch {
	case n.Markers == "":
		return nil
	case key == m.latest:
		return m.found
	case m.known == nil:
		m.known = map[environment][]marking{}
	}
	found, known := m.known[key]
	if !known {
		found = j.readMarkings(n)
		m.known[key] = found
	}
	m.latest, m.found = key, found
	return found
}

func (j *judge) markingOf(n *Node, kind *Kind) marking {
	for _, m := range j.markingsOf(n) {
		if m.kind == kind {
			return m
		}
	}
	return marking{}
}

func (j *judge) readMarkings(n *Node) (found []marking) {
	value := func(markers []string) string {
		for _, marker := range markers {
			name, want, exact := strings.Cut(marker, "=")
			v := n.Markers.Get(name)
			foreign := func(outside proctable.Vars) bool { return outside.Get(name) == v }
			if v != "" && (!exact || v == want) && !slices.ContainsFunc(j.outside, foreign) {
				return v
			}
		}
		return ""
	}
	for _, k := range j.catalog.kindsSetting(n.Markers) {
		m := marking{kind: k, session: value(k.SessionMarkers), kindOnly: value(k.KindMarkers) != ""}
		// A pid means something else in another namespace.
		if pid, err := strconv.ParseInt(value(k.PIDMarkers), 10, 32); err == nil && pid > 0 && n.Namespace == j.snapshot.Namespace {
			m.pid = int(pid)
		}
		if m != (marking{kind: k}) {
			found = append(found, m)
		}
	}
	if len(found) < 2 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(found), func(m marking) bool { return slices.ContainsFunc(found, m.isBorrowedBy) })
}

// isBorrowedBy is for the marker of one kind that a fork of it still sets.
func (m marking) isBorrowedBy(fork marking) bool {
	return m.pid == 0 && m.session == "" && slices.ContainsFunc(m.kind.KindMarkers, func(marker string) bool { return slices.Contains(fork.kind.AlsoSets, marker) })
}

// byMarker finds the agent that a process's environment names. Markers pile up
// as agents start agents, so the youngest that is running wins.
func (j *judge) byMarker(n *Node) (c claim) {
	markings := j.markingsOf(n)
	for _, m := range markings {
		if next := j.running(n, m); next.agent != nil && (c.agent == nil || next.agent.startedAfter(c.agent)) {
			c = next
		}
	}
	if c.agent != nil || n.Namespace != j.snapshot.Namespace {
		return c
	}
	if slices.ContainsFunc(markings, func(m marking) bool { return j.mightRun(n, m) }) {
		return claim{}
	}
	for _, m := range markings {
		if m.pid != 0 || m.session != "" {
			c = claim{agent: j.departed(n, m), evidence: EvidenceMarker}
			if m.pid == 0 && j.snapshot.Restricted != "" && c.agent.ID.Start == 0 {
				c.suspicion = suspectHiddenAgent
			}
			break
		}
	}
	return c
}

// couldHaveStarted reports whether a process has the agent's user and namespace, and is not older.
func (a *Agent) couldHaveStarted(n *Node) bool {
	core := a.Core
	return n.UID == core.UID && (n.Namespace == core.Namespace || core.Namespace == 0) && n.Start >= a.Top().Start && n.AsAgent() != a
}

// running finds the running agent that a marking names.
func (j *judge) running(n *Node, m marking) claim {
	var byPID, bySession *Agent
	if holder := j.node(m.pid); holder != nil && holder.link && holder.Start <= n.Start && holder.Agent.couldHaveStarted(n) {
		byPID = holder.Agent
	}
	resumedTwice := false
	for _, a := range j.roll.bySession[m.session] {
		if a.couldHaveStarted(n) {
			if a == byPID {
				return claim{agent: a, evidence: EvidenceMarker}
			}
			bySession, resumedTwice = a, bySession != nil
		}
	}
	c := claim{agent: cmp.Or(bySession, byPID), evidence: EvidenceMarker}
	switch {
	case byPID != nil && j.markingOf(byPID.Core, m.kind).session == m.session:
		c.agent = byPID // the session is none, or one that the agent itself inherited
	case resumedTwice:
		c.suspicion = suspectKind
	case bySession != nil && m.pid != 0 && j.markingOf(bySession.Core, m.kind).pid != m.pid:
		c.suspicion = suspectDisagreement // an inner agent may pass the outer one's pid on, but this is not that
	case bySession == nil && byPID != nil:
		return j.checkSession(n, m, c)
	}
	return c
}

// checkSession is for a pid that names a running agent, beside a session that is known to be a gone one's.
func (j *judge) checkSession(n *Node, m marking, byPID claim) claim {
	id, remembered := j.rememberedOrigin(n, marking{kind: m.kind, session: m.session})
	switch {
	case remembered && (id.PID == m.pid || j.memory.Origins[id].TopPID == m.pid):
		return claim{} // both name the earlier holder of the pid
	case remembered && id.Start > byPID.agent.ID.Start: // an older one's session may just have been resumed
		byPID.suspicion = suspectDisagreement
	}
	return byPID
}

// mightRun reports whether the agent that a marking speaks of could still be running.
func (j *judge) mightRun(n *Node, m marking) bool {
	hasElder := func(among []*Agent) bool {
		return slices.ContainsFunc(among, func(a *Agent) bool { return a.isElder(n, m.kind) })
	}
	if m.pid == 0 && m.session == "" {
		return hasElder(j.roll.byKind[m.kind])
	}
	if _, remembered := j.rememberedOrigin(n, m); remembered {
		return false
	}
	if m.pid != 0 {
		return j.mayStillHold(m.pid, n)
	}
	// An agent outlives its sessions, and may be at a path that the catalog lacks.
	return !j.hasDeadStdin(n) && (hasElder(j.roll.byKind[m.kind]) || j.parentServes(n)) || hasElder(j.roll.shared)
}

// hasDeadStdin is for a server whose agent has provably let go of it.
func (j *judge) hasDeadStdin(n *Node) bool {
	return n.OnPipe() && j.hungUp != nil && j.hungUp(n.PID, 0)
}

// parentServes is for a process whose parent looks like its agent: the one that marked it, or the other end of its stdio.
func (j *judge) parentServes(n *Node) bool {
	return n.Parent != nil && n.PPID != 1 && (n.Parent.SID == n.SID && n.Parent.Markers == "" && n.Parent.HasPWD || j.talksTo != nil && j.talksTo(n.PID, n.PPID))
}

// mayStillHold reports whether the process that had a pid when n started could be running yet.
func (j *judge) mayStillHold(pid int, n *Node) bool {
	holder := j.node(pid)
	return holder != nil && !holder.Zombie() && holder.Start <= n.Start || j.hidden(pid)
}

// hidden reports whether a pid may be in use by a process that this user cannot see.
func (j *judge) hidden(pid int) bool {
	return j.snapshot.Restricted != "" && j.node(pid) == nil && (j.exists == nil || j.exists(pid))
}

// isElder reports whether this is an agent of a kind that could have started a process.
func (a *Agent) isElder(n *Node, kind *Kind) bool {
	return a.spec == kind && (a.Daemon == nil || len(kind.SessionMarkers) == 0) && a.couldHaveStarted(n) && a.mayOwn(n)
}

// departed returns the gone agent that a marking names, seen or not.
func (j *judge) departed(n *Node, m marking) *Agent {
	if id, remembered := j.rememberedOrigin(n, m); remembered {
		return j.goneAgent(id)
	}
	var aliases []string
	if m.session != "" {
		aliases = append(aliases, fmt.Sprintf("%s/%d/session/%s", m.kind.Name, n.UID, m.session))
	}
	if m.pid != 0 {
		aliases = append(aliases, fmt.Sprintf("%s/%d/pid/%d", m.kind.Name, n.UID, m.pid))
	}
	a := &Agent{Kind: m.kind.Name, Gone: true, spec: m.kind}
	if i := slices.IndexFunc(aliases, func(alias string) bool { return j.gone[alias] != nil }); i >= 0 {
		a = j.gone[aliases[i]]
	}
	if m.pid != 0 && a.ID.PID != 0 && a.ID.PID != m.pid { // a session that was resumed, and so names neither agent alone
		if !a.sealed {
			a.aliases = slices.DeleteFunc(a.aliases, func(alias string) bool { return alias == aliases[0] })
		}
		a = cmp.Or(j.gone[aliases[1]], &Agent{Kind: m.kind.Name, Gone: true, spec: m.kind})
	}
	if a.sealed {
		return a
	}
	for _, alias := range aliases {
		if j.gone[alias] == nil {
			j.gone[alias], a.aliases = a, append(a.aliases, alias)
		}
	}
	a.ID.PID = max(a.ID.PID, m.pid)
	return a
}
