package actions

import (
	"errors"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// doubtTime bounds the search for two clean passes on a machine that never stops forking.
const doubtTime = 500 * time.Millisecond

// sweep reads the whole table, takes on new members, and finds the groups that are wholly ours.
func (s *Stop) sweep() {
	f, err := s.Eyes.Look()
	if err == nil {
		err = guardForest(f, false)
	}
	if s.blind = err; err != nil {
		clear(s.roster.groups) // no fresh scan, so no group signal
		for _, m := range s.roster.all {
			m.hasExited()
		}
		return
	}
	s.forest, s.corpses = f, map[int]bool{}
	scope, r := s.plan.scope, &s.roster
	if len(r.groups) > 0 {
		for n := range f.All() {
			if r.groups[n.PGID] != nil && r.byID[n.ID] == nil && !n.Asker && scope.shields(n) == "" && s.inHeldGroup(n.PGID) {
				scope.held[n.ID] = true
			}
		}
	}

	s.left = scope.gather(f)
	known := len(r.all)
	for _, n := range s.left.targets {
		if m := r.byID[n.ID]; m != nil {
			m.node, m.dead, m.wrapper = n, m.dead || n.Zombie(), m.wrapper || n.Wrapper
		} else {
			r.add(n)
		}
	}
	r.pin(r.all[known:])
	for _, m := range r.all[:known] {
		if !m.dead && f.Lookup(m.node.ID) == nil {
			m.hasExited() // it may only be hidden
		}
		if m.dead && m.handle != nil && m.node.PID != m.node.PGID {
			m.handle.release()
		}
	}
	s.findGroups()
}

// findGroups keeps the groups whose leader we hold, and in which every process is a target.
func (s *Stop) findGroups() {
	r, was := &s.roster, s.roster.groups
	r.groups = map[int]*member{}
	if s.forest.Restricted != "" {
		return
	}
	for pgid, leader := range was {
		if leader.groupLives() { // perhaps too briefly for any scan to see
			r.groups[pgid] = leader
		}
	}
	foreign := map[int]bool{}
	for n := range s.forest.All() {
		leader, m := r.byPID[n.PGID], r.byID[n.ID]
		switch {
		case leader == nil || leader.handle == nil || !leader.handle.reachesGroup():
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

// inHeldGroup reports whether a group that was wholly ours has lived on since.
// If so its number cannot have passed to a stranger, and all in it are ours.
func (s *Stop) inHeldGroup(pgid int) bool {
	leader := s.roster.groups[pgid]
	return leader != nil && leader.groupLives()
}

func (m *member) groupLives() bool { return m.handle.signalGroup(0) == nil }

// chase passes over the processes that the latest sweep lacks, and hands each
// new member to act the moment it is seen. It reports whether it found any, and
// whether some process, perhaps a stranger, slipped away unread.
func (s *Stop) chase(act func(*member)) (found, slipped bool) {
	if s.blind != nil {
		return false, false
	}
	r := &s.roster
	swept := func(pid int) bool {
		m := r.byPID[pid]
		return s.forest.Node(pid) != nil || s.corpses[pid] || m != nil && !m.dead
	}
	unsure := false
	slipped, s.blind = s.Eyes.Newcomers(swept, func(p *proctable.Process) {
		if s.corpses[p.PID] = p.Zombie(); p.Zombie() || r.byID[p.ID] != nil {
			return
		}
		n, sure := s.claim(p)
		if unsure = unsure || !sure; n != nil {
			s.plan.scope.held[n.ID], found = true, true
			act(r.add(n))
		}
	})
	return found, slipped || unsure
}

// claim decides whether a newcomer is a target. The forest is a moment old, so
// whatever it leans on is checked again, after the newcomer was read. If that
// has gone, the answer is not sure.
func (s *Stop) claim(p *proctable.Process) (target *model.Node, sure bool) {
	var above *model.Node
	parent := s.roster.byPID[p.PPID]
	if parent != nil && parent.node != nil && parent.node.Start <= p.Start && !parent.hasExited() {
		above = parent.node
	}
	n, witness := s.forest.Place(p, above)
	scope := s.plan.scope
	ours := false
	switch {
	case scope.shields(n) != "":
	case above != nil && (!above.Wrapper || n.Agent != nil) || s.inHeldGroup(p.PGID):
		ours = true
	case n.Agent == nil || !scope.covers(n.Agent):
	case witness == nil:
		ours = !pidRetaken(n.Agent, p)
	case witness.ID == scope.inside:
		ours = true
	case scope.held[witness.ID]:
		now, err := proctable.Read(witness.PID)
		if err != nil || now.ID != witness.ID || now.SID != witness.SID || now.PGID != witness.PGID {
			return nil, false
		}
		ours = true
	}
	if !ours {
		return nil, true
	}
	return n, true
}

// pidRetaken reports whether a marker that holds this agent's pid could mean a new holder of it.
func pidRetaken(a *model.Agent, p *proctable.Process) bool {
	ids := []proctable.ID{a.ID}
	if a.Core != nil {
		ids = append(ids, a.Top().ID)
	}
	for _, id := range ids {
		if id.PID == 0 {
			continue
		}
		holder, err := proctable.Read(id.PID)
		if err == nil && holder.ID != id && holder.Start <= p.Start || err != nil && !errors.Is(err, proctable.ErrGone) {
			return true
		}
	}
	return false
}

// allExited reports whether every known target has gone and no other can be found.
func (s *Stop) allExited() bool {
	if len(s.roster.living()) > 0 {
		return false
	}
	if s.proof != nil && s.proof() {
		return true
	}
	clean, until := 0, time.Now().Add(min(doubtTime, s.ladder.Budget/8))
	for pass := 0; clean < 2 && (pass < 2 || time.Now().Before(until)); pass++ {
		found, slipped := s.chase(s.onSight)
		if clean++; found {
			return false
		} else if slipped {
			clean = 0
		}
	}
	s.blurred = clean < 2
	return s.blind == nil && !s.someoneHides()
}

// onSight gives a newcomer what the current rung gives, before it can fork and exit.
func (s *Stop) onSight(m *member) {
	if s.ladder.rung == Term && !m.wrapper {
		m.term()
	}
}

// someoneHides reports whether the kernel knows of a member that no pass saw.
func (s *Stop) someoneHides() bool {
	visible := map[int]bool{}
	for n := range s.forest.All() {
		visible[n.PGID] = true // zombies keep a group in being too
	}
	for pgid, leader := range s.roster.groups {
		if !visible[pgid] && leader.groupLives() {
			return true
		}
	}
	denied := slices.ContainsFunc(s.roster.all, func(m *member) bool { return m.denied != nil })
	explained := denied || len(s.left.spared)+len(s.left.suspects) > 0 || s.forest.Restricted != ""
	return s.proof != nil && !explained
}
