package actions

import (
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/view"
)

const (
	// freezeTime bounds each hunt for processes that fork faster than they are found.
	freezeTime = 250 * time.Millisecond
	// wrapperTime is how long `agtree run` gets to end by itself once its tree is dead.
	wrapperTime = 500 * time.Millisecond
)

// cancel signals the heads alone.
func (s *Stop) cancel(first bool) {
	s.askWithCare(s.roster.heads)
	if first {
		s.thaw()
	}
	s.releaseHalted()
	for _, head := range s.roster.heads {
		if !s.mustWait(head) {
			s.roster.climb(head, view.Cancel)
		}
	}
}

// thaw continues the targets that somebody else has stopped. If one still were when
// its parent died, the kernel would hang up its whole group, bystanders and all.
func (s *Stop) thaw() {
	for _, m := range s.roster.living() {
		if m.node.State == 'T' && !m.wrapper && !m.halted {
			s.roster.send(m, unix.SIGCONT)
		}
	}
}

// term signals each member once, parents first so that none respawns a child.
func (s *Stop) term(first bool) {
	r := &s.roster
	living := r.living()
	due := slices.DeleteFunc(slices.Clone(living), func(m *member) bool { return !s.isDueForTerm(m, first) })
	s.askWithCare(due)
	if first {
		s.thaw()
		s.termAll(living)
	}
	for _, m := range due {
		if s.mustWait(m) {
			m.deferred = true
		} else {
			r.climb(m, view.Term)
		}
	}
}

func (s *Stop) isDueForTerm(m *member, first bool) bool {
	if m.rung >= view.Term || m.wrapper {
		return false
	}
	isLatecomer := !first && !m.deferred && m.failed == nil
	return !isLatecomer || !s.cleansUp(m)
}

// termAll is the first round of SIGTERM. A group that is wholly ours, and in which nobody has to wait, gets one signal.
func (s *Stop) termAll(living []*member) {
	r := &s.roster
	inGroup := map[int][]*member{}
	for _, m := range living {
		inGroup[m.node.PGID] = append(inGroup[m.node.PGID], m)
	}
	isSpecial := func(m *member) bool { return s.mustWait(m) || m.rung >= view.Term || m.isRelay }
	for _, m := range living {
		pgid := m.node.PGID
		if m.wrapper || isSpecial(m) {
			continue
		}
		mayGoWhole := r.groups[pgid] != nil && inGroup[pgid][0] == m && !slices.ContainsFunc(inGroup[pgid], isSpecial)
		if !mayGoWhole || !r.termGroup(r.groups[pgid], inGroup[pgid]) {
			r.climb(m, view.Term)
		}
	}
	for _, pgid := range r.groupNumbers() {
		if inGroup[pgid] == nil {
			r.termGroup(r.groups[pgid], nil)
		}
	}
}

func (r *roster) termGroup(leader *member, members []*member) bool {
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

// cleansUp reports whether a latecomer works for a member that is still acting
// on its signal, as the rm in a shell's trap does. It is left until that one exits.
func (s *Stop) cleansUp(m *member) bool {
	for n := m.node; n.Parent != nil && !n.Detached; n = n.Parent {
		if above := s.roster.byID[n.Parent.ID]; above != nil && !above.dead && (above.rung == view.Term || above.asked) {
			return true
		}
	}
	return false
}

// kill freezes everything first, so that nothing can fork while its family is
// killed. A freeze cannot be undone, since the user's shell has moved on: from
// the first SIGSTOP to the last SIGKILL, nothing here may block or give up.
func (s *Stop) kill() {
	s.askWithCare(slices.DeleteFunc(s.roster.living(), func(m *member) bool { return !m.leadsDelicate() || !s.saving.lives[m] }))
	s.freezeAll()
	s.killAll()
	s.hunt(s.slay, 2)
	s.killWrappers()
}

func (s *Stop) freezeAll() {
	r := &s.roster
	frozen := s.signalGroups(unix.SIGSTOP)
	for _, m := range r.living() {
		if frozen[m.node.PGID] == nil {
			s.freeze(m)
		} else if !m.frozen {
			m.frozen = true
			m.note(unix.SIGSTOP)
		}
	}
	s.hunt(s.freeze, 1)
	// A shared program that was born into a group just before its freeze must not stay frozen.
	for pgid, leader := range frozen {
		if r.groups[pgid] == nil {
			_ = leader.handle.SignalGroup(unix.SIGCONT)
		}
	}
}

func (s *Stop) freeze(m *member) {
	if !m.wrapper && !m.frozen && m.rung != view.Kill && !s.isLeftToSave(m) {
		m.frozen = s.roster.send(m, unix.SIGSTOP)
	}
}

// killAll goes children first: a group left with stopped members by its parent's death gets SIGHUP from the kernel.
func (s *Stop) killAll() {
	doomed := s.roster.living()
	slices.SortFunc(doomed, func(a, b *member) int { return b.node.Compare(a.node.ID) })
	for _, m := range doomed {
		s.slay(m)
	}
	s.signalGroups(unix.SIGKILL)
}

func (s *Stop) slay(m *member) {
	switch {
	case m.wrapper:
	case !m.frozen && s.isLeftToSave(m):
		m.deferred = true
	default:
		s.roster.climb(m, view.Kill)
	}
}

// signalGroups returns the leaders of the groups that it reached.
func (s *Stop) signalGroups(sig unix.Signal) map[int]*member {
	r := &s.roster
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

func (r *roster) groupNumbers() []int { return slices.Sorted(maps.Keys(r.groups)) }

// hunt chases until enough passes in a row are clean. It never waits for state T.
func (s *Stop) hunt(act func(*member), wanted int) {
	until := s.Kernel.Now().Add(min(freezeTime, s.ladder.Budget/8))
	for clean := 0; clean < wanted && s.Kernel.Now().Before(until); {
		switch s.chase(act) {
		case passClean:
			clean++
		case passSlipped, passFound:
			clean = 0
		default: // only the next sweep can do better
			return
		}
	}
}

// killWrappers ends an `agtree run` that has not ended with its tree. Until
// then it holds the orphans, and reaps them.
func (s *Stop) killWrappers() {
	living, l := s.roster.living(), s.ladder
	patience := min(wrapperTime, (l.Budget-l.entered)/2)
	late := s.elapsed() >= l.entered+patience
	if late && !slices.ContainsFunc(living, func(m *member) bool { return !m.wrapper && m.rung != view.Kill }) {
		for _, m := range living {
			s.roster.climb(m, view.Kill)
		}
	}
}
