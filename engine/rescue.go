package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/internal/pressure"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// The graces of a stop that memory cannot wait for.
const shortGrace, shortKillGrace = time.Second, 500 * time.Millisecond

// rescue is what a rule does about one runaway.
type rescue struct {
	*runawayWatch
	shortage *pressure.Shortage
	job      *runawayJob
	// seen is the refresh that it begins with. The problem, and what the rule's filter takes of it, are as of then.
	seen    *refresh
	problem *view.Problem
	taken   []*filter.Subject
	request actions.Request

	pause actions.BriefPause
	// hurry is closed when memory has gone on falling, so that there is no time for a grace.
	hurry chan struct{}
}

// newRescue reads nothing.
func (w *runawayWatch) newRescue(seen *refresh, s *pressure.Shortage, job *runawayJob) *rescue {
	r := &rescue{runawayWatch: w, shortage: s, job: job, seen: seen, hurry: make(chan struct{})}
	r.problem = w.engine.runawayIn(seen.look, s)
	if r.problem == nil {
		return r
	}
	l := *seen.listing
	l.Problems = append(w.knownProblems(func(p *view.Problem) bool { return p.Kind != view.ProblemRunaway }), r.problem)
	selection := w.Filter.Select(&l, filter.Limits{ForRule: true})
	r.taken = selection.Take
	r.request = actions.Request{Use: actions.Use{Kept: seen.Kept}}.Picking(w.Filter, selection, "")
	r.request.SpareAgents = true
	return r
}

// knownProblems returns some of those that the subscription last found.
func (w *runawayWatch) knownProblems(picks func(*view.Problem) bool) []*view.Problem {
	latest := w.engine.latest.Load()
	if latest == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(latest.listing.Problems), func(p *view.Problem) bool { return !picks(p) })
}

// carryOut pauses the runaway before it looks again. The context only cuts it short: it never leaves the job paused by accident.
func (r *rescue) carryOut(ctx context.Context) {
	defer r.pause.Resume()
	if err := r.pause.Add(r.seen.Forest, r.request); err != nil {
		r.tellOnce(view.RuleFired, r.shortage.Summary, err)
		return
	}
	defer reserve.Lend()()
	defer r.hurryIfMemoryFalls()()

	var err error
	switch {
	case r.Do == config.DoPause:
		err = r.leavePaused()
	case r.makesRoom(ctx):
	default:
		err = r.stop()
	}
	if err != nil {
		r.tellOnce(view.RuleFired, r.shortage.Summary, err)
	}
}

// hurryIfMemoryFalls watches until done is called. A stop lets the job run again, and the job may ignore its signals.
func (r *rescue) hurryIfMemoryFalls() (done func()) {
	const checkEvery = 20 * time.Millisecond
	least := r.shortage.Available * 3 / 4
	finished, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for {
			select {
			case <-finished:
				return
			case <-time.After(checkEvery):
			}
			if left, isKnown := r.shortage.Gauge.Left(); isKnown && left < least {
				r.pause.Renew()
				close(r.hurry)
				return
			}
		}
	}()
	return func() {
		close(finished)
		<-ended
	}
}

// confirm looks afresh. It refuses a runaway that has turned out to be something that must stay, and pauses what that has just started.
func (r *rescue) confirm() (look, error) {
	observer := r.engine.observer().Fork()
	f, err := observer.LookWith(observe.Effort{Memory: proctable.Budget{Time: time.Millisecond}})
	if err != nil {
		return look{}, err
	}
	s := r.engine.completeLook(observer, f, false)
	owners := pressure.NewOwners(f, s.Kept)
	for _, top := range r.taken {
		if n := f.Lookup(top.ID); n != nil && !n.Zombie() && owners.WhyItStays(n) != "" {
			return s, view.Refuse("it has changed, and now %s", owners.WhyItStays(n))
		}
	}
	r.request.Kept = s.Kept
	return s, r.pause.Add(f, r.request)
}

func (r *rescue) stop() error {
	s, err := r.confirm()
	if err != nil {
		return err
	}
	agreed, err := plan(s.Look, r.request, 0)
	if err != nil {
		return err
	}
	r.tell(view.RuleFired, r.shortage.Summary, nil)
	_, err = r.stopQuickly(agreed)
	return err
}

