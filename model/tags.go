package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// withTag weighs a process's tag against what its markers say.
func (j *judge) withTag(n *Node, named claim) claim {
	tagged := j.taggedAgent(n)
	switch a := named.agent; {
	case tagged == nil || a == tagged && named.suspicion != suspectKind:
		return named
	case a == nil || named.suspicion == suspectKind || a.ID.Start == 0 && a.Kind == tagged.Kind || j.nestsIn(tagged, a):
		return claim{agent: tagged, evidence: EvidenceTag, suspicion: j.suspectTag(n, tagged)}
	case j.nestsIn(a, tagged) || a.Core != nil && a.Core.Tag == n.Tag || j.memory.Origins[a.ID].Inherited == n.Tag:
		return named // which only passed the tag on
	}
	named.suspicion = suspectTagDisagreement
	return named
}

// taggedAgent returns the agent that a process's own tag names, or nil. A tag
// from another PID or time namespace names no agent that is known here.
func (j *judge) taggedAgent(n *Node) (a *Agent) {
	if n.Tag == (proctable.ID{}) || n.Start < n.Tag.Start || n.Parent != nil && n.Parent.Tag == n.Tag && n.PPID != 1 {
		return nil
	}
	if link := j.lookup(n.Tag); link != nil && link.link {
		a = link.Agent
	} else {
		a = j.recordedAsTagged(n.Tag)
	}
	if a == nil || a.Shared || a.Kind == kindRoot || a == n.AsAgent() || !a.mayOwn(n) {
		return nil
	}
	return a
}

func (j *judge) recordedAsTagged(tag proctable.ID) *Agent {
	for _, id := range j.originsBy(originKey{tag: tag}) {
		if a := j.knownAgent(id); a != nil {
			return a
		}
	}
	return nil
}

// suspectTag is for the cases in which ancestry, which is all that a tag shows, may not be purpose.
func (j *judge) suspectTag(n *Node, a *Agent) suspicion {
	o := j.memory.Origins[a.ID]
	if carrier := j.carriers[j.lineage(n)]; carrier != nil && carrier.Before(n.ID) || o.wasSharedAt(n.Started) {
		return suspectTagShared
	}
	user := o.UID
	if a.Core != nil {
		user = a.Core.UID
	}
	kind := j.catalog.kind(a.Kind)
	marks := kind != nil && kind.setsMarkers()
	if n.UID != user && user >= 0 || marks && !j.isMute(n) && j.markingOf(n, kind).kind == nil {
		return suspectTagAlone
	}
	return 0
}

// noteTagCarrier leaves out databases, which run nobody's jobs.
func (j *judge) noteTagCarrier(n *Node) (news bool) {
	shared := n.Spared != nil && !n.Spared.OnlyDetached || n.suspicion == suspectHost
	if !shared || j.lineage(n) == (proctable.ID{}) {
		return false
	} else if was := j.carriers[j.lineage(n)]; was != nil && !n.Before(was.ID) {
		return false
	}
	j.carriers[j.lineage(n)] = n
	return true
}

// learnCarriers lets the shield of a shared program outlive it.
func (m *Memory) learnCarriers(f *Forest) (news bool) {
	for id, was := range m.Origins {
		o := was
		if carrier := f.judge.carriers[cmp.Or(o.Tag, id)]; carrier != nil {
			o.SharedFrom, o.SharedUntil = cmp.Or(o.SharedFrom, carrier.Started), 0
		} else if o.SharedFrom != 0 {
			o.SharedUntil = cmp.Or(o.SharedUntil, f.Now)
		}
		m.Origins[id], news = o, news || o.SharedFrom != was.SharedFrom || o.SharedUntil != was.SharedUntil
	}
	return news
}

func (o Origin) wasSharedAt(t time.Duration) bool {
	return o.SharedFrom != 0 && t >= o.SharedFrom && (o.SharedUntil == 0 || t <= o.SharedUntil)
}

// nestsIn reports whether one agent was started, at any depth, by another.
func (j *judge) nestsIn(inner, outer *Agent) bool {
	for a := inner.outer; a != nil; a = a.outer {
		if a == outer {
			return true
		}
	}
	id := inner.ID
	for range len(j.memory.Origins) {
		if id = j.memory.Origins[id].Outer; id == outer.ID || id.Start == 0 {
			return id.Start != 0
		}
	}
	return false
}

// Tag returns the identity with which an agent's processes are to be tagged, if they may be.
func (a *Agent) Tag() (tag proctable.ID, may bool) {
	if a.Core == nil || a.Shared || a.ByBehaviour || a.Kind == kindRoot {
		return tag, false
	} else if a.hasOwnTag() {
		return a.Core.Tag, true // as from `agtree run`, which tags before there is a core
	}
	return a.ID, true
}

func (a *Agent) hasOwnTag() bool {
	return a.Core.Tag == a.ID || slices.ContainsFunc(a.Launchers, func(n *Node) bool { return n.ID == a.Core.Tag })
}

// ShouldCarryTag reports whether a process is its agent's core, or a proven member.
func (n *Node) ShouldCarryTag() bool {
	if n.Agent == nil || n.link {
		return n.link && n == n.Agent.Core
	}
	return n.Spared == nil && !n.Suspect() && !n.Zombie() && !n.Asker && !n.Newborn && !n.rough
}

// NoteTagged records that a running agent's core has had a tag since some time on the boot clock.
func (m *Memory) NoteTagged(a *Agent, tag proctable.ID, at time.Duration) (news bool) {
	m.allocate()
	o, known := m.Origins[a.ID]
	if !known {
		o = Origin{Kind: a.Kind, Cwd: a.Cwd, TopPID: a.Top().PID, Needed: at, UID: a.Core.UID}
	}
	if o.Tag == tag {
		return false
	}
	o.Tag, o.Tagged = tag, at
	m.Origins[a.ID] = o
	return true
}

// NoteMembersTagged records that an agent's proven members have its tag, as of now at the latest.
func (m *Memory) NoteMembersTagged(a *Agent, now time.Duration) (news bool) {
	o := m.Origins[a.ID]
	if o.Tagged == 0 || o.MembersTagged {
		return false
	}
	o.Tagged, o.MembersTagged = now, true
	m.Origins[a.ID] = o
	return true
}
