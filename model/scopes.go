package model

import (
	"cmp"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Scope is the cgroup that `agtree limit` has put an agent in.
type Scope struct {
	Agent  proctable.ID
	PIDs   []int
	Limits view.Limits
}

func (b *builder) noteScopes() {
	for i := range b.Scopes {
		scope := &b.Scopes[i]
		for _, pid := range scope.PIDs {
			if b.scopes == nil {
				b.scopes = map[int]proctable.ID{}
			}
			b.scopes[pid] = scope.Agent
		}
		if core := b.lookup(scope.Agent); core != nil && core.link {
			core.Agent.Limits = &scope.Limits
		}
	}
}

// lineage is what shows that a process descends from an agent, whatever it has become: its tag, or else its cgroup.
func (j *judge) lineage(n *Node) proctable.ID { return cmp.Or(n.Tag, j.scopes[n.PID]) }

// withScope takes a cgroup for what a tag is, under the same shields.
func (j *judge) withScope(n *Node, named claim) claim {
	id, isInScope := j.scopes[n.PID]
	if !isInScope || n.link || n.Start < id.Start || n.PPID != 1 && j.scopes[n.PPID] == id {
		return named
	}
	a := j.knownAgent(id)
	if a == nil || a.Shared || named.agent != nil && named.suspicion != suspectKind && (named.agent != a || named.evidence != EvidenceTag) {
		return named
	}
	return claim{agent: a, evidence: EvidenceCgroup, suspicion: j.suspectTag(n, a)}
}
