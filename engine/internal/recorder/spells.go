package recorder

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const (
	shortestJob = 2 * time.Second
	// mostJobs is how many of one agent get an event in one period. The rest are only counted.
	mostJobs  = 100
	mostPorts = 8
)

// sandboxes are the programs that agents put around a command.
var sandboxes = []string{"bwrap", "sandbox-exec", "codex-linux-sandbox"}

// spell is something that lasts: a job, a wait for the user, or a problem.
type spell struct {
	view.HistoryEvent
	// seen is the time of the latest listing that had it.
	seen time.Time
	// due is when to record it, if it lasts that long. isWritten means that this has been done before.
	due       time.Time
	isWritten bool
	exit      *proctable.ExitWatch
	// isNamed means that a job's Program is more than the shell that was given its command.
	isNamed bool
}

type spellKey struct {
	kind    view.HistoryKind
	id      view.ID
	problem string
}

// spellOf notes that something lasts, and has since a time.
func (o *owner) spellOf(key spellKey, began time.Time) (s *spell, isNew bool) {
	s = o.spells[key]
	isNew = s == nil
	if isNew {
		event := view.HistoryEvent{Time: view.At(began), Kind: key.kind, ID: key.id, Problem: key.problem, Unfinished: true}
		s = &spell{HistoryEvent: event}
		o.spells[key] = s
	}
	s.seen = o.recorder.now
	s.lastsUntil(s.seen)
	return s, isNew
}

func (s *spell) lastsUntil(end time.Time) { s.Millis = max(end.Sub(s.Time.Time).Milliseconds(), 0) }

func (s *spell) isWorthTelling() bool {
	return s.Kind != view.HistoryJob || s.Duration() >= shortestJob
}

func (o *owner) seeStatus(saying view.Saying) {
	if saying.Status != view.Waiting {
		return
	}
	key, since := spellKey{kind: view.HistoryWaiting}, saying.StatusSince.Time
	if since.IsZero() {
		since = o.recorder.now
	} else if earlier := o.spells[key]; earlier != nil && since.After(earlier.seen) { // it was answered, and asks again
		o.finish(key, earlier)
	}
	o.spellOf(key, since)
}

func (o *owner) seeProblem(top view.ID, p *view.Problem) {
	s, _ := o.spellOf(spellKey{view.HistoryProblem, top, p.Kind}, o.recorder.now)
	s.Brief = p.Brief
	if job := o.spells[spellKey{kind: view.HistoryJob, id: top}]; job != nil {
		s.Program, s.Worker = job.Program, job.Worker
	}
}

func (o *owner) seeJob(top *view.Process, below view.Trees) {
	isPlumbing := top.Mark == view.MarkService || (top.Spared && len(top.Ports) == 0)
	if top.Zombie() || isPlumbing {
		return
	}
	r, use := o.recorder, filter.UseOf(top)
	use.Add(filter.UseOf(below...))
	s, isNew := o.spellOf(spellKey{kind: view.HistoryJob, id: top.ID}, top.Started.Time)
	if isNew {
		s.due = s.Time.Add(eventDelay) // most are over by then, and so take one event
	}
	s.CPU += float64(use.Load) * r.loadTime.Seconds()
	if !o.about.Gone { // what a leftover used before is in its agent's story
		s.CPU = max(s.CPU, use.Time)
	}
	if use.Memory > s.Peak || !s.isNamed {
		s.Peak = max(s.Peak, use.Memory)
		s.nameBy(top, below)
	}
	s.addPorts(top)
	for _, p := range below {
		s.addPorts(p)
	}
	if s.exit == nil && top.Container == nil && s.Duration()+r.elapsed >= shortestJob { // which it can reach before the next listing
		s.exit = r.Exits.watchJob(top.ID)
	}
}

// nameBy takes the first process below the job's shell and, if that only runs others, the first that does more.
func (s *spell) nameBy(top *view.Process, below view.Trees) {
	s.Program = cmp.Or(s.Program, ShortName(top.Program))
	running := slices.DeleteFunc(append([]*view.Process{top}, below...), func(p *view.Process) bool {
		return p.Shell || p.Zombie() || slices.Contains(sandboxes, p.Program)
	})
	if len(running) == 0 {
		return
	}
	s.Program, s.Worker = ShortName(running[0].Program), ""
	s.isNamed = true
	if i := slices.IndexFunc(running, func(p *view.Process) bool { return !p.Wraps }); i > 0 {
		s.Worker = ShortName(running[i].Program)
	}
}

func (s *spell) addPorts(p *view.Process) {
	for _, port := range p.Ports {
		if len(s.Ports) < mostPorts && !slices.Contains(s.Ports, port) {
			s.Ports, s.due = append(slices.Clip(s.Ports), port), time.Time{}
		}
	}
}

// settle records what the latest listing lacks, and what is due.
func (o *owner) settle() {
	now := o.recorder.now
	for key, s := range o.spells {
		switch {
		case !s.seen.Equal(now):
			o.finish(key, s)
		case s.isWorthTelling() && !now.Before(s.due):
			o.write(s)
			s.due = now.Add(min(max(s.Duration(), period), history.RewriteEvery))
		}
	}
}

func (o *owner) finish(key spellKey, s *spell) {
	delete(o.spells, key)
	exit, hasExited := o.recorder.Exits.finish(s.exit)
	if hasExited {
		s.lastsUntil(exit.At)
		setStatus(&s.HistoryEvent, exit)
	}
	if !s.isWorthTelling() {
		return
	}
	s.Unfinished = s.Kind == view.HistoryJob && !hasExited && o.recorder.running()[s.ID]
	s.LeftRunning = s.Unfinished && !o.isPresent() && !o.about.Gone
	o.write(s)
}

func (o *owner) write(s *spell) {
	if s.Kind == view.HistoryJob && !s.isWritten {
		if o.jobsInPeriod == mostJobs {
			o.omit(s)
			return
		}
		o.jobsInPeriod++
	}
	s.isWritten = true
	event := s.HistoryEvent
	event.CPU = math.Round(100*event.CPU) / 100
	o.add(event)
}

// omit counts a job that has ended. One that lasts gets another chance.
func (o *owner) omit(s *spell) {
	if !s.Unfinished {
		o.record().OmittedJobs++
	}
}
