package actions

import (
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// A hold keeps the next signal from some members, while others act on the one that they were asked with.
type hold struct {
	// awaited are those that were asked. They are among held.
	awaited, held []*member
	// until is when it ends at the latest, counted from the start of the stop.
	until time.Duration
	// resumes, if set, is continued at its end.
	resumes *member
}

func (h *hold) isOver(elapsed time.Duration) bool {
	return elapsed >= h.until || !slices.ContainsFunc(h.awaited, (*member).isAwaited)
}

// isAwaited is false for a member that has exited, or that we may not signal.
func (m *member) isAwaited() bool { return m.denied == nil && !m.hasExited() }

func (s *Stop) beginHold(h *hold) {
	h.held = append(h.held, h.awaited...)
	for _, m := range h.held {
		m.holds++
	}
	s.holds = append(s.holds, h)
}

// endHolds ends those that are over.
func (s *Stop) endHolds() {
	s.holds = slices.DeleteFunc(s.holds, func(h *hold) bool {
		if !h.isOver(s.elapsed()) {
			return false
		}
		for _, m := range h.held {
			m.holds--
		}
		if h.resumes != nil && s.members.send(h.resumes, unix.SIGCONT) {
			h.resumes.halted = false
		}
		return true
	})
}

func (s *Stop) hasHoldThatIsOver() bool {
	return slices.ContainsFunc(s.holds, func(h *hold) bool { return h.isOver(s.elapsed()) })
}

// mustWait reports whether a member is to get no SIGTERM for now.
func (s *Stop) mustWait(m *member) bool {
	return m.holds > 0 || s.saving.waits[m]
}

// needsAsking reports whether a member has yet to be asked in the way that it listens.
func (m *member) needsAsking() bool {
	if m.asked || m.rung != 0 || m.dead || m.wrapper {
		return false
	}
	return m.leadsDelicate() || m.node.ListensOnlyForInterrupt()
}

// askEachInItsWay asks those of some members for whom a plain SIGTERM would lose work.
// They have half of what is left of the rung before they get that too.
func (s *Stop) askEachInItsWay(members []*member) {
	halfway := (s.elapsed() + s.ladder.deadline()) / 2
	for _, m := range members {
		switch {
		case !m.needsAsking():
		case m.halted && s.mustWait(m): // its turn comes once what is below it has ended
		case m.leadsDelicate():
			s.askDelicate(m.delicate, halfway)
		case m.delicate != nil && s.mustWait(m): // it is a part of something that has been asked
		default:
			held := s.haltAround(m)
			s.ask(m, unix.SIGINT)
			s.beginHold(&hold{awaited: []*member{m}, held: held, until: halfway})
		}
	}
}

// ask sends a signal that a member can act on, even if it has been paused.
func (s *Stop) ask(m *member, sig unix.Signal) {
	if s.members.send(m, sig, unix.SIGCONT) {
		m.asked, m.halted = true, false
	}
}

// haltAround freezes the scripts above a member that is about to be asked, and returns all that must wait for it.
// A script that ran on would start its next command, and one that died on a terminal would hang the member up.
func (s *Stop) haltAround(m *member) (held []*member) {
	for _, above := range s.members.above(m) {
		n := above.node
		if n.IsAgentProgram() || above.asked {
			continue
		}
		// The kernel hangs up a group that is orphaned while a member is frozen, so its leader must stay.
		anchorsFrozen := len(held) > 0 && n.PID == n.PGID && n.PID != n.SID
		if above.wraps() || m.leadsDelicate() || anchorsFrozen {
			s.halt(above)
			held = append(held, above)
		}
	}
	return append(held, s.members.pipelineOf(m)...)
}

// halt freezes a member until its turn comes. Unlike the freeze before SIGKILL, that is undone by its next signal.
func (s *Stop) halt(m *member) {
	hasHadItsTurn := m.rung >= max(s.ladder.rung, view.Cancel)
	if !m.halted && !hasHadItsTurn {
		m.halted = s.members.send(m, unix.SIGSTOP)
	}
}

// releaseHalted goes on with the scripts for which there is nothing left to wait for.
func (s *Stop) releaseHalted() {
	halted := slices.DeleteFunc(s.members.living(), func(m *member) bool { return !m.halted })
	s.askEachInItsWay(halted)
	for _, m := range halted {
		if m.halted && !s.mustWait(m) {
			s.members.climb(m, s.ladder.rung)
		}
	}
}

// passOverWrappers takes away the turn of each head that only wraps something which has to be asked.
// A program that listens for SIGINT gets that turn, if nothing but wrappers are above it.
func (s *Stop) passOverWrappers() {
	r := &s.members
	isHead, isPassedOver := map[*member]bool{}, map[*member]bool{}
	for _, head := range r.heads {
		isHead[head] = true
	}
	for _, m := range r.all {
		if !m.needsAsking() {
			continue
		}
		inherits := !m.leadsDelicate()
		for _, above := range r.above(m) {
			inherits = inherits && above.wraps()
			if isHead[above] && above.wraps() {
				isPassedOver[above] = true
			}
			if isHead[above] && inherits {
				r.heads = append(r.heads, m)
				break
			}
		}
	}
	r.heads = slices.DeleteFunc(r.heads, func(head *member) bool { return isPassedOver[head] })
}

func (m *member) wraps() bool {
	return !m.node.IsAgentProgram() && (m.node.IsShell() || m.node.Wraps())
}

// above returns the living members that a member descends from, nearest first.
func (r *memberList) above(m *member) (members []*member) {
	for n := m.node; n.Parent != nil && !n.Detached; n = n.Parent {
		parent := r.byID[n.Parent.ID]
		if parent == nil || parent.wrapper {
			break
		}
		if !parent.dead {
			members = append(members, parent)
		}
	}
	return members
}

// pipelineOf returns the members that read a member's output, and those that write its input.
// If the first ended, it would get SIGPIPE in mid-cleanup. If the second did, it would take its input for complete.
func (r *memberList) pipelineOf(m *member) (pipeline []*member) {
	met := map[*member]bool{m: true}
	for _, direction := range []proctable.ChannelKind{proctable.PipeOut, proctable.PipeIn} {
		for queue := []*member{m}; len(queue) > 0; queue = queue[1:] {
			for _, next := range r.neighbours(queue[0], direction) {
				if !met[next] && !next.node.IsAgentProgram() {
					met[next] = true
					pipeline, queue = append(pipeline, next), append(queue, next)
				}
			}
		}
	}
	return pipeline
}

// neighbours returns the members whose stdio is at the far end of a member's own, in one direction.
func (r *memberList) neighbours(m *member, direction proctable.ChannelKind) (members []*member) {
	if r.byStdio == nil {
		r.byStdio = map[proctable.End][]*member{}
		for _, other := range r.all {
			for _, pipe := range other.stdio {
				r.byStdio[pipe.End] = append(r.byStdio[pipe.End], other)
			}
		}
	}
	for _, pipe := range m.stdio {
		if pipe.Kind == direction {
			members = append(members, r.byStdio[pipe.FarEnd]...)
		}
	}
	return members
}
