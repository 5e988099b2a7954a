package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// Plan looks afresh, checks a request against the guards, and returns what a stop would do. It sends no signal.
func (e *Engine) Plan(ctx context.Context, written view.Request) (*view.Plan, error) {
	return e.PlanFor(ctx, written, "")
}

// PlanFor is Plan for what Control would take with an action.
func (e *Engine) PlanFor(ctx context.Context, written view.Request, action view.Action) (*view.Plan, error) {
	s, r, err := e.prepare(ctx, written, action)
	if err != nil {
		return nil, err
	}
	p, err := plan(s.Look, r, 0)
	if err == nil && p.Report.Cwd == "" && len(p.Targets) > 0 {
		p.Report.Cwd = proctable.Cwd(p.Targets[0].PID)
	}
	return p, err
}

// measureToAct is how long a plan waits for figures that decide what it takes. Forks of a large program can take seconds.
const measureToAct = 20 * time.Second

// planOvertime is how much longer a plan reads memory on a machine that keeps it from a core.
const planOvertime = 400 * time.Millisecond

// effortFor takes time only over what a filter asks, since a stop is most wanted on a busy machine.
func effortFor(where filter.Filter) observe.Effort {
	effort := observe.Effort{
		Memory:     proctable.Budget{Time: forReader.Memory.Time, Overtime: planOvertime, Samples: true},
		Containers: usageWait,
	}
	if where.NeedsMemory() {
		effort.Memory.Time, effort.Memory.Samples = measureToAct, false
	}
	if where.NeedsLoad() {
		effort.Load = sampleTime
	}
	if !where.IsEmpty() {
		effort.AsksTitles, effort.TitleWait = true, titleWait
	}
	return effort
}

// prepare looks afresh, and turns a request's filter into targets.
func (e *Engine) prepare(ctx context.Context, written view.Request, action view.Action) (s look, r actions.Request, err error) {
	written.Targets = slices.Clone(written.Targets)
	for i, target := range written.Targets {
		if written.Targets[i], err = e.withoutBranch(ctx, target); err != nil {
			return s, r, err
		}
	}
	if r, err = e.parse(written); err != nil {
		return s, r, err
	}
	where, err := filter.Parse(written.Where)
	if err != nil {
		return s, r, err
	}
	observer, effort := e.observer(), effortFor(where)
	if written.Unattended {
		observer = observer.Fork()       // it runs beside a subscription, whose details only a display should trust
		effort.Containers = measureToAct // traffic that began a moment ago must count, however slow the engine is
	}
	if where.NeedsProblems() && !written.Unattended { // whoever applies a rule has watched already
		if err := e.watch(ctx, observer); err != nil {
			return s, r, err
		}
	}
	f, err := takeLook(ctx, observer, effort)
	if err != nil {
		return s, r, err
	}
	if s, err = e.completeLookFor(observer, f, r.Targets); err != nil {
		return s, r, err
	}
	r.Use = s.use().For(action)
	listing := func() *view.Listing { return e.listing(&present.Presenter{}, s, view.Query{}, diagnosisFor(where)) }
	r, err = narrow(r, written, action, s.Look, listing)
	return s, r, err
}

func (e *Engine) parse(written view.Request) (actions.Request, error) {
	r, err := actions.ParseRequest(written)
	r.ReadOnly = e.readOnly
	return r, err
}

func plan(s present.Look, r actions.Request, entries int) (*view.Plan, error) {
	p, err := actions.NewPlan(s.Forest, s.Ports, r)
	if err != nil {
		return nil, err
	}
	return p.View(entries), nil
}

// Stop carries out a plan, and logs it. It first plans again on a fresh look at
// the same identities; with an error, no signal was sent. The context counts
// only until then: a stop that has begun always runs to its end, within its budget.
func (e *Engine) Stop(ctx context.Context, agreed *view.Plan, o view.StopOptions) (*view.Report, error) {
	if err := e.admit(agreed, o); err != nil {
		return nil, err
	}
	defer e.stops.Done()
	defer reserve.Lend()()
	observer := e.observer().Fork()
	defer e.observer().LearnFrom(observer)
	options := e.stopOptions(observer)
	options.Cause, options.Reason = o.Cause, o.Reason
	options.Force, options.Notify = o.Force, o.Progress
	e.tellOfChange(&options, o.Cause, o.Reason)
	if o.Timing != nil {
		options.Timing = *o.Timing
	}

	stop, err := actions.Begin(func(f *model.Forest) (*actions.Plan, error) {
		r, err := e.parse(agreed.Request)
		if err != nil {
			return nil, err
		}
		s, _ := e.completeLookFor(observer, f, r.Targets) // the ports only adorn the report
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		return actions.Confirm(f, s.Ports, s.use(), agreed)
	}, options)
	if err != nil {
		return nil, err
	}
	select {
	case <-o.Hurry:
		stop.Force()
	case <-stop.Done():
	}
	report := stop.Wait()
	e.announce(report)
	return report, nil
}

// admit counts a stop as under way, unless it may not begin.
func (e *Engine) admit(agreed *view.Plan, o view.StopOptions) error {
	switch {
	case e.readOnly:
		return view.Refuse("agtree is read-only")
	case agreed == nil || agreed.Report == nil || agreed.Made <= 0:
		return view.Refuse("a stop needs a plan from Plan or Preview")
	case len(agreed.Report.Cautions) > 0 && !o.AcceptCautions:
		return view.Refuse("%s, and nobody has agreed to that", strings.Join(agreed.Report.Cautions, "; "))
	case o.Timing != nil && min(o.Timing.Grace, o.Timing.KillGrace, o.Timing.Budget) < 0:
		return view.Refuse("a grace or a budget cannot be negative")
	}
	return e.beginChange()
}

// beginChange makes Close wait for a call of e.stops.Done.
func (e *Engine) beginChange() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.closed {
		return ErrClosed
	}
	e.stops.Add(1)
	return nil
}

func (e *Engine) stopOptions(observer *observe.Observer) actions.Options {
	o := actions.Options{
		Timing:          e.config.Load().Timing,
		Observer:        observer,
		Record:          e.log.RecordStop,
		RestoreTerminal: actions.RestoreTerminal,
		HasProved:       e.observing.Store.HasProof,
		Folder:          proctable.Cwd,
		UnfinishedInGit: git.Unfinished,
		OpenLimiter:     openLimiter,
		FreedOnDisk:     observer.FreedOnDisk,
	}
	if engines := e.observing.Engines; engines != nil {
		o.StopContainer, o.Execs = engines.Stop, engines.Execs
	}
	if e.observing.Link != nil {
		o.Interrupt = e.observing.Link.Interrupt
	}
	return o
}
