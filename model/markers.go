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

func (b *builder) markings(n *Node) []marking {
	key := environment{n.Markers, n.Namespace}
	found, known := b.marked[key]
	if !known {
		found = b.readMarkings(n)
		b.marked[key] = found
	}
	return found
}

func (b *builder) readMarkings(n *Node) (found []marking) {
	value := func(markers []string) string {
		for _, marker := range markers {
			name, want, exact := strings.Cut(marker, "=")
			v := n.Markers.Get(name)
			foreign := func(outside proctable.Vars) bool { return outside.Get(name) == v }
			if v != "" && (!exact || v == want) && !slices.ContainsFunc(b.outside, foreign) {
				return v
			}
		}
		return ""
	}
	for _, k := range b.Catalog.Kinds {
		m := marking{kind: k, session: value(k.SessionMarkers), kindOnly: value(k.KindMarkers) != ""}
		// A pid means something else in another namespace.
		if pid, err := strconv.ParseInt(value(k.PIDMarkers), 10, 32); err == nil && pid > 0 && n.Namespace == b.Snapshot.Namespace {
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
func (b *builder) byMarker(n *Node) (c claim) {
	markings := b.markings(n)
	for _, m := range markings {
		if next := b.running(n, m); next.agent != nil && (c.agent == nil || next.agent.startedAfter(c.agent)) {
			c = next
		}
	}
	if c.agent != nil || n.Namespace != b.Snapshot.Namespace {
		return c
	}
	if slices.ContainsFunc(markings, func(m marking) bool { return b.mightRun(n, m) }) {
		return claim{}
	}
	for _, m := range markings {
		if m.pid != 0 || m.session != "" {
			c = claim{agent: b.departed(n, m), basis: EvidenceMarker}
			if m.pid == 0 && b.Snapshot.Restricted != "" && c.agent.ID.Start == 0 {
				c.doubt = doubtHidden
			}
			break
		}
	}
	return c
}

// couldHaveStarted reports whether a process has the agent's user and namespace, and is not older.
func (a *Agent) couldHaveStarted(n *Node) bool {
	core := a.Core
	return n.UID == core.UID && (n.Namespace == core.Namespace || core.Namespace == 0) && n.Start >= a.Top().Start && n.Agent != a
}

func (b *builder) running(n *Node, m marking) (c claim) {
	var byPID *Agent
	if holder := b.forest.Node(m.pid); holder != nil && holder.link && holder.Start <= n.Start && holder.Agent.couldHaveStarted(n) {
		byPID = holder.Agent
	}
	for _, a := range b.forest.Agents {
		if m.session == "" || !a.couldHaveStarted(n) || !b.hasSession(a, m.session) {
			continue
		}
		if a == byPID {
			return claim{agent: a, basis: EvidenceMarker}
		}
		if c.agent != nil { // one session, resumed twice
			c.doubt = doubtKind
		}
		c.agent, c.basis = a, EvidenceMarker
	}
	if byPID != nil && (c.agent == nil || byPID.startedAfter(c.agent)) {
		return claim{agent: byPID, basis: EvidenceMarker}
	}
	return c
}

func (b *builder) hasSession(a *Agent, session string) bool {
	return slices.Contains(a.sessions, session) || slices.Contains(b.Memory.Origins[a.ID].Sessions, session)
}

// mightRun reports whether the agent that a marking speaks of could still be running.
func (b *builder) mightRun(n *Node, m marking) bool {
	elders := b.elders(n, m.kind)
	if m.pid == 0 && m.session == "" {
		return len(elders) > 0
	}
	if _, remembered := b.rememberedOrigin(n, m); remembered {
		return false
	}
	if m.pid != 0 {
		holder := b.forest.Node(m.pid)
		return holder != nil && !holder.Zombie() && holder.Start <= n.Start || holder == nil && b.hidden(m.pid)
	}
	// A daemon outlives its threads, and an agent whose sessions are unknown could have any.
	return slices.ContainsFunc(elders, func(a *Agent) bool { return a.Shared || !a.works })
}

func (b *builder) hidden(pid int) bool {
	return b.Snapshot.Restricted != "" && b.forest.Node(pid) == nil && (b.Exists == nil || b.Exists(pid))
}

// elders returns the running agents of a kind that could have started a process.
func (b *builder) elders(n *Node, kind *Kind) (agents []*Agent) {
	for _, a := range b.forest.Agents {
		if a.spec == kind && a.Daemon == nil && a.couldHaveStarted(n) && a.mayOwn(n) {
			agents = append(agents, a)
		}
	}
	return agents
}

// departed returns the gone agent that a marking names, seen or not.
func (b *builder) departed(n *Node, m marking) *Agent {
	if id, remembered := b.rememberedOrigin(n, m); remembered {
		return b.goneAgent(id)
	}
	var aliases []string
	if m.session != "" {
		aliases = append(aliases, fmt.Sprintf("%s/%d/session/%s", m.kind.Name, n.UID, m.session))
	}
	if m.pid != 0 {
		aliases = append(aliases, fmt.Sprintf("%s/%d/pid/%d", m.kind.Name, n.UID, m.pid))
	}
	a := &Agent{Kind: m.kind.Name, Gone: true, spec: m.kind}
	if i := slices.IndexFunc(aliases, func(alias string) bool { return b.gone[alias] != nil }); i >= 0 {
		a = b.gone[aliases[i]]
	}
	for _, alias := range aliases {
		if b.gone[alias] == nil {
			b.gone[alias], a.names = a, append(a.names, alias)
		}
	}
	a.ID.PID = max(a.ID.PID, m.pid)
	return a
}

// claimByKind makes suspects of the orphans whose environment names only a kind of agent.
func (b *builder) claimByKind() (claimed bool) {
	for _, n := range b.order {
		if n.Agent != nil || n.Markers == "" || !n.orphaned() {
			continue
		}
		if a := b.likelyOwner(n); a != nil {
			b.adopt(n, claim{a, EvidenceSuspect, doubtKind})
			claimed = true
		}
	}
	return claimed
}

// orphaned guesses whether a process has lost the parent that started it.
// Nothing shows a subreaper from outside, but it is seldom in the same session.
func (n *Node) orphaned() bool {
	parent := n.Parent
	return n.PID != 1 && !n.Zombie() && (parent == nil || parent.PID == 1 || parent.SID != n.SID && parent.Markers != n.Markers)
}

func (b *builder) likelyOwner(n *Node) *Agent {
	var elders []*Agent
	markings := b.markings(n)
	for _, m := range markings {
		if holder := b.forest.Node(m.pid); holder != nil && !holder.Zombie() && holder.Start <= n.Start || m.pid != 0 && b.hidden(m.pid) {
			return nil // it names a living process that is not known for an agent
		}
		for _, a := range b.elders(n, m.kind) {
			if m.pid == 0 && !slices.Contains(elders, a) {
				elders = append(elders, a)
			}
		}
	}
	if len(elders) == 1 {
		return elders[0]
	}
	if len(markings) == 0 || n.Namespace != b.Snapshot.Namespace {
		return nil
	}
	kind, groups := markings[0].kind, b.gone
	if len(elders) > 1 {
		kind, groups = elders[0].spec, b.strays
	}
	alias := fmt.Sprintf("%s/%d", kind.Name, n.UID)
	if groups[alias] == nil {
		groups[alias] = &Agent{Kind: kind.Name, Gone: len(elders) == 0, spec: kind}
	}
	return groups[alias]
}
