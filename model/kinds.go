package model

import (
	"fmt"
	"slices"
)

// byKind makes a suspect of an orphan whose environment names only a kind of agent.
func (j *judge) byKind(n *Node) claim {
	if n.Markers == "" || !n.orphaned() || j.parentServes(n) {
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

// candidates returns the running agents that a process's markers could mean, but no more than it takes to tell one from several.
func (j *judge) candidates(n *Node) (elders []*Agent) {
	for _, m := range j.markingsOf(n) {
		for _, a := range j.roll.byKind[m.kind] {
			if m.pid != 0 || len(elders) > 1 {
				break
			} else if a.isElder(n, m.kind) {
				elders = append(elders, a)
			}
		}
	}
	return elders
}

// isCandidate reports whether a process's markers could mean an agent, among others.
func (j *judge) isCandidate(a *Agent, n *Node) bool {
	m := j.markingOf(n, a.spec)
	return m.kind != nil && m.pid == 0 && a.isElder(n, m.kind)
}

func (j *judge) likelyOwner(n *Node) *Agent {
	markings, elders := j.markingsOf(n), j.candidates(n)
	if slices.ContainsFunc(markings, func(m marking) bool { return m.pid != 0 && j.mayStillHold(m.pid, n) }) {
		return nil // it names a living process that is not known for an agent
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
