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
	// maxResweeps bounds the wait for a young process that cannot be read, as in a slow exec.
	maxResweeps = 5
)

var budgetEnded = &view.Doubt{Kind: view.DoubtUnfinished, Reason: "members may remain: the budget ended before a sweep came back clean"}

// sweep is the latest reading of the whole table, and what has been met since.
type sweep struct {
	forest    *model.Forest
	gathering *gathering
	newcomers *model.Newcomers
	// corpses are the pids of the zombies met since.
	corpses map[int]bool
	// err is why the table could not be read. The rest is then of an earlier sweep.
	err error
}

// sweep reads the whole table, unless it is given a fresh forest. It takes on
// new members, and finds the groups that are wholly ours.
func (s *Stop) sweep(f *model.Forest) {
	began := s.Kernel.Now()
	s.readMembers(f)
	s.followDelicates()
	s.killRelays()
	s.sweepInterval = max(sweepEvery, 3*s.Kernel.Now().Sub(began))
}

func (s *Stop) readMembers(f *model.Forest) {
	r := &s.roster
	if f == nil {
		if f, s.latest.err = s.look(); s.latest.err != nil {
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
	s.latest = sweep{forest: f, gathering: s.scope.gather(f, inHeldGroup), newcomers: f.Newcomers(), corpses: map[int]bool{}}
	s.noteLeft(s.latest.gathering.left...)

	known := len(r.all)
	for _, n := range s.latest.gathering.targets {
		if m := r.byID[n.ID]; m != nil {
			m.node, m.dead, m.wrapper = n, m.dead || n.Zombie(), m.wrapper || n.Wrapper
		} else {
			r.addNewcomer(n)
		}
	}
	r.pin(r.all[known:])
	for _, m := range r.all[:known] {
		if !m.dead && f.Lookup(m.node.ID) == nil {
			m.hasExited() // it may only be hidden
		}
		if m.dead && m.handle != nil && m.node.PID != m.node.PGID {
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
		if n.Newborn && !n.Zombie() && !n.Asker && s.scope.standingOf(n) == outside && s.roster.byPID[n.PGID] != nil {
			newborns = append(newborns, n)
		}
	}
	slices.SortFunc(newborns, func(a, b *model.Node) int { return a.Compare(b.ID) })
	for _, born := range newborns {
		if n, outcome := s.admit(born.Process); outcome == passFound {
			s.roster.addNewcomer(n)
		}
	}
}

func (s *Stop) look() (*model.Forest, error) {
	f, err := s.Observer.Look()
	if s.roster.makeRoom(err) {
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

// findGroups keeps the groups whose leader we hold, and in which every process is a target.
func (r *roster) findGroups(f *model.Forest) {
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
		case m == nil && !n.Zombie() || m != nil && m.wrapper:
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
func (r *roster) inHeldGroup(pgid int) bool {
	leader := r.groups[pgid]
	return leader != nil && leader.groupLives()
}

func (m *member) groupLives() bool { return m.handle.SignalGroup(0) == nil }

// confirmNoneLeft returns nil if every known target has gone and no other can
// be found. Otherwise it returns what the report must say, were the stop to end now.
func (s *Stop) confirmNoneLeft() *view.Doubt {
	living := len(s.roster.living()) > 0
	if !living && (s.proof != nil && s.proof() || s.searchFindsNobody()) {
		return nil
	}
	if err := s.latest.err; err != nil {
		return &view.Doubt{Kind: view.DoubtBlind, Reason: "members may remain, because the last sweep failed: " + err.Error()}
	}
	return budgetEnded
}

// searchFindsNobody looks for two clean passes in a row, since a member may have forked just before it died.
func (s *Stop) searchFindsNobody() bool {
	clean, until := 0, s.Kernel.Now().Add(min(searchTime, s.ladder.Budget/8))
	for passes := 0; clean < 2; passes++ {
		switch result := s.chase(s.onSight); {
		case result == passClean:
			clean++
		case result != passSlipped || passes >= 2 && !s.Kernel.Now().Before(until):
			return false
		default:
			clean = 0
		}
	}
	return !s.someoneHides() && !s.awaitsReading()
}

// onSight gives a newcomer what the current rung gives, before it can fork and exit.
func (s *Stop) onSight(m *member) {
	if s.plan.mayRelayPastPlan(m.node) {
		s.killRelays()
		return
	}
	if s.ladder.rung == view.Term && !m.wrapper && !m.needsCare() && m.node.Delicate() == nil {
		s.roster.climb(m, view.Term)
	}
}

// awaitsReading reports whether a process that could not be read may yet turn out to be a target.
func (s *Stop) awaitsReading() bool {
	waiting := slices.ContainsFunc(s.latest.gathering.left, func(n *model.Node) bool {
		return s.scope.standings[n.ID] == unsure && !s.scope.predatesPlan(n)
	})
	if waiting && s.resweeps < maxResweeps {
		s.resweeps++
		s.Kernel.Sleep(sweepEvery)
		return true
	}
	return false
}

// someoneHides reports whether the kernel knows of a member that no pass saw.
func (s *Stop) someoneHides() bool {
	f := s.latest.forest
	visible := map[int]bool{}
	for n := range f.All() {
		if s.roster.groups[n.PGID] != nil {
			visible[n.PGID] = true // zombies keep a group in being too
		}
	}
	for pgid, leader := range s.roster.groups {
		if !visible[pgid] && leader.groupLives() {
			return true
		}
	}
	denied := slices.ContainsFunc(s.roster.all, func(m *member) bool { return m.denied != nil })
	explained := denied || len(s.latest.gathering.left) > 0 || mayHideGroupMembers(f)
	return s.proof != nil && !explained
}
