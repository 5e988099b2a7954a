package actions

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// glance is how often exits are polled for; sweepEvery how often the table is, at most.
	glance     = 2 * time.Millisecond
	sweepEvery = 40 * time.Millisecond
)

// Eyes is how a stop sees. A stop has them to itself.
type Eyes interface {
	// Look reads everything afresh.
	Look() (*model.Forest, error)
	// Newcomers is proctable.Reader.Newcomers.
	Newcomers(skip func(pid int) bool, visit func(*proctable.Process)) (slipped bool, err error)
}

// Options says how to carry a plan out.
type Options struct {
	Timing
	Eyes Eyes
	// Record, if set, gets the report before the first signal, and again when it is complete.
	Record func(*Report)
	Force  bool
}

// Progress is where a stop stands.
type Progress struct {
	Rung Rung
	// Entered is when the rung began, and Allowed how long it may take.
	Entered time.Time
	Allowed time.Duration
	// Left counts the targets that still run.
	Left int
}

// Elapsed returns how much of the rung's time has passed.
func (p Progress) Elapsed(now time.Time) time.Duration {
	return max(min(now.Sub(p.Entered), p.Allowed), 0)
}

// Describe says how far the rung has come, such as "1.2s of 2s, 1 left".
func (p Progress) Describe(now time.Time) string {
	return fmt.Sprintf("%.1fs of %s, %d left", p.Elapsed(now).Seconds(), p.Allowed.Round(100*time.Millisecond), p.Left)
}

// Stop is a plan being carried out: the thin driver of a ladder.
type Stop struct {
	Options
	plan   *Plan
	began  time.Time
	ladder ladder
	roster roster
	// forest and left are from the latest sweep.
	forest *model.Forest
	left   *gathering
	// blind is why the latest sweep failed.
	blind error
	// clean means that the latest sweep left nothing to stop.
	clean bool
	// blurred means that it was clean only of the processes that lived long enough to be read.
	blurred bool
	// corpses are the pids of zombies met since that sweep.
	corpses map[int]bool
	// proof, if set, is the kernel's word that nothing is left.
	proof func() bool
	// leader is a handle on a group's leader that was taken before the stop.
	leader *handle

	forced   atomic.Bool
	progress atomic.Pointer[Progress]
	done     chan struct{}
	report   *Report
}

// Start carries out a plan in the background. The caller must not exit before
// Done: a frozen process cannot be thawed into what it was.
func Start(p *Plan, o Options) *Stop {
	s := newStop(p, o)
	go s.run()
	return s
}

func newStop(p *Plan, o Options) *Stop {
	s := &Stop{Options: o, plan: p, began: time.Now(), ladder: newLadder(o.Timing), forest: p.forest, done: make(chan struct{})}
	s.left = &gathering{spared: p.Spared, suspects: p.Suspects}
	s.forced.Store(o.Force)
	s.progress.Store(&Progress{Rung: Cancel, Entered: s.began, Allowed: s.ladder.Grace, Left: p.Running})
	return s
}

// Force skips to the Kill rung.
func (s *Stop) Force() { s.forced.Store(true) }

// Progress returns where the stop stands. It never blocks.
func (s *Stop) Progress() Progress { return *s.progress.Load() }

// Done is closed when the stop has ended.
func (s *Stop) Done() <-chan struct{} { return s.done }

// Wait returns the report, once the stop has ended.
func (s *Stop) Wait() *Report {
	<-s.done
	return s.report
}

func (s *Stop) run() {
	defer close(s.done)
	defer s.roster.release()
	s.roster.begin(s.leader, s.plan.heads, s.plan.Targets)
	s.record(s.intent())

	for {
		swept := time.Now()
		s.sweep()
		cost, before := time.Since(swept), s.ladder.rung
		s.clean = s.allExited()
		s.ladder = s.ladder.next(observation{
			headExited: s.headExited(), allExited: s.clean, force: s.forced.Load(), elapsed: time.Since(s.began),
		})
		s.publish()
		switch s.ladder.rung {
		case Cancel:
			if before != Cancel {
				s.cancel()
			}
		case Term:
			s.term()
		case Kill:
			s.kill()
		case Done:
			s.report = s.conclude()
			s.record(s.report)
			return
		}
		s.wait(max(sweepEvery, 3*cost))
	}
}

func (s *Stop) record(r *Report) {
	if s.Record != nil && len(r.Processes) > 0 {
		s.Record(r)
	}
}

func (s *Stop) publish() {
	l := s.ladder
	s.progress.Store(&Progress{l.rung, s.began.Add(l.entered), l.deadline() - l.entered, len(s.roster.living())})
}

// wait returns after a while, or as soon as the ladder might move.
func (s *Stop) wait(most time.Duration) {
	until := time.Now().Add(min(most, s.ladder.deadline()-time.Since(s.began)))
	awaited := s.roster.living()
	if s.ladder.rung == Cancel {
		awaited = s.roster.heads
	}
	for {
		time.Sleep(glance)
		for len(awaited) > 0 && (awaited[0].denied != nil || awaited[0].hasExited()) {
			awaited = awaited[1:]
		}
		if len(awaited) == 0 || !time.Now().Before(until) || s.forced.Load() && s.ladder.rung != Kill {
			return
		}
	}
}

// headExited counts a head that we may not signal too: there is nothing to wait for.
func (s *Stop) headExited() bool {
	return !slices.ContainsFunc(s.roster.heads, func(t *member) bool { return t.denied == nil && !t.hasExited() })
}
