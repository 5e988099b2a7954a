package actions

import (
	"errors"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// pass is how one pass over the newcomers went. A later one outweighs an earlier.
type pass uint8

const (
	passClean pass = iota
	// passSlipped lost some process, perhaps a stranger, before it could be judged.
	passSlipped
	// passUndecided met one that only a new look can judge.
	passUndecided
	passFound
	passFailed
)

// checkNewcomers reads the processes that the latest look lacks, and hands each
// new member to act the moment it is seen.
func (s *Stop) checkNewcomers(act func(*member)) (result pass) {
	if s.latest.err != nil {
		return passFailed
	}
	slipped, err := s.Observer.Newcomers(s.hasMet, func(p *proctable.Process) {
		s.latest.zombies[p.PID] = p.Zombie()
		if p.Zombie() || s.members.byID[p.ID] != nil {
			return
		}
		n, outcome := s.admit(p)
		result = max(result, outcome)
		if outcome == passFound {
			act(s.members.addNewcomer(n))
		}
	})
	s.latest.err = err
	if err != nil {
		s.members.makeRoom(err)
		return passFailed
	}
	if slipped {
		return max(result, passSlipped)
	}
	return result
}

// hasMet reports whether a pid needs no reading until the next look.
func (s *Stop) hasMet(pid int) bool {
	switch n := s.latest.newcomers.Node(pid); {
	case s.latest.zombies[pid]:
		return true
	case n == nil:
		return false
	case n == s.latest.forest.Node(pid):
		return !n.Newborn || n.Asker || s.scope.standingOf(n) != outside // on sight, its groups can be checked
	default:
		m := s.members.byID[n.ID]
		return m == nil || !m.dead
	}
}

// admit judges a newcomer, by the rules of a look. The forest is a moment old,
// so whatever the judgement leans on is checked again, after the newcomer was read.
func (s *Stop) admit(p *proctable.Process) (*model.Node, pass) {
	n, standing, sure := s.judge(p)
	if !sure { // its parent may just have exited
		now, err := s.Kernel.Read(p.PID)
		if err != nil || now.ID != p.ID || now.Zombie() {
			return nil, passSlipped
		}
		now.Details = p.Details
		n, standing, sure = s.judge(&now)
	}
	if !sure && n.Parent == nil && n.PPID > 1 {
		return nil, passSlipped // a later pass has met its parent
	}
	if !sure {
		return nil, passUndecided
	}
	s.latest.newcomers.Remember(n)
	if standing != outside {
		s.latest.gathering.record(n, standing)
	}
	if standing == target {
		return n, passFound
	}
	if standing.isLeft() {
		s.noteLeft(n)
	}
	delete(s.members.groups, n.PGID) // if that was wholly ours, it is not now
	return n, passClean
}

// judge returns a newcomer's standing, and whether all that this rests on still holds.
func (s *Stop) judge(p *proctable.Process) (_ *model.Node, _ standing, sure bool) {
	var readings model.Readings
	n, anchor := s.latest.newcomers.Place(p, &readings)
	for readings.Answer(s.Observer.Answer) {
		n, anchor = s.latest.newcomers.Place(p, &readings)
	}
	standing, leader := s.latest.gathering.decide(n)
	switch {
	case standing.isLeft() && standing != unsure:
		return n, standing, true
	case !s.parentHolds(n):
		return n, outside, false
	case standing != target:
		return n, standing, true
	case n.Detached && n.Evidence == model.EvidenceMarker && s.pidRetaken(n.DetachedFrom(), p):
		return n, outside, true
	}
	return n, target, s.staysInItsGroups(anchor) && s.staysInItsGroups(leader)
}

// parentHolds reports whether a newcomer's parent is the process that it was
// judged below. One that lives but is not known could be anybody.
func (s *Stop) parentHolds(n *model.Node) bool {
	if n.PPID <= 1 {
		return true
	}
	if n.Parent == nil {
		return s.isHidden(n.PPID)
	}
	now, err := s.Kernel.Read(n.PPID)
	return err == nil && now.ID == n.Parent.ID
}

// isHidden reports whether a parent is one that this user will never see. Its child is then judged as unsure.
func (s *Stop) isHidden(pid int) bool {
	_, err := s.Kernel.Read(pid)
	return err != nil && mayHideGroupMembers(s.latest.forest)
}

// staysInItsGroups reports whether a witness, if there is one, still holds the numbers of its session and group.
func (s *Stop) staysInItsGroups(witness *model.Node) bool {
	if witness == nil {
		return true
	}
	now, err := s.Kernel.Read(witness.PID)
	return err == nil && now.ID == witness.ID && now.SID == witness.SID && now.PGID == witness.PGID
}

// pidRetaken reports whether a marker that holds this agent's pid could mean a new holder of it.
func (s *Stop) pidRetaken(a *model.Agent, p *proctable.Process) bool {
	if s.mayHaveNewHolder(a.ID, p) {
		return true
	}
	return a.Core != nil && s.mayHaveNewHolder(a.Top().ID, p)
}

// mayHaveNewHolder reports whether an identity's pid may have belonged to another process by the time that p started.
func (s *Stop) mayHaveNewHolder(id proctable.ID, p *proctable.Process) bool {
	if id.PID == 0 {
		return false
	}
	holder, err := s.Kernel.Read(id.PID)
	if err != nil {
		return !errors.Is(err, proctable.ErrGone)
	}
	return holder.ID != id && holder.Start <= p.Start
}
