package actions

import (
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

const (
	// searchTime bounds one search for two clean passes, on a machine that never stops forking.
	searchTime = 500 * time.Millisecond
	// mostRelooks bounds the wait for a young process that cannot be read, as in a slow exec.
	mostRelooks = 5
)

var budgetEnded = &view.Doubt{Kind: view.DoubtUnfinished, Reason: "some processes may remain: time ran out before a check found none left"}

// latestLook is the latest reading of the whole table, and what has been met since.
type latestLook struct {
	forest    *model.Forest
	gathering *gathering
	newcomers *model.Newcomers
	// zombies are the pids of the zombies met since.
	zombies map[int]bool
	// err is why the table could not be read. The rest is then of an earlier look.
	err error
}

// update reads the whole table, unless it is given a fresh forest. It takes on
// new members, and finds the groups that are wholly ours.
func (s *Stop) update(f *model.Forest) {
	began := s.Kernel.Now()
	s.readMembers(f)
	s.followDelicates()
	s.killRelays()
	s.lookInterval = max(lookEvery, 3*s.Kernel.Now().Sub(began))
}

func (s *Stop) readMembers(f *model.Forest) {
	r := &s.members
	if f == nil {
		f, s.latest.err = s.look()
		if s.latest.err != nil {
			clear(r.groups) // no fresh scan, so no group signal
			for _, m := range r.all {
				m.hasExited()
			}
			return
		}
	}
	var inHeldGroup func(int) bool
	if s.Kernel.Mode() == view.ModeGroup || s.leader != nil {
		inHeldGroup = r.inHeldGroup
	}
	s.latest = latestLook{forest: f, gathering: s.scope.gather(f, inHeldGroup), newcomers: f.Newcomers(), zombies: map[int]bool{}}
	s.noteLeft(s.latest.gathering.left...)

	known := len(r.all)
	for _, n := range s.latest.gathering.targets {
		if m := r.byID[n.ID]; m != nil {
			m.node = n
			m.dead = m.dead || n.Zombie()
			m.wrapper = m.wrapper || n.Wrapper
		} else {
			r.addNewcomer(n)
		}
	}
	r.pin(r.all[known:])
	for _, m := range r.all[:known] {
		if !m.dead && f.Lookup(m.node.ID) == nil {
			m.hasExited() // it may only be hidden
		}
		if m.dead && m.handle != nil && !m.leadsGroup() {
			m.handle.Unpin()
		}
	}
	s.admitNewborns(f)
	r.findGroups(f)
}

// admitNewborns judges, as if on sight, what was born into a target's group during the
// scan. A process that forks and exits is always that young, and would pass for a stranger.
func (s *Stop) admitNewborns(f *model.Forest) {
	var newborns []*model.Node
	for n := range f.All() {
		if s.isUndecidedNewborn(n) {
			newborns = append(newborns, n)
		}
	}
	slices.SortFunc(newborns, func(a, b *model.Node) int { return a.Compare(b.ID) })
	for _, born := range newborns {
		if n, outcome := s.admit(born.Process); outcome == passFound {
			s.members.addNewcomer(n)
		}
	}
}

func (s *Stop) isUndecidedNewborn(n *model.Node) bool {
	if !n.Newborn || n.Zombie() || n.Asker {
		return false
	}
	return s.scope.standingOf(n) == outside && s.members.byPID[n.PGID] != nil
}

func (s *Stop) look() (*model.Forest, error) {
	f, err := s.Observer.Look()
	if s.members.makeRoom(err) {
		f, err = s.Observer.Look()
	}
	if err != nil {
		return nil, err
	}
	return f, guardForest(f, false)
}

func (s *Stop) noteLeft(nodes ...*model.Node) {
	for _, n := range nodes {
		if !s.leftByID[n.ID] {
			s.left, s.leftByID[n.ID] = append(s.left, n), true
		}
	}
}

// confirmNoneLeft returns nil if every known target has gone and no other can
// be found. Otherwise it returns what the report must say, were the stop to end now.
func (s *Stop) confirmNoneLeft() *view.Doubt {
	if len(s.members.living()) == 0 && (s.hasKernelsProof() || s.searchFindsNobody()) {
		return nil
	}
	if err := s.latest.err; err != nil {
		return &view.Doubt{Kind: view.DoubtBlind, Reason: "some processes may remain, because the last check failed: " + err.Error()}
	}
	return budgetEnded
}

// hasKernelsProof is for `agtree run`, whose keeper can ask the kernel whether it has any child left.
func (s *Stop) hasKernelsProof() bool { return s.proof != nil && s.proof() }

// searchFindsNobody looks for two clean passes in a row, since a member may have forked just before it died.
func (s *Stop) searchFindsNobody() bool {
	s.noteExitsOfLeft()
	clean, until := 0, s.Kernel.Now().Add(min(searchTime, s.ladder.Budget/8))
	for passes := 0; clean < 2; passes++ {
		switch result := s.checkNewcomers(s.signalNewcomer); {
		case result == passClean:
			clean++
		case result != passSlipped:
			return false
		case passes >= 2 && !s.Kernel.Now().Before(until):
			return false
		default:
			clean = 0
		}
	}
	return !s.hasUnseenMember() && !s.awaitsReading()
}

// noteExitsOfLeft comes before the passes, which find whatever such a process has started.
// One that exits later stays in the report, since it may have forked first.
func (s *Stop) noteExitsOfLeft() {
	for _, n := range s.left {
		if !s.exitedOfLeft[n.ID] && !s.mayStillRun(n.ID) {
			s.exitedOfLeft[n.ID] = true
		}
	}
}

// signalNewcomer gives a newcomer what the current rung gives, before it can fork and exit.
func (s *Stop) signalNewcomer(m *member) {
	if s.plan.mayRelayPastPlan(m.node) {
		s.killRelays()
		return
	}
	takesPlainTerm := !m.wrapper && !m.needsAsking() && m.node.Delicate() == nil
	if s.ladder.rung == view.Term && takesPlainTerm {
		s.members.climb(m, view.Term)
	}
}

// awaitsReading reports whether a process that could not be read may yet turn out to be a target.
func (s *Stop) awaitsReading() bool {
	waiting := slices.ContainsFunc(s.latest.gathering.left, func(n *model.Node) bool {
		return s.scope.standings[n.ID] == unsure && !s.scope.predatesPlan(n)
	})
	if waiting && s.relooks < mostRelooks {
		s.relooks++
		s.Kernel.Sleep(lookEvery)
		return true
	}
	return false
}

// hasUnseenMember reports whether the kernel knows of a member that no pass saw.
func (s *Stop) hasUnseenMember() bool {
	f := s.latest.forest
	visible := map[int]bool{}
	for n := range f.All() {
		if s.members.groups[n.PGID] != nil {
			visible[n.PGID] = true // zombies keep a group in being too
		}
	}
	for pgid, leader := range s.members.groups {
		if !visible[pgid] && leader.groupLives() {
			return true
		}
	}
	denied := slices.ContainsFunc(s.members.all, func(m *member) bool { return m.denied != nil })
	explained := denied || len(s.latest.gathering.left) > 0 || mayHideGroupMembers(f)
	return s.proof != nil && !explained
}
