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
	r.Outcome = view.Unfinished
	r.Started = s.began
	r.Cause, r.Reason = s.Cause, s.Reason
	return r
}

func (s *Stop) conclude() *view.Report {
	r := s.plan.blankReport(view.Stopped, s.began, s.Kernel.Mode())
	r.Cause, r.Reason = s.Cause, s.Reason
	now := s.Kernel.Now()
	reaping := &reaping{kernel: s.Kernel, until: now.Add(reapTime), atMost: now.Add(min(busyReapTime, s.ladder.Budget-s.elapsed()))}
	var freed view.Tally
	for _, m := range s.members.all {
		e := s.fate(m, reaping)
		r.Processes = append(r.Processes, e)
		if !e.Survived() {
			freed.Add(m.memory)
		}
		if m.wasZombie {
			r.Zombies++
		} else if !e.Survived() && s.plan.isLate(m.node) {
			r.Late++
		}
	}
	r.FreedBytes, r.MemEstimated = freed.Bytes, freed.IsEstimate()
	if s.failure != nil || s.hasKernelsProof() { // no search has ended the stop
		s.noteExitsOfLeft()
	}
	for _, n := range s.left {
		if s.members.byID[n.ID] == nil && !s.exitedOfLeft[n.ID] {
			r.Processes = append(r.Processes, s.scope.leftEntry(n))
		}
	}
	if slices.ContainsFunc(r.Processes, view.Entry.Survived) {
		r.Outcome = view.Survivors
	}
	r.FreedPorts = s.freedPorts()
	if s.freedOnDisk != nil {
		r.FreedDisk = s.freedOnDisk()
	}
	s.checkRestarts(r)
	s.reportContainers(r)
	s.noteHalfDone()
	s.restoreTerminals()
	s.noteHowToResume()
	r.Notes = append(r.Notes, s.notes...)
	s.qualify(r)
	r.Millis = s.elapsed().Milliseconds()
	return r
}

// isLate reports whether a target is not one that was agreed to.
func (p *Plan) isLate(n *model.Node) bool {
	return p.scope.confirmed != nil && !p.scope.confirmed[n.ID]
}

// mayStillRun is true for a process that cannot be read.
func (s *Stop) mayStillRun(id proctable.ID) bool {
	p, err := s.Kernel.Read(id.PID)
	if err != nil {
		return !errors.Is(err, proctable.ErrGone)
	}
	return p.ID == id && !p.Zombie()
}

// freedPorts are those whose every holder has ended: a socket may be shared with a process that was no target.
func (s *Stop) freedPorts() []int {
	freed, held := []int{}, map[int]bool{}
	for id, ports := range s.plan.ports {
		m := s.members.byID[id]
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
	e := view.Entry{
		ID: m.node.ID, PID: m.node.PID, Command: m.command, Program: m.program,
		Fate: view.Exited, Signals: append([]string{}, m.signals...),
	}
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
