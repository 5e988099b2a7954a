package model

import (
	"cmp"
	"maps"

	"github.com/agtree/agtree/proctable"
)

// judge decides whose each process is, by weighing the kinds of evidence against each other.
// It holds all that one decision may lean on, so that a snapshot and a newcomer in mid-stop meet the same rules.
type judge struct {
	*registry
	markers      *markerRules
	tags         *tagRules
	groups       *groupRules
	resemblances *resemblanceRules
	shields      *shieldRules
}

func newJudge(f *Forest, facts Facts) *judge {
	t := processTable{
		snapshot: facts.Snapshot, catalog: facts.Catalog, forest: f,
		readings: cmp.Or(facts.Readings, &Readings{}), deadKeeper: facts.DeadKeeper,
	}
	r := newRegistry(t, cmp.Or(facts.Memory, &Memory{}))
	markers := newMarkerRules(r, f.markersFromOutside())
	return &judge{
		registry:     r,
		markers:      markers,
		tags:         newTagRules(markers, facts.Scopes),
		groups:       &groupRules{registry: r, anchors: map[group]*Node{}},
		resemblances: newResemblanceRules(r),
		shields:      newShieldRules(markers, facts.Devices),
	}
}

// clone returns a judge that can meet more processes, and leave this one as it is.
func (j *judge) clone() *judge {
	r := j.registry.clone()
	markers := newMarkerRules(r, j.markers.outside)
	shields := *j.shields
	shields.markerRules, shields.terminals = markers, maps.Clone(shields.terminals)
	return &judge{
		registry:     r,
		markers:      markers,
		tags:         &tagRules{markerRules: markers, scopes: j.tags.scopes, carriers: maps.Clone(j.tags.carriers)},
		groups:       &groupRules{registry: r, anchors: j.groups.anchors},
		resemblances: newResemblanceRules(r),
		shields:      &shields,
	}
}

// seal leaves a judge with nothing that its forest's maker goes on changing.
// It keeps the sightings of newborns, which a stop judges again.
func (j *judge) seal() {
	sightings := map[proctable.ID]Sighting{}
	for n := range j.forest.All() {
		if !n.Newborn {
			continue
		}
		if s, wasSeen := j.memory.Members[n.ID]; wasSeen {
			sightings[n.ID] = s
		}
	}
	j.memory = &Memory{Members: sightings, Origins: maps.Clone(j.memory.Origins)}
	j.readings = nil
	for _, a := range j.gone {
		a.sealed = true
	}
}

// claim is an agent's title to a process.
type claim struct {
	agent    *Agent
	evidence Evidence
	// detached means that the title does not come through the parent.
	detached  bool
	suspicion suspicion
	// anchor is the member whose session or group the title rests on.
	anchor *Node
}

func (c claim) isProvenByMarker() bool { return c.evidence == EvidenceMarker && c.suspicion == 0 }

// place is the one judgement: it decides whose a process is, and whether
// anything shields it. Its parent must have been placed. It changes only n and,
// if n is an agent, where that nests.
func (j *judge) place(n *Node) claim {
	if n.isAgent && !n.isTop() {
		return claim{}
	}
	c := j.bestClaim(n)
	if n.isAgent && c.agent != nil && !c.agent.mayOwn(n) {
		c = claim{}
	}
	n.Detached = c.detached
	n.Evidence, n.suspicion = c.evidence, c.suspicion
	if n.isAgent {
		n.Agent.outer = c.agent
		j.shields.shield(n)
		n.Agent.nest()
		return c
	}
	n.Agent, n.Thread = c.agent, ""
	j.shields.shield(n)
	if n.Agent != nil {
		n.apart = j.isApart(n)
		n.Thread = n.Agent.threadOf(n)
	}
	return c
}

// bestClaim tries each kind of evidence, strongest first.
func (j *judge) bestClaim(n *Node) claim {
	var own claim
	inherited := j.inherited(n)
	if j.mayHaveOwnClaim(n, inherited) {
		own = j.ownClaim(n)
	}
	switch {
	case own.agent != nil && (inherited == nil || own.agent.startedAfter(inherited)):
		// Also an orphan that fell to a subreaper inside some outer agent.
		return j.preferCheckable(n, own)
	case inherited != nil && n.Parent.holdsOrphans():
		return claim{agent: inherited, evidence: EvidenceChild, detached: true, suspicion: own.suspicion}
	case inherited != nil && n.PPID == 1:
		return j.byAdoption(n, own)
	case inherited != nil:
		return claim{agent: inherited, evidence: EvidenceChild}
	case n.isAgent:
		return claim{}
	}
	if c := j.groups.byGroup(n); c.agent != nil {
		return c
	}
	if c := j.markers.byKindMarker(n); c.agent != nil {
		return c
	}
	return j.resemblances.byResemblance(n)
}

// byAdoption judges a child of an agent that is pid 1, to which every orphan of its namespace falls.
func (j *judge) byAdoption(n *Node, own claim) claim {
	a := n.Parent.Agent
	child := func(why suspicion) claim { return claim{agent: a, evidence: EvidenceChild, suspicion: why} }
	switch {
	case a.Kind == kindRoot || n.Zombie():
		return child(0)
	case own.agent == a:
		return child(own.suspicion)
	case j.comesFromParent(n):
		return child(0)
	}
	if grouped := j.groups.byGroup(n); grouped.agent == a {
		return child(grouped.suspicion)
	}
	return child(suspectAdopted)
}

