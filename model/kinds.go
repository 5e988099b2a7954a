package model

import (
	"fmt"
	"slices"
)

// byKindMarker makes a suspect of an orphan whose environment names only a kind of agent.
func (r *markerRules) byKindMarker(n *Node) claim {
	if n.Markers == "" || !n.orphaned() || r.hasAgentLikeParent(n) {
		return claim{}
	}
	if a := r.likelyOwner(n); a != nil {
		return claim{agent: a, evidence: EvidenceSuspect, detached: true, suspicion: suspectKind}
	}
	return claim{}
}

// candidates returns the running agents that a process's markers could mean, but no more than it takes to tell one from several.
func (r *markerRules) candidates(n *Node) (agents []*Agent) {
	for _, m := range r.markingsOf(n) {
		if m.pid != 0 {
			continue
		}
		for _, a := range r.byKind[m.kind] {
			if len(agents) > 1 {
				return agents
			}
			if a.mayHaveMarked(n, m.kind) {
				agents = append(agents, a)
			}
		}
	}
	return agents
}

// isCandidate reports whether a process's markers could mean an agent, among others.
func (r *markerRules) isCandidate(a *Agent, n *Node) bool {
	m := r.markingOf(n, a.spec)
	return m.kind != nil && m.pid == 0 && a.mayHaveMarked(n, m.kind)
}

// likelyOwner returns the only candidate. With none or several, it returns an agent that stands for all of the kind.
func (r *markerRules) likelyOwner(n *Node) *Agent {
	markings, candidates := r.markingsOf(n), r.candidates(n)
	switch {
	case slices.ContainsFunc(markings, func(m marking) bool { return m.pid != 0 && r.mayStillHold(m.pid, n) }):
		return nil // it names a living process that is not known for an agent
	case r.hasChangedUser(n):
		return nil
	case len(candidates) == 1:
		return candidates[0]
	case len(markings) == 0 || r.isInOtherNamespace(n):
		return nil
	}
	isGone := len(candidates) == 0
	kind, made := markings[0].kind, r.gone
	if !isGone {
		kind, made = candidates[0].spec, r.strays
	}
	alias := fmt.Sprintf("%s/%d/gone=%t", kind.Name, n.UID, isGone)
	if made[alias] == nil {
		made[alias] = &Agent{Kind: kind.Name, Gone: isGone, spec: kind, aliases: []string{alias}}
	}
	return made[alias]
}
