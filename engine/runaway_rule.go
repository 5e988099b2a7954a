package engine

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/actions/oomscore"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/internal/pressure"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/shortage"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// RunawayRule is a rule of the config that stops or pauses runaways.
type RunawayRule struct {
	*config.Rule
	// DryRun only tells what it would do.
	DryRun bool
	// Tell gets its events. It must not block.
	Tell func(view.Event)
}

// runawayWatch is one call of TakeRunaways. But for own, it is used by one goroutine.
type runawayWatch struct {
	RunawayRule
	engine *Engine
	// own is the latest of the refreshes that it makes while memory falls.
	own atomic.Pointer[refresh]
	// jobs has what it remembers of each cause of a shortage.
	jobs map[view.ID]*runawayJob

	scores oomscore.Scores
	// scored is the refresh that the scores go by, and areRaised whether jobs have the raised one.
	scored    *refresh
	areRaised bool
	// blamedOther is when the cause was last something that it may not take.
	blamedOther time.Time
}

// runawayJob is what a rule remembers of one.
type runawayJob struct {
	// first and last are the ends of the latest time for which it was the cause, without a break.
	first, last time.Time
	// told is the latest thing that was said of it.
	told       string
	wasResumed bool
	// isDone means that the rule will not act on it again.
	isDone bool
}

// TakeRunaways applies a rule until the context ends, and then until nothing is left paused. It needs a subscription or a
// display to refresh beside it. It fails at once on a system where it cannot tell what memory is available.
func (e *Engine) TakeRunaways(ctx context.Context, rule RunawayRule) error {
	if _, err := proctable.ReadMemory(); err != nil {
		return err
	}
	if e.readOnly {
		return view.Refuse("agtree is read-only")
	}
	if err := e.beginChange(); err != nil {
		return err
	}
	defer e.stops.Done()

	w := &runawayWatch{RunawayRule: rule, engine: e, jobs: map[view.ID]*runawayJob{}}
	falling := make(chan struct{}, 1)
	var looking sync.WaitGroup
	looking.Go(func() { w.lookWhile(falling) })
	w.check(ctx, falling)
	close(falling)
	looking.Wait()
	w.refresh() // for the processes that have inherited a score since
	w.setScores(false)
	return nil
}

// check is the quick loop. It reads only counters, and leaves looks to another goroutine.
func (w *runawayWatch) check(ctx context.Context, falling chan struct{}) {
	due := time.NewTimer(0)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-due.C:
		case <-w.engine.subscriptionLooked: // with plenty of memory, that always comes first, so the rule costs no wake-up
		}
		status := w.engine.pressure.Check()
		if status.IsFalling && len(falling) == 0 {
			falling <- struct{}{}
		}
		if status.Shortage != nil && w.latest() != nil {
			w.meet(ctx, status.Shortage)
		}
		w.setScores(time.Since(w.blamedOther) > shortage.Window)
		due.Reset(status.CheckAgainIn)
	}
}

// lookWhile keeps the forest fresh while memory falls, since a job can start and fill it between two looks of a watcher.
func (w *runawayWatch) lookWhile(falling <-chan struct{}) {
	const leastRest = 200 * time.Millisecond
	for range falling {
		began := time.Now()
		w.refresh()
		time.Sleep(max(time.Since(began), leastRest))
	}
}

func (w *runawayWatch) refresh() {
	e := w.engine
	f, err := e.observer().Refresh(observe.Display{})
	if err != nil {
		return // the subscription tells of it
	}
	s := e.completeLook(e.observer(), f, false)
	w.own.Store(&refresh{look: s, listing: e.listing(&present.Presenter{}, s, view.Query{}, withoutProblems)})
	e.pressure.See(f, s.Kept)
}

// latest returns the newest refresh, whoever made it; or nil.
func (w *runawayWatch) latest() *refresh {
	own, other := w.own.Load(), w.engine.latest.Load()
	if own == nil || (other != nil && other.Now > own.Now) {
		return other
	}
	return own
}

// setScores offers jobs to the kernel, in case that has to act. They are no better victims while something else is the cause.
func (w *runawayWatch) setScores(raise bool) {
	seen := w.latest()
	if w.DryRun || seen == nil || seen.Foreign {
		return
	}
	if seen == w.scored && raise == w.areRaised {
		return
	}
	w.scored, w.areRaised = seen, raise
	owners := pressure.NewOwners(seen.Forest, seen.Kept)
	w.scores.Set(seen.Forest, func(n *model.Node) bool { return raise && owners.WhyItStays(n) == "" })
}

// meet acts on a shortage, or says once why it does not.
func (w *runawayWatch) meet(ctx context.Context, s *pressure.Shortage) {
	seen := w.latest()
	cause := seen.Lookup(s.Cause)
	if cause == nil {
		return
	}
	job := w.noteCause(seen, cause)
	r := w.newRescue(seen, s, job)
	switch {
	case len(s.Tops) == 0:
		w.blamedOther = time.Now()
		r.tellOnce(view.RuleLeftAlone, s.Summary+", so nothing is stopped", nil)
	case len(r.taken) == 0:
		r.tellOnce(view.RuleLeftAlone, s.Summary+"; the rest of the rule's filter does not match it", nil)
	case job.isDone || job.last.Sub(job.first) < w.For:
	case w.DryRun:
		r.tellOnce(view.RuleFired, s.Summary, nil)
	default:
		r.carryOut(ctx)
		w.engine.pressure.ForgetGrowth()
	}
}

// noteCause also forgets the jobs that have exited.
func (w *runawayWatch) noteCause(seen *refresh, cause *model.Node) *runawayJob {
	const longestBreak = 3 * time.Second
	for id := range w.jobs {
		if seen.Lookup(id) == nil {
			delete(w.jobs, id)
		}
	}
	id := cause.Job().ID
	if w.jobs[id] == nil {
		w.jobs[id] = &runawayJob{}
	}
	job, now := w.jobs[id], time.Now()
	if now.Sub(job.last) > longestBreak {
		job.first = now
	}
	job.last = now
	return job
}