// comesFromParent reports whether something shows that an agent started a child, and has not merely adopted it.
func (j *judge) comesFromParent(n *Node) bool {
	core, kind := n.Parent, n.Parent.Agent.spec
	if core.SID == core.PID && n.SID == core.SID {
		return true // only a descendant can be in its session
	}
	if m := j.markers.markingOf(n, kind); m.kind != nil && m != j.markers.markingOf(core, kind) {
		return true
	}
	return n.OnPipe() && j.readings.talksTo(n, core)
}

// inherited returns the agent that a process belongs to through its parent.
func (j *judge) inherited(n *Node) *Agent {
	parent := n.Parent
	switch {
	case parent == nil || parent.Agent == nil:
		return nil
	case parent.isLauncher() && !parent.holdsOrphans():
		return nil // a launcher had this child before its exec, as from the shell's >(tee log)
	case parent.PID == j.snapshot.Self && n.Before(j.deadKeeper):
		return nil // likewise
	}
	return parent.Agent
}

// mayHaveOwnClaim is false for most processes: they carry nothing that their parent does not, and were never seen elsewhere.
func (j *judge) mayHaveOwnClaim(n *Node, inherited *Agent) bool {
	s, wasSeen := j.memory.Members[n.ID]
	switch {
	case len(j.tags.scopes) > 0:
		return true // any process may be in one
	case inherited == nil || n.Parent.Wrapper:
		return wasSeen || n.isSigned()
	case n.PPID == 1:
		return true // its parent may only have adopted it
	case wasSeen && s.Agent != inherited.ID:
		return true
	case n.hasTag() && n.Tag != n.Parent.Tag && n.Tag != inherited.ID:
		return true
	}
	return n.hasOwnMarkers() && j.markers.mayNameAnother(n, inherited)
}

// ownClaim returns the claim that a process carries with it, wherever it hangs.
func (j *judge) ownClaim(n *Node) claim {
	if n.PID == 1 || n.Kernel || n.Zombie() {
		return claim{}
	}
	var signed claim
	if n.hasOwnMarkers() {
		signed = j.markers.byMarker(n)
	}
	signed = j.tags.withScope(n, j.tags.withTag(n, signed))
	seen := j.bySighting(n)
	if j.memory.Members[n.ID].LackedMarkers && signed.isProvenByMarker() && signed.agent == seen.agent {
		seen = claim{} // a fork of the agent gets its markers only when it execs
	}
	c := signed.orSeen(seen)
	if c.agent == nil || !c.agent.mayOwn(n) {
		return claim{}
	}
	if seen.agent == nil && c.suspicion == 0 && j.shields.mayBeInRunningTerminal(n, c.agent) {
		c.suspicion = suspectTerminal
	}
	c.detached = true
	return c
}

// orSeen weighs what a process's signs claim against where it was seen.
func (c claim) orSeen(seen claim) claim {
	if seen.agent == nil {
		return c
	}
	if c.agent != nil && c.suspicion == 0 && c.agent.startedAfter(seen.agent) {
		return c // of an inner agent, which the sighting did not know
	}
	isDoubtfulLineage := c.suspicion != 0 && (c.evidence == EvidenceTag || c.evidence == EvidenceCgroup)
	if c.agent == seen.agent && !isDoubtfulLineage {
		seen.evidence = c.evidence // which a person can check
	}
	return seen
}

// preferCheckable gives a remembered member, or one with a doubtful tag, the evidence of its group, if that holds too.
func (j *judge) preferCheckable(n *Node, c claim) claim {
	if c.evidence != EvidenceSeen && !c.suspicion.yieldsToGroup() {
		return c
	}
	now := j.groups.byGroup(n)
	switch {
	case now.agent != c.agent || now.suspicion != 0 || now.anchor.descendsFrom(n):
	case c.evidence == EvidenceSeen:
		c.evidence = EvidenceGroup
	default:
		return now
	}
	return c
}

// isApart reports whether a member is known to be outside the session that its agent was started in.
func (j *judge) isApart(n *Node) bool {
	if a := n.Agent; a.Core != nil {
		return n.SID != a.Core.SID && n.SID != a.Top().SID
	}
	if j.memory.Members[n.ID].Apart {
		return true
	}
	above := n.memberAbove()
	return above != nil && (above.apart || above.SID != n.SID)
}

// nest puts an agent inside the one that started it, unless something shields it.
func (a *Agent) nest() {
	top := a.Top()
	a.Parent = a.outer
	below := EvidenceChild
	if a.standsAlone() {
		a.Parent, below = nil, EvidenceNone
		if !top.Suspect() {
			top.Evidence = EvidenceNone
		}
	}
	for n := a.Core; n != top; n = n.Parent {
		n.Evidence = below
	}
}

func (a *Agent) standsAlone() bool {
	if a.outer == nil || a.Shared || a.Top().Suspect() {
		return true
	}
	above := a.Top().memberAbove()
	return above != nil && above.Spared != nil
}

// placeAll places every process, parents first. Anchors and shields are
// themselves members, so it goes round again while either has news.
func (j *judge) placeAll(order []*Node) {
	for {
		for _, n := range order {
			j.place(n)
		}
		if j.findShields(order) {
			clear(j.groups.anchors) // some of them may now be suspects
		} else if !j.groups.findAnchors(order) {
			return
		}
	}
}

// findShields reports whether a terminal, a daemon or another shared program has turned up that could shield more.
func (j *judge) findShields(order []*Node) (hasNews bool) {
	for _, n := range order {
		if n.Agent == nil && n.suspicion == 0 && n.Spared == nil {
			continue
		}
		isHolder := j.shields.noteHolder(n, order)
		isCarrier := j.tags.noteCarrier(n)
		isShield := j.shields.note(n)
		hasNews = hasNews || isHolder || isCarrier || isShield
	}
	return hasNews
}
