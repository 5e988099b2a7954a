package engine

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"github.com/agtree/agtree/engine/internal/diagnose"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// sampleTime is how long a single look measures load over.
const sampleTime = 100 * time.Millisecond

// titleWait is how long a single look waits for tmux.
const titleWait = 300 * time.Millisecond

// usageWait is how long a single look waits to hear what containers use.
const usageWait = 500 * time.Millisecond

var (
	// forVerdict is the effort of a look that only has to say what agents are doing.
	forVerdict = observe.Effort{Containers: usageWait, AsksTitles: true, TitleWait: titleWait}
	// forReader is that of a look that somebody will read.
	forReader = observe.Effort{
		Memory:     proctable.Budget{Time: 100 * time.Millisecond, Overtime: 2 * time.Second},
		Containers: usageWait,
		AsksTitles: true, TitleWait: titleWait,
	}
)

var errNoPorts = errors.New("ports are unavailable on this system; name the process by its pid")

// Look reads every process afresh, and returns the agents and what they left.
// If little memory is left it first watches for a second, to tell whether that is falling.
func (e *Engine) Look(ctx context.Context, q view.Query) (*view.Listing, error) {
	if q.Hasty {
		return e.summarize(ctx)
	}
	if q.Watch {
		if err := e.watch(ctx, e.observer()); err != nil {
			return nil, err
		}
	}
	effort := forReader
	if q.Sample {
		effort.Load = sampleTime
	}
	f, err := takeLook(ctx, e.observer(), effort)
	if err == nil && !q.Watch && e.needsSecondLook(f) {
		if err = awaitSecondLook(ctx); err == nil {
			f, err = takeLook(ctx, e.observer(), effort)
		}
	}
	if err != nil {
		return nil, err
	}
	return e.list(e.completeLook(e.observer(), f, q.All), q), nil
}

func (e *Engine) summarize(ctx context.Context) (*view.Listing, error) {
	observing := e.separateOptions()
	observing.Summary = true
	observer := observe.New(observing)
	f, err := takeLook(ctx, observer, forVerdict)
	if err != nil {
		return nil, err
	}
	return e.listing(&present.Presenter{}, e.completeLook(observer, f, false), view.Query{}, withProblemsCounted), nil
}

func takeLook(ctx context.Context, o *observe.Observer, effort observe.Effort) (*model.Forest, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := o.LookWith(effort)
	if err != nil {
		return nil, explainLook(err)
	}
	return f, nil
}

func explainLook(err error) error {
	if errors.Is(err, proctable.ErrUnsupported) {
		return fmt.Errorf("%w; agtree works on Linux and macOS", err)
	}
	return fmt.Errorf("%w; `agtree doctor` may say why", err)
}

func (e *Engine) list(s look, q view.Query) *view.Listing {
	go e.observer().SaveSoon()
	e.presenting.Lock()
	defer e.presenting.Unlock()
	return e.listing(&e.presenter, s, q, withProblemsInFull)
}

// withActivity adds folders and times of quiet to a look, which is good until done.
func (e *Engine) withActivity(s look) (_ look, done func()) {
	s.Folders, s.Places = s.observer.Folders(s.Forest)
	s.Host = e.host
	s.Activity, done = s.observer.Activity(s.Forest, e.readEvery())
	s.Awake = proctable.Awake() - (proctable.Now().Now - s.Now)
	return s, done
}

func (e *Engine) listing(p *present.Presenter, s look, q view.Query, depth diagnosis) *view.Listing {
	if q.Usage {
		s.Usage = s.observer.Usage(s.Forest, q.All)
	}
	s, done := e.withActivity(s)
	l := p.Listing(s.Look, e.listed(s.Forest), q.All)
	var jobs *diagnose.Jobs
	if depth != withoutProblems {
		jobs = e.gatherJobs(s, depth)
	}
	done()
	l.Asker.Home = e.home
	addMachine(l, q)
	if q.Listeners {
		l.Listeners = present.Listeners(s.Look, s.observer.Addresses())
	}
	if jobs != nil {
		e.addProblems(l, s, jobs, depth)
	}
	return l
}

func addMachine(l *view.Listing, q view.Query) {
	host, _ := proctable.ReadHost() // zero totals show as unavailable
	m := &l.Machine
	m.Cores, m.LoadAverage = runtime.NumCPU(), host.Load
	m.BusyTicks, m.TotalTicks = host.Busy, host.Total
	m.MemUsed, m.MemTotal = host.MemUsed, host.MemTotal
	m.SwapUsed, m.SwapTotal = host.SwapUsed, host.SwapTotal
	m.MemLimited = host.MemLimited
	if q.Cores {
		for _, core := range proctable.ReadCores() {
			m.CoreTicks = append(m.CoreTicks, view.Ticks(core))
		}
	}
	if m.MemTotal > 0 { // what could not be measured counts shared pages more than once
		l.Totals.Memory = min(l.Totals.Memory, m.MemTotal)
	}
}

func (e *Engine) listed(f *model.Forest) []*model.Agent {
	if len(e.observing.Roots) > 0 {
		return f.Named(e.observing.Roots)
	}
	return f.Standing()
}

// LookWhere is Look, narrowed to what a filter shows.
func (e *Engine) LookWhere(ctx context.Context, q view.Query, written string) (*view.Listing, error) {
	whole, where, err := e.lookFor(ctx, q, written)
	if err != nil {
		return nil, err
	}
	return where.Narrow(whole), nil
}

// lookFor parses a filter, and returns a whole listing that has all that the filter asks about.
func (e *Engine) lookFor(ctx context.Context, q view.Query, written string) (*view.Listing, filter.Filter, error) {
	where, err := filter.Parse(written)
	if err != nil {
		return nil, where, err
	}
	q.Sample = q.Sample || where.NeedsLoad()
	q.Watch = q.Watch || where.NeedsProblems()
	whole, err := e.Look(ctx, q)
	if err == nil {
		err = where.Check(whole)
	}
	return whole, where, err
}