// stopQuickly accepts cautions: neither a client nor a delicate command protects a proven runaway.
func (r *rescue) stopQuickly(agreed *view.Plan) (*view.Report, error) {
	timing := r.engine.config.Load().Timing.Fitted()
	timing.Grace, timing.KillGrace = min(timing.Grace, shortGrace), min(timing.KillGrace, shortKillGrace)
	report, err := r.engine.Stop(context.Background(), agreed, view.StopOptions{
		AcceptCautions: true, Cause: view.RuleCause + r.Name, Reason: r.shortage.Summary, Timing: &timing, Hurry: r.hurry,
	})
	if err == nil {
		r.Tell(view.Event{Schema: view.Schema, Time: view.At(time.Now()), Kind: view.StopEnded, Stop: report})
	}
	return report, err
}

// leavePaused is for a rule that pauses. It does so only once for a job: the user's resume wins.
func (r *rescue) leavePaused() error {
	s, err := r.confirm()
	if err != nil {
		return err
	}
	pause := view.Control{Action: view.Pause, Cause: view.RuleCause + r.Name, Reason: r.shortage.Summary}
	if _, err := r.engine.control(s, r.request, pause, false); err != nil {
		return err
	}
	r.job.isDone = true
	r.pause.Keep()
	r.tell(view.RuleFired, r.shortage.Summary, nil)
	return nil
}

// makesRoom stops the safe leftovers, and reports whether that has freed more than the job has grown. A job gets that chance once.
func (r *rescue) makesRoom(ctx context.Context) bool {
	if r.job.wasResumed || len(r.knownProblems(r.isSafeToTake)) == 0 {
		return false
	}
	freed := make(chan int64, 1)
	go func() { freed <- r.stopLeftovers(ctx) }()
	select {
	case <-r.hurry:
		return false
	case bytes := <-freed:
		if bytes <= r.shortage.Grown {
			return false
		}
		r.job.wasResumed = true
		r.tell(view.RuleLeftAlone, fmt.Sprintf("%s; leftovers have freed %s, so it may go on", r.shortage.Summary, text.Size(bytes)), nil)
		return true
	}
}

func (r *rescue) isSafeToTake(p *view.Problem) bool {
	return p.Safe && r.shortage.Gauge.Counts(p.TopRows()[0].PID)
}

// stopLeftovers takes what `agtree clean --yes` would, and returns the memory that it has freed.
func (r *rescue) stopLeftovers(ctx context.Context) (freed int64) {
	l, err := r.engine.Look(ctx, view.Query{})
	if err != nil {
		return 0
	}
	request := view.Request{Where: filter.AnyProblem, Unattended: true, SkipGone: true}
	for _, p := range l.Problems {
		if r.isSafeToTake(p) {
			request.Targets = append(request.Targets, p.Targets()...)
		}
	}
	if len(request.Targets) == 0 {
		return 0
	}
	agreed, err := r.engine.Plan(ctx, request)
	if err != nil || agreed.IsEmpty() || len(agreed.Report.Cautions) > 0 {
		return 0
	}
	agreed.Title = "the safe leftovers"
	report, err := r.stopQuickly(agreed)
	if err != nil {
		return 0
	}
	return report.FreedBytes
}

// tellOnce is for what would otherwise be said ten times a second.
func (r *rescue) tellOnce(kind view.EventKind, reason string, err error) {
	topic := string(kind)
	if err != nil {
		topic += view.Cause(err)
	}
	if r.job.told != topic {
		r.job.told = topic
		r.tell(kind, reason, err)
	}
}

func (r *rescue) tell(kind view.EventKind, reason string, err error) {
	firing := &view.Firing{Name: r.Name, Do: r.Do, Processes: []*view.Process{}, DryRun: r.DryRun, Reason: reason}
	e := view.Event{Schema: view.Schema, Time: view.At(time.Now()), Kind: kind, Rule: firing}
	for _, top := range r.taken {
		e.Agent, e.Leftover = top.Agent, top.Group
		firing.Processes = append(firing.Processes, top.Process)
	}
	if r.problem != nil {
		firing.Problems = []*view.Problem{r.problem}
	}
	if err != nil {
		firing.Error = view.Cause(err)
	}
	r.Tell(e.WithoutNames())
}
