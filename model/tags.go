package model

import (
	"cmp"

	"github.com/agtree/agtree/proctable"
)

// tagRules weighs what shows that a process descends from an agent, whatever it has become: its tag, or its cgroup.
type tagRules struct {
	*markerRules
	// scopes has, by pid, the agent whose cgroup a process is in.
	scopes map[int]proctable.ID
	// carriers has, for each tag, the oldest shared program or host that passes it on to other people's jobs.
	carriers map[proctable.ID]*Node
}

func newTagRules(markers *markerRules, scopes []Scope) *tagRules {
	r := &tagRules{markerRules: markers, scopes: map[int]proctable.ID{}, carriers: map[proctable.ID]*Node{}}
	for _, scope := range scopes {
		for _, pid := range scope.PIDs {
			r.scopes[pid] = scope.Agent
		}
	}
	return r
}

// lineage is a process's tag, or else the agent whose cgroup it is in.
func (r *tagRules) lineage(n *Node) proctable.ID { return cmp.Or(n.Tag, r.scopes[n.PID]) }

// withTag weighs a process's tag against what its markers say.
func (r *tagRules) withTag(n *Node, marked claim) claim {
	tagged := r.taggedAgent(n)
	switch {
	case tagged == nil:
		return marked
	case !marked.namesOneAgent():
		return r.claimBy(EvidenceTag, n, tagged)
	case marked.agent == tagged:
		return marked
	case r.isBetterThan(tagged, marked.agent):
		return r.claimBy(EvidenceTag, n, tagged)
	case r.hasPassedOn(marked.agent, tagged, n.Tag):
		return marked
	}
	marked.suspicion = suspectTagDisagreement
	return marked
}

func (c claim) namesOneAgent() bool { return c.agent != nil && c.suspicion != suspectKind }

func (r *tagRules) claimBy(evidence Evidence, n *Node, a *Agent) claim {
	return claim{agent: a, evidence: evidence, suspicion: r.suspectLineage(n, a)}
}

// isBetterThan reports whether a tag's agent is the marked one, only better known, or an agent inside that.
func (r *tagRules) isBetterThan(tagged, marked *Agent) bool {
	wasNeverSeen := marked.ID.Start == 0
	return (wasNeverSeen && marked.Kind == tagged.Kind) || r.nestsIn(tagged, marked)
}

// hasPassedOn reports whether an agent had inherited another's tag, so that its own members have it too.
func (r *tagRules) hasPassedOn(a, tagged *Agent, tag proctable.ID) bool {
	if a.Core != nil && a.Core.Tag == tag {
		return true
	}
	return r.nestsIn(a, tagged) || r.memory.Origins[a.ID].Inherited == tag
}

// withScope takes a cgroup for what a tag is, under the same shields.
func (r *tagRules) withScope(n *Node, signed claim) claim {
	id, isInScope := r.scopes[n.PID]
	if !isInScope || n.isAgent || n.Start < id.Start {
		return signed
	}
	if n.PPID != 1 && r.scopes[n.PPID] == id {
		return signed // its parent stands for it
	}
	a := r.knownAgent(id)
	if a == nil || a.Shared {
		return signed
	}
	hasOnlyItsTag := signed.agent == a && signed.evidence == EvidenceTag
	if signed.namesOneAgent() && !hasOnlyItsTag {
		return signed
	}
	return r.claimBy(EvidenceCgroup, n, a)
}

// taggedAgent returns the agent that a process's own tag names, or nil. A tag
// from another PID or time namespace names no agent that is known here.
func (r *tagRules) taggedAgent(n *Node) *Agent {
	if !n.hasTag() || n.Start < n.Tag.Start {
		return nil
	}
	if n.Parent != nil && n.Parent.Tag == n.Tag && n.PPID != 1 {
		return nil // its parent stands for it
	}
	a := r.agentWithTag(n.Tag)
	if a == nil || a.Shared || a.Kind == kindRoot {
		return nil
	}
	if a == n.AsAgent() || !a.mayOwn(n) {
		return nil
	}
	return a
}

func (r *tagRules) agentWithTag(tag proctable.ID) *Agent {
	if n := r.lookup(tag); n != nil && n.isAgent {
		return n.Agent
	}
	for _, id := range r.originsBy(originKey{tag: tag}) {
		if a := r.knownAgent(id); a != nil {
			return a
		}
	}
	return nil
}

// suspectLineage is for the cases in which ancestry, which is all that a tag shows, may not be purpose.
func (r *tagRules) suspectLineage(n *Node, a *Agent) suspicion {
	origin := r.memory.Origins[a.ID]
	user := origin.UID
	if a.Core != nil {
		user = a.Core.UID
	}
	carrier := r.carriers[r.lineage(n)]
	switch {
	case carrier != nil && carrier.Before(n.ID), origin.wasSharedAt(n.Started):
		return suspectTagShared
	case user >= 0 && n.UID != user, r.lacksMarkersOf(a, n):
		return suspectTagAlone
	}
	return 0
}

// lacksMarkersOf reports whether a process's environment is whole, and has none of the markers that an agent sets.
func (r *tagRules) lacksMarkersOf(a *Agent, n *Node) bool {
	kind := r.catalog.Kind(a.Kind)
	if kind == nil || !kind.SetsMarkers() {
		return false
	}
	return !r.isMute(n) && r.markingOf(n, kind).kind == nil
}

// noteCarrier reports whether a process is now the oldest that passes its tag on to other people's jobs.
func (r *tagRules) noteCarrier(n *Node) (isNews bool) {
	if n.suspicion != suspectHost && !n.isInSharedProgram() {
		return false
	}
	lineage := r.lineage(n)
	if lineage == (proctable.ID{}) || !n.isOlderThan(r.carriers[lineage]) {
		return false
	}
	r.carriers[lineage] = n
	return true
}

// isInSharedProgram leaves out databases, which run nobody's jobs.
func (n *Node) isInSharedProgram() bool { return n.Spared != nil && !n.Spared.OnlyDetached }
