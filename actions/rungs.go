package actions

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/view"
)

const (
	// freezeTime bounds each search for processes that fork faster than they are found.
	freezeTime = 250 * time.Millisecond
	// wrapperTime is how long `agtree run` gets to end by itself once its tree is dead.
	wrapperTime = 500 * time.Millisecond
)

// cancel signals the heads alone.
func (s *Stop) cancel(first bool) {
	s.askEachInItsWay(s.members.heads)
	if first {
		s.continueStopped()
	}
	s.releaseHalted()
	for _, head := range s.members.heads {
		if !s.mustWait(head) {
			s.members.climb(head, view.Cancel)
		}
	}
}

// continueStopped continues the targets that somebody else has stopped. If one still were when
// its parent died, the kernel would hang up its whole group, bystanders and all.
func (s *Stop) continueStopped() {
	for _, m := range s.members.living() {
		if m.node.State == 'T' && !m.wrapper && !m.halted {
			s.members.send(m, unix.SIGCONT)
		}
	}
}

// term signals each member once, parents first so that none respawns a child.
func (s *Stop) term(first bool) {
	r := &s.members
	living := r.living()
	due := slices.DeleteFunc(slices.Clone(living), func(m *member) bool { return !s.isDueForTerm(m, first) })
	s.askEachInItsWay(due)
	if first {
		s.continueStopped()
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
	r := &s.members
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

// cleansUp reports whether a latecomer works for a member that is still acting
// on its signal, as the rm in a shell's trap does. It is left until that one exits.
func (s *Stop) cleansUp(m *member) bool {
	for n := m.node; n.Parent != nil && !n.Detached; n = n.Parent {
		if above := s.members.byID[n.Parent.ID]; above != nil && above.isActingOnSignal() {
			return true
		}
	}
	return false
}

func (m *member) isActingOnSignal() bool { return !m.dead && (m.rung == view.Term || m.asked) }

// kill freezes everything first, so that nothing can fork while its family is
// killed. A freeze cannot be undone, since the user's shell has moved on: from
// the first SIGSTOP to the last SIGKILL, nothing here may block or give up.
func (s *Stop) kill() {
	s.allowForLateFinds()
	s.askEachInItsWay(slices.DeleteFunc(s.members.living(), func(m *member) bool { return !m.leadsDelicate() || !s.saving.lives[m] }))
	s.freezeAll()
	s.killAll()
	s.checkUntilClean(s.killMember, 2)
	s.killWrappers()
}

func (s *Stop) freezeAll() {
	r := &s.members
	frozen := s.signalGroups(unix.SIGSTOP)
	for _, m := range r.living() {
		if frozen[m.node.PGID] == nil {
			s.freeze(m)
		} else if !m.frozen {
			m.frozen = true
			m.note(unix.SIGSTOP)
		}
	}
	s.checkUntilClean(s.freeze, 1)
	// A shared program that was born into a group just before its freeze must not stay frozen.
	for pgid, leader := range frozen {
		if r.groups[pgid] == nil {
			_ = leader.handle.SignalGroup(unix.SIGCONT)
		}
	}
}

func (s *Stop) freeze(m *member) {
	if m.wrapper || m.frozen || m.rung == view.Kill {
		return
	}
	if !s.isLeftToSave(m) {
		m.frozen = s.members.send(m, unix.SIGSTOP)
	}
}

// killAll goes children first: a group left with stopped members by its parent's death gets SIGHUP from the kernel.
func (s *Stop) killAll() {
	living := s.members.living()
	slices.SortFunc(living, func(a, b *member) int { return b.node.Compare(a.node.ID) })
	for _, m := range living {
		s.killMember(m)
	}
	s.signalGroups(unix.SIGKILL)
}

func (s *Stop) killMember(m *member) {
	switch {
	case m.wrapper:
	case !m.frozen && s.isLeftToSave(m):
		m.deferred = true
	default:
		s.members.climb(m, view.Kill)
	}
}

// checkUntilClean checks for newcomers until enough passes in a row are clean. It never waits for state T.
func (s *Stop) checkUntilClean(act func(*member), wanted int) {
	until := s.Kernel.Now().Add(min(freezeTime, s.ladder.Budget/8))
	for clean := 0; clean < wanted && s.Kernel.Now().Before(until); {
		switch s.checkNewcomers(act) {
		case passClean:
			clean++
		case passSlipped, passFound:
			clean = 0
		default: // only the next look can do better
			return
		}
	}
}

// killWrappers ends an `agtree run` that has not ended with its tree. Until
// then it holds the orphans, and reaps them.
func (s *Stop) killWrappers() {
	living, l := s.members.living(), s.ladder
	patience := min(wrapperTime, (l.Budget-l.entered)/2)
	late := s.elapsed() >= l.entered+patience
	if late && !slices.ContainsFunc(living, func(m *member) bool { return !m.wrapper && m.rung != view.Kill }) {
		for _, m := range living {
			s.members.climb(m, view.Kill)
		}
	}
}
