package actions

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// A parent gets reapTime to reap before its children are called zombies, and up
// to busyReapTime while it is running, since it may just be waiting for a core.
const reapTime, busyReapTime = 20 * time.Millisecond, 250 * time.Millisecond

func (s *Stop) intent() *view.Report {
	r := s.plan.Report()
	r.Outcome, r.Started, r.Cause = view.Unfinished, s.began, s.Cause
	return r
}

func (s *Stop) conclude() *view.Report {
	r := s.plan.blankReport(view.Stopped, s.began, s.Kernel.Mode())
	r.Cause = s.Cause
	now := s.Kernel.Now()
	reaping := &reaping{kernel: s.Kernel, until: now.Add(reapTime), atMost: now.Add(min(busyReapTime, s.ladder.Budget-s.elapsed()))}
	var freed view.Tally
	for _, m := range s.roster.all {
		e := s.fate(m, reaping)
		if r.Processes = append(r.Processes, e); !e.Survived() {
			freed.Add(m.memory)
		}
		if m.wasZombie {
			r.Zombies++
		} else if !e.Survived() && s.plan.isLate(m.node) {
			r.Late++
		}
	}
	r.FreedBytes, r.MemEstimated = freed.Bytes, freed.IsEstimate()
	for _, n := range s.left {
		if s.roster.byID[n.ID] == nil && s.stillRuns(n.ID) {
			r.Processes = append(r.Processes, s.scope.leftEntry(n))
		}
	}
	if slices.ContainsFunc(r.Processes, view.Entry.Survived) {
		r.Outcome = view.Survivors
	}
	r.FreedPorts = s.freedPorts()
	s.checkRestarts(r)
	s.reportContainers(r)
	s.noteHalfDone()
	s.mendTerminals()
	r.Notes = append(r.Notes, s.notes...)
	s.qualify(r)
	r.Millis = s.elapsed().Milliseconds()
	return r
}

// isLate reports whether a target is not one that was agreed to.
func (p *Plan) isLate(n *model.Node) bool {
	return p.scope.confirmed != nil && !p.scope.confirmed[n.ID]
}

func (s *Stop) stillRuns(id proctable.ID) bool {
	p, err := s.Kernel.Read(id.PID)
	return err == nil && p.ID == id && !p.Zombie() || err != nil && !errors.Is(err, proctable.ErrGone)
}

// freedPorts are those whose every holder has ended: a socket may be shared with a process that was no target.
func (s *Stop) freedPorts() []int {
	freed, held := []int{}, map[int]bool{}
	for id, ports := range s.plan.ports {
		m := s.roster.byID[id]
		if m != nil && m.dead {
			freed = append(freed, ports...)
		} else if m != nil || s.latest.forest.Lookup(id) != nil {
			for _, port := range ports {
				held[port] = true
			}
		}
	}
	slices.Sort(freed)
	return slices.DeleteFunc(slices.Compact(freed), func(port int) bool { return held[port] })
}

func (s *Stop) fate(m *member, reaping *reaping) view.Entry {
	e := view.Entry{ID: m.node.ID, PID: m.node.PID, Command: m.command, Fate: view.Exited, Signals: append([]string{}, m.signals...), Program: m.program}
	if m.rung == view.Kill {
		e.Fate = view.Killed
	}
	if m.isRelay {
		e.Detail = whyRelayIsKilled
	}
	switch {
	case !m.hasExited() && m.denied == nil && s.saving.lives[m]:
		e.Fate, e.Detail = view.Saving, m.whyItSaves()
	case !m.hasExited():
		e.Fate, e.Detail = m.whyItSurvives()
	case s.latest.forest.Lookup(e.ID) != nil && m.handle != nil && !m.handle.Unreaped:
		if p, remains := reaping.await(m); remains && p.PPID != s.scope.inside.PID {
			p.Tracer = s.latest.forest.Lookup(e.ID).Tracer
			e.Fate, e.Detail = view.Zombie, (&model.Node{Process: &p, Parent: s.latest.forest.Node(p.PPID)}).Reaper()
		}
	}
	return e
}

func (m *member) whyItSaves() string {
	if m.leadsDelicate() {
		return "it is still saving, so it was left to finish; --force kills it"
	}
	return "it is part of a command that is still saving"
}

