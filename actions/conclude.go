package actions

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// A parent gets reapTime to reap before its children are called zombies, and up
// to busyReapTime while it is running, since it may just be waiting for a core.
const reapTime, busyReapTime = 20 * time.Millisecond, 250 * time.Millisecond

func (s *Stop) intent() *Report {
	r := s.plan.Report()
	r.Outcome, r.Started = Unfinished, s.began
	return r
}

func (s *Stop) conclude() *Report {
	r := s.plan.blankReport(Stopped, s.began)
	now, stillHeld := time.Now(), map[int]bool{}
	reaping := &reaping{until: now.Add(reapTime), atMost: now.Add(min(busyReapTime, s.ladder.Budget-now.Sub(s.began)))}
	for _, m := range s.roster.all {
		e := s.fate(m, reaping)
		r.Processes = append(r.Processes, e)
		ports := s.plan.ports[e.ID]
		if e.Survived() {
			r.Outcome = Survivors
			for _, port := range ports {
				stillHeld[port] = true
			}
			continue
		}
		r.FreedBytes, r.FreedPorts = r.FreedBytes+m.memory, append(r.FreedPorts, ports...)
	}
	for id, ports := range s.plan.ports { // a socket may be shared with a process that was no target
		for _, port := range ports {
			stillHeld[port] = stillHeld[port] || s.roster.byID[id] == nil && s.forest.Lookup(id) != nil
		}
	}
	slices.Sort(r.FreedPorts)
	r.FreedPorts = slices.DeleteFunc(slices.Compact(r.FreedPorts), func(port int) bool { return stillHeld[port] })
	r.addLeft(s.stillLeft())
	s.qualify(r)
	r.Millis = time.Since(s.began).Milliseconds()
	return r
}

// stillLeft returns what was spared or suspect and runs on, even if the death
// of its agent has since cut it loose.
func (s *Stop) stillLeft() (spared, suspects []*model.Node) {
	listed := map[proctable.ID]bool{}
	keep := func(lists ...[]*model.Node) (kept []*model.Node) {
		for _, n := range slices.Concat(lists...) {
			if now := s.forest.Lookup(n.ID); now != nil && !now.Zombie() && !listed[n.ID] && s.roster.byID[n.ID] == nil {
				kept, listed[n.ID] = append(kept, n), true
			}
		}
		return kept
	}
	suspects = keep(s.plan.Suspects)
	spared = keep(s.plan.Spared, s.left.spared)
	return spared, append(suspects, keep(s.left.suspects)...)
}

func (s *Stop) fate(m *member, reaping *reaping) Entry {
	e := Entry{ID: m.node.ID, PID: m.node.PID, Command: m.command, Fate: Exited, Signals: append([]string{}, m.signals...), program: m.program}
	if m.killed {
		e.Fate = Killed
	}
	switch {
	case !m.hasExited() && m.denied != nil:
		e.Fate, e.Detail = Denied, m.denied.Error()
	case !m.dead:
		e.Fate, e.Detail = Stuck, fmt.Sprintf("state %c after SIGKILL; it is uninterruptible or traced, and ends when that does", m.node.State)
	case s.forest.Lookup(e.ID) != nil && m.handle != nil && !m.handle.unreaped:
		if p, remains := reaping.await(m.handle); remains && p.PPID != s.plan.scope.inside.PID {
			e.Fate, e.Detail = Zombie, (&model.Node{Process: &p, Parent: s.forest.Node(p.PPID)}).Reaper()
		}
	}
	return e
}

// reaping is the time that all of a stop's dead share to be reaped in.
type reaping struct{ until, atMost time.Time }

func (r *reaping) await(h *handle) (zombie proctable.Process, remains bool) {
	for {
		p, err := h.verify()
		if err != nil || time.Now().After(r.atMost) {
			return p, err == nil
		}
		if parent, err := proctable.Read(p.PPID); err == nil && parent.State == 'R' {
			r.until = time.Now().Add(reapTime)
		} else if time.Now().After(r.until) {
			return p, true
		}
		time.Sleep(time.Millisecond)
	}
}

// qualify says what the stop could not be sure of, and what the user must now do.
func (s *Stop) qualify(r *Report) {
	r.Proven = r.Outcome == Stopped && s.proof != nil && s.proof()
	switch {
	case s.blind != nil:
		r.Outcome = Survivors
		r.Notes = append(r.Notes, "members may remain, because the last sweep failed: "+s.blind.Error())
	case r.Outcome == Stopped && !s.clean && !r.Proven:
		r.Outcome = Survivors
		r.Notes = append(r.Notes, "members may remain: the budget ended before a sweep came back clean")
	case s.blurred && !r.Proven:
		r.Notes = append(r.Notes, "some processes came and went too fast to be read; `agtree ls` would show any that is a leftover")
	}
	for _, head := range s.plan.heads {
		if a := head.Names(); a != nil && a.Core.Terminal && s.roster.byID[a.ID] != nil && s.roster.byID[a.ID].killed {
			r.Notes = append(r.Notes, text.Clean(a.Title())+" was killed before it could restore its terminal; run `reset` there")
		}
	}
	if r.Mode == ModeKill && len(s.roster.all) > 0 {
		r.Notes = append(r.Notes, "without pidfds, each identity was checked just before its signal instead")
	}
}
