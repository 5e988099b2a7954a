package actions

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// findGroups keeps the groups whose leader we hold, and in which every process is a target.
func (r *memberList) findGroups(f *model.Forest) {
	was := r.groups
	r.groups = map[int]*member{}
	if mayHideGroupMembers(f) {
		return
	}
	for pgid, leader := range was {
		if leader.groupLives() { // perhaps too briefly for any scan to see
			r.groups[pgid] = leader
		}
	}
	foreign := map[int]bool{}
	for n := range f.All() {
		leader, m := r.byPID[n.PGID], r.byID[n.ID]
		switch {
		case leader == nil || leader.handle == nil || !leader.handle.ReachesGroup():
		case m == nil && !n.Zombie():
			foreign[n.PGID] = true
		case m != nil && m.wrapper: // which must die last
			foreign[n.PGID] = true
		default:
			r.groups[n.PGID] = leader
		}
	}
	for pgid := range foreign {
		delete(r.groups, pgid)
	}
}

// mayHideGroupMembers is for hidepid, under which a group may hold a stranger that no scan shows.
func mayHideGroupMembers(f *model.Forest) bool {
	return slices.ContainsFunc(f.Doubts, func(d view.Doubt) bool { return d.Kind == view.DoubtRestricted })
}

// inHeldGroup reports whether a group that was wholly ours has lived on since.
// If so its number cannot have passed to a stranger, and all in it are ours.
func (r *memberList) inHeldGroup(pgid int) bool {
	leader := r.groups[pgid]
	return leader != nil && leader.groupLives()
}

func (m *member) groupLives() bool { return m.handle.SignalGroup(0) == nil }

func (r *memberList) groupNumbers() []int { return slices.Sorted(maps.Keys(r.groups)) }

func (r *memberList) termGroup(leader *member, members []*member) bool {
	for _, m := range members {
		r.send(m, 0) // a group signal succeeds if anyone gets it, and hides who was denied
	}
	if leader.handle.SignalGroup(unix.SIGTERM) != nil {
		return false
	}
	_ = leader.handle.SignalGroup(unix.SIGCONT)
	for _, m := range members {
		if m.denied == nil && !m.dead {
			m.rung, m.halted = view.Term, false
			m.note(unix.SIGTERM, unix.SIGCONT)
		}
	}
	return true
}

// signalGroups returns the leaders of the groups that it reached.
func (s *Stop) signalGroups(sig unix.Signal) map[int]*member {
	r := &s.members
	reached, isSaving := map[int]*member{}, map[int]bool{}
	for m := range s.saving.lives {
		isSaving[m.node.PGID] = true
	}
	for _, pgid := range r.groupNumbers() {
		if leader := r.groups[pgid]; !isSaving[pgid] && leader.handle.SignalGroup(sig) == nil {
			reached[pgid] = leader
		}
	}
	return reached
}