func (m *member) whyItSurvives() (view.Fate, string) {
	switch {
	case m.denied != nil:
		return view.Denied, m.denied.Error()
	case m.failed != nil && m.frozen:
		return view.Stuck, "it is frozen, and SIGKILL could not be sent: " + m.failed.Error()
	case m.failed != nil:
		return view.Stuck, "it could not be signalled: " + m.failed.Error()
	case m.rung != view.Kill:
		return view.Stuck, "the stop ended before it got SIGKILL"
	case m.node.State == 'R':
		return view.Stuck, "it got SIGKILL, and was still running in the kernel or waiting for a core"
	}
	return view.Stuck, fmt.Sprintf("state %c after SIGKILL; it is uninterruptible or traced, and ends when that does", m.node.State)
}

// reaping is the time that all of a stop's dead share to be reaped in.
type reaping struct {
	kernel        Kernel
	until, atMost time.Time
}

func (r *reaping) await(m *member) (zombie proctable.Process, remains bool) {
	for {
		p, err := m.handle.Verify()
		if err != nil || r.kernel.Now().After(r.atMost) {
			return p, err == nil
		}
		if parent, err := r.kernel.Read(p.PPID); err == nil && parent.State == 'R' {
			r.until = r.kernel.Now().Add(reapTime)
		} else if r.kernel.Now().After(r.until) {
			return p, true
		}
		r.kernel.Sleep(time.Millisecond)
	}
}

// keepersHaveProved is for a stop from outside of nothing but contained agents.
func (s *Stop) keepersHaveProved() bool {
	unproved := func(head *model.Node) bool { return !head.Wrapper || !s.HasProved(head.ID) }
	return s.HasProved != nil && s.failure == nil && len(s.plan.heads) > 0 && len(s.left) == 0 && !s.scope.takesLeftovers() &&
		!slices.ContainsFunc(s.plan.heads, unproved)
}

// hasProvedNoneLeft reports whether the kernel has confirmed that no process remains, and nothing may remain in a container.
func (s *Stop) hasProvedNoneLeft(r *view.Report) bool {
	if r.Outcome != view.Stopped {
		return false
	}
	if len(s.plan.doomed) < len(r.Containers) || len(r.Execs) > 0 || r.EnginesUnasked {
		return false
	}
	if slices.ContainsFunc(s.roster.all, s.mayHaveLeftContainer) {
		return false
	}
	return (s.proof != nil && s.proof()) || s.keepersHaveProved()
}

// qualify says what the stop could not be sure of, and what the user must now do.
func (s *Stop) qualify(r *view.Report) {
	r.Proven = s.hasProvedNoneLeft(r)
	if !r.Proven {
		// The passes that ended the stop have made up for any churn.
		addDoubts(r, slices.DeleteFunc(slices.Concat(s.plan.Doubts, s.scope.doubts(s.latest.forest)), func(d view.Doubt) bool {
			return d.Kind == view.DoubtChurn || d.Process != proctable.ID{} && !s.stillRuns(d.Process)
		})...)
	}
	if d := s.blindDoubt(); d != nil && !r.Proven {
		addDoubts(r, *d)
	}
	if s.failure != nil && !r.Proven && (r.Outcome == view.Stopped || s.failure != budgetEnded) {
		r.Outcome = view.Survivors
		addDoubts(r, *s.failure)
	}
	if r.Mode == view.ModeKill && len(s.roster.all) > 0 {
		r.Notes = append(r.Notes, "without pidfds, each identity was checked just before its signal instead")
	}
}

// blindDoubt is for an orphan that only a Mac must miss. The forest's own doubts end with their agent.
func (s *Stop) blindDoubt() *view.Doubt {
	met := slices.Concat(s.plan.Targets, s.left)
	for _, a := range slices.Concat(s.plan.forest.Agents, s.plan.forest.Leftovers) {
		if s.scope.coverageOf(a) != 0 && len(met) > 0 {
			return s.latest.forest.BlindDoubt(met[0].UID, a.ID.Start, func(n *model.Node) bool { return s.scope.standingOf(n) != outside })
		}
	}
	return nil
}
