package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// Tag returns the identity with which an agent's processes are to be tagged, if they may be.
func (a *Agent) Tag() (tag proctable.ID, may bool) {
	if a.Core == nil || a.Shared {
		return tag, false
	}
	if a.ByBehaviour || a.Kind == kindRoot {
		return tag, false // it is not known for an agent surely enough
	}
	if a.hasOwnTag() {
		return a.Core.Tag, true // as from `agtree run`, which tags before there is a core
	}
	return a.ID, true
}

func (a *Agent) hasOwnTag() bool {
	return a.Core.Tag == a.ID || slices.ContainsFunc(a.Launchers, func(n *Node) bool { return n.ID == a.Core.Tag })
}

// ShouldCarryTag reports whether a process is its agent's core, or a proven member.
func (n *Node) ShouldCarryTag() bool {
	if n.isAgent {
		return n.IsCore()
	}
	return n.isProven() && !n.Zombie() && !n.Asker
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

// learnCarriers lets the shield of a shared program outlive it.
func (m *Memory) learnCarriers(f *Forest) (news bool) {
	for id, was := range m.Origins {
		o := was
		if carrier := f.judge.tags.carriers[cmp.Or(o.Tag, id)]; carrier != nil {
			o.SharedFrom, o.SharedUntil = cmp.Or(o.SharedFrom, carrier.Started), 0
		} else if o.SharedFrom != 0 {
			o.SharedUntil = cmp.Or(o.SharedUntil, f.Now)
		}
		m.Origins[id] = o
		news = news || o.SharedFrom != was.SharedFrom || o.SharedUntil != was.SharedUntil
	}
	return news
}

func (o Origin) wasSharedAt(t time.Duration) bool {
	return o.SharedFrom != 0 && t >= o.SharedFrom && (o.SharedUntil == 0 || t <= o.SharedUntil)
}

func (o Origin) knowsMoreOfTagThan(other Origin) bool {
	if o.Tagged == 0 {
		return false
	}
	return other.Tagged == 0 || (o.MembersTagged && !other.MembersTagged)
}
