package model

import (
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

func (j *judge) markingsOf(n *Node) []marking {
	key := environment{n.Markers, n.Namespace}
	found, known := j.markings[key]
	if !known {
		found = j.readMarkings(n)
		j.markings[key] = found
	}
	return found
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
	for _, k := range j.catalog.Kinds {
		m := marking{kind: k, session: value(k.SessionMarkers), kindOnly: value(k.KindMarkers) != ""}
		// A pid means something else in another namespace.
		if pid, err := strconv.ParseInt(value(k.PIDMarkers), 10, 32); err == nil && pid > 0 && n.Namespace == j.snapshot.Namespace {
			m.pid = int(pid)
		}
		if m != (marking{kind: k}) {
			found = append(found, m)
		}
	}
	return found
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

func (j *judge) running(n *Node, m marking) (c claim) {
	var byPID *Agent
	if holder := j.node(m.pid); holder != nil && holder.link && holder.Start <= n.Start && holder.Agent.couldHaveStarted(n) {
		byPID = holder.Agent
	}
	for _, a := range j.agents {
		if m.session == "" || !a.couldHaveStarted(n) || !j.hasSession(a, m.session) {
			continue
		}
		if a == byPID {
			return claim{agent: a, evidence: EvidenceMarker}
		}
		if c.agent != nil { // one session, resumed twice
			c.suspicion = suspectKind
		}
		c.agent, c.evidence = a, EvidenceMarker
	}
	if byPID != nil && (c.agent == nil || byPID.startedAfter(c.agent)) {
		return claim{agent: byPID, evidence: EvidenceMarker}
	}
	return c
}

func (j *judge) hasSession(a *Agent, session string) bool {
	return slices.Contains(a.sessions, session) || slices.Contains(j.memory.Origins[a.ID].Sessions, session)
}

// mightRun reports whether the agent that a marking speaks of could still be running.
func (j *judge) mightRun(n *Node, m marking) bool {
	elders := j.elders(n, m.kind)
	if m.pid == 0 && m.session == "" {
		return len(elders) > 0
	}
	if _, remembered := j.rememberedOrigin(n, m); remembered {
		return false
	}
	if m.pid != 0 {
		return j.mayStillHold(m.pid, n)
	}
	// A daemon outlives its threads, and an agent whose sessions are unknown could have any.
	return slices.ContainsFunc(elders, func(a *Agent) bool { return a.Shared || !a.hasOwnSession })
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

// elders returns the running agents of a kind that could have started a process.
func (j *judge) elders(n *Node, kind *Kind) (agents []*Agent) {
	for _, a := range j.agents {
		if a.spec == kind && a.Daemon == nil && a.couldHaveStarted(n) && a.mayOwn(n) {
			agents = append(agents, a)
		}
	}
	return agents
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

// byKind makes a suspect of an orphan whose environment names only a kind of agent.
func (j *judge) byKind(n *Node) claim {
	if n.Markers == "" || !n.orphaned() {
		return claim{}
	}
	if a := j.likelyOwner(n); a != nil {
		return claim{agent: a, evidence: EvidenceSuspect, detached: true, suspicion: suspectKind}
	}
	return claim{}
}

// orphaned guesses whether a process has lost the parent that started it.
// Nothing shows a subreaper from outside, but it is seldom in the same session.
func (n *Node) orphaned() bool {
	parent := n.Parent
	return n.PID != 1 && !n.Zombie() && (parent == nil || parent.PID == 1 || parent.SID != n.SID && parent.Markers != n.Markers)
}

func (j *judge) likelyOwner(n *Node) *Agent {
	var elders []*Agent
	markings := j.markingsOf(n)
	for _, m := range markings {
		if m.pid != 0 && j.mayStillHold(m.pid, n) {
			return nil // it names a living process that is not known for an agent
		}
		for _, a := range j.elders(n, m.kind) {
			if m.pid == 0 && !slices.Contains(elders, a) {
				elders = append(elders, a)
			}
		}
	}
	if len(elders) == 1 {
		return elders[0]
	}
	if len(markings) == 0 || n.Namespace != j.snapshot.Namespace {
		return nil
	}
	kind, groups := markings[0].kind, j.gone
	if len(elders) > 1 {
		kind, groups = elders[0].spec, j.strays
	}
	alias := fmt.Sprintf("%s/%d/gone=%t", kind.Name, n.UID, len(elders) == 0)
	if groups[alias] == nil {
		groups[alias] = &Agent{Kind: kind.Name, Gone: len(elders) == 0, spec: kind, aliases: []string{alias}}
	}
	return groups[alias]
}
