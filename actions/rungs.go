package actions

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// freezeTime bounds each hunt for processes that fork faster than they are found.
	freezeTime = 250 * time.Millisecond
	// wrapperTime is how long `agtree run` gets to end by itself once its tree is dead.
	wrapperTime = 500 * time.Millisecond
)

// cancel signals the heads alone. SIGCONT lets a stopped one act on it.
func (s *Stop) cancel() {
	s.thaw()
	for _, head := range s.roster.heads {
		head.send(unix.SIGTERM, unix.SIGCONT)
	}
}

// thaw continues the targets that are stopped. If one still were when its
// parent died, the kernel would hang up its whole group, bystanders and all.
func (s *Stop) thaw() {
	for _, m := range s.roster.living() {
		if m.node.State == 'T' && !m.wrapper {
			m.send(unix.SIGCONT)
		}
	}
}

// term signals each member once, parents first so that none respawns a child.
func (s *Stop) term() {
	living := s.roster.living()
	first := !slices.ContainsFunc(s.roster.all, func(m *member) bool { return m.termed })
	if first {
		s.thaw()
	}
	inGroup := map[int][]*member{}
	for _, m := range living {
		inGroup[m.node.PGID] = append(inGroup[m.node.PGID], m)
	}
	for _, m := range living {
		switch leader := s.roster.groups[m.node.PGID]; {
		case m.termed || m.wrapper || !first && s.cleansUp(m):
		case first && leader != nil && termGroup(leader, inGroup[m.node.PGID]):
		default:
			m.term()
		}
	}
	for pgid, leader := range s.roster.groups {
		if first && inGroup[pgid] == nil {
			termGroup(leader, nil)
		}
	}
}

func termGroup(leader *member, members []*member) bool {
	for _, m := range members {
		m.send(0) // a group signal succeeds if anyone gets it, and hides who was denied
	}
	if leader.handle.signalGroup(unix.SIGTERM) != nil {
		return false
	}
	_ = leader.handle.signalGroup(unix.SIGCONT)
	for _, m := range members {
		if m.termed = true; m.denied == nil && !m.dead {
			m.note(unix.SIGTERM, unix.SIGCONT)
		}
	}
	return true
}

// cleansUp reports whether a latecomer works for a member that is still acting
// on its SIGTERM, as the rm in a shell's trap does. It is left until that one exits.
func (s *Stop) cleansUp(m *member) bool {
	for n := m.node; n.Parent != nil && !n.Detached; n = n.Parent {
		if above := s.roster.byID[n.Parent.ID]; above != nil && above.termed && !above.dead {
			return true
		}
	}
	return false
}

// kill freezes everything first, so that nothing can fork while its family is
// killed. A freeze cannot be undone, since the user's shell has moved on: from
// the first SIGSTOP to the last SIGKILL, nothing here may block or give up.
func (s *Stop) kill() {
	r := &s.roster
	freeze := func(m *member) {
		if !m.wrapper && !m.killed {
			m.send(unix.SIGSTOP)
		}
	}
	slay := func(m *member) {
		if !m.wrapper {
			m.kill()
		}
	}

	frozen := s.signalGroups(unix.SIGSTOP)
	for _, m := range r.living() {
		if !frozen[m.node.PGID] {
			freeze(m)
		} else if !m.killed {
			m.note(unix.SIGSTOP)
		}
	}
	s.hunt(freeze, 1)
	// Children first: a group left with stopped members by its parent's death gets SIGHUP from the kernel.
	doomed := r.living()
	slices.SortFunc(doomed, func(a, b *member) int { return b.node.Compare(a.node.ID) })
	for _, m := range doomed {
		slay(m)
	}
	s.signalGroups(unix.SIGKILL)
	s.hunt(slay, 2)
	s.killWrappers()
}

func (s *Stop) signalGroups(sig unix.Signal) (reached map[int]bool) {
	reached = map[int]bool{}
	for pgid, leader := range s.roster.groups {
		reached[pgid] = leader.handle.signalGroup(sig) == nil
	}
	return reached
}

// hunt chases until enough passes in a row are clean. It never waits for state T.
func (s *Stop) hunt(act func(*member), wanted int) {
	until := time.Now().Add(min(freezeTime, s.ladder.Budget/8))
	for clean := 0; clean < wanted && time.Now().Before(until); {
		found, slipped := s.chase(act)
		if clean++; found || slipped {
			clean = 0
		}
	}
}

// killWrappers ends an `agtree run` that has not ended with its tree. Until
// then it holds the orphans, and reaps them.
func (s *Stop) killWrappers() {
	living, l := s.roster.living(), s.ladder
	patience := min(wrapperTime, (l.Budget-l.entered)/2)
	late := time.Since(s.began) >= l.entered+patience
	if late && !slices.ContainsFunc(living, func(m *member) bool { return !m.wrapper && !m.killed }) {
		for _, m := range living {
			m.kill()
		}
	}
}
