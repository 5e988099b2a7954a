package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// probeEvery is how often Probe looks while it waits, at most.
const probeEvery = 100 * time.Millisecond

// sampleTime is how long a single look measures load over.
const sampleTime = 100 * time.Millisecond

// attentive is the care of a look that somebody will read.
var attentive = observe.Care{Weigh: proctable.Budget{Time: 100 * time.Millisecond, Overtime: 2 * time.Second}, Titles: 300 * time.Millisecond}

var errNoPorts = errors.New("ports are unavailable on this system; name the process by its pid")

// Look reads every process afresh, and returns the agents and what they left.
func (e *Engine) Look(ctx context.Context, q view.Query) (*view.Listing, error) {
	if q.Hasty {
		return e.skim(ctx)
	}
	care := attentive
	if q.Sample {
		care.Sample = sampleTime
	}
	f, err := look(ctx, e.observer(), care)
	if err != nil {
		return nil, err
	}
	return e.list(e.sightOf(e.observer(), f, q.All).Sight, q), nil
}

func (e *Engine) skim(ctx context.Context) (*view.Listing, error) {
	seeing := e.separateOptions()
	seeing.Skim = true
	f, err := look(ctx, observe.New(seeing), observe.Care{Titles: attentive.Titles})
	if err != nil {
		return nil, err
	}
	return new(present.Presenter).Listing(present.Sight{Forest: f}, e.listed(f), false), nil
}

// Glance is Look for a display that asks again and again. It rereads only the
// processes that have run since, and its verdicts go by the marks of ToggleMark too.
func (e *Engine) Glance(ctx context.Context, q view.Query) (*view.Listing, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	e.mutex.Lock()
	marks := maps.Clone(e.marks)
	e.mutex.Unlock()
	f, err := e.observer().Glance(observe.Display{Marks: marks, Everyone: q.All, Hurried: true})
	if err != nil {
		return nil, err
	}
	s := e.sightOf(e.observer(), f, q.All)
	l := e.list(s.Sight, q)
	e.glance.Store(&glance{s, l})
	return l, nil
}

func look(ctx context.Context, o *observe.Observer, care observe.Care) (*model.Forest, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := o.LookWith(care)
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

func (e *Engine) list(s present.Sight, q view.Query) *view.Listing {
	go e.observer().SaveSoon()
	e.presenting.Lock()
	defer e.presenting.Unlock()
	return e.listing(&e.presenter, s, q)
}

// withActivity adds folders and times of quiet to a sight, which is good until done.
func (e *Engine) withActivity(s present.Sight) (_ present.Sight, done func()) {
	s.Folders, s.Places = e.observer().Folders(s.Forest)
	s.Host = e.host
	s.Activity, done = e.observer().Activity(s.Forest)
	s.Awake = proctable.Awake() - (proctable.Now().Now - s.Now)
	return s, done
}

func (e *Engine) listing(p *present.Presenter, s present.Sight, q view.Query) *view.Listing {
	if q.Usage {
		s.Usage = e.observer().Usage(s.Forest, q.All)
	}
	s, done := e.withActivity(s)
	defer done()
	l := p.Listing(s, e.listed(s.Forest), q.All)
	l.Asker.Home = e.home
	host, _ := proctable.ReadHost() // zero totals show as unavailable
	m := &l.Machine
	m.Cores, m.BusyTicks, m.TotalTicks, m.MemUsed, m.MemTotal = runtime.NumCPU(), host.Busy, host.Total, host.MemUsed, host.MemTotal
	m.SwapUsed, m.SwapTotal, m.LoadAverage = host.SwapUsed, host.SwapTotal, host.Load
	if m.MemTotal > 0 { // what could not be weighed counts shared pages more than once
		l.Totals.Memory = min(l.Totals.Memory, m.MemTotal)
	}
	return l
}

func (e *Engine) listed(f *model.Forest) []*model.Agent {
	if len(e.seeing.Roots) > 0 {
		return f.Named(e.seeing.Roots)
	}
	return f.Standing()
}

// Why says whose a PID, PID@START or :PORT is, and on what evidence.
func (e *Engine) Why(ctx context.Context, written string) (*view.Why, error) {
	target, err := actions.ParseTarget(written)
	if err != nil {
		return nil, err
	}
	f, err := look(ctx, e.observer(), attentive)
	if err != nil {
		return nil, err
	}
	s, err := e.sightFor(e.observer(), f, []actions.Target{target})
	if err != nil {
		return nil, err
	}
	if c, err := target.FindContainer(f, s.Ports); err != nil {
		return nil, err
	} else if c != nil {
		return e.whyContainer(s, c), nil
	}
	nodes, err := target.Resolve(f, s.Ports)
	if err != nil {
		return nil, err
	}
	active, done := e.withActivity(s.Sight)
	why := present.Why(active, nodes)
	done()
	why.LeftAlone = e.leftAlone(s, nodes[0].Agent, nodes[0].Job().ID)
	why.Note, why.Folder, why.Insides = target.AsPort(f, s.Ports), proctable.Cwd(why.PID), inspect(f, nodes[0], true)
	return why, nil
}

func (e *Engine) whyContainer(s sight, c *model.Container) *view.Why {
	active, done := e.withActivity(s.Sight)
	why := present.WhyContainer(active, c)
	done()
	why.LeftAlone = e.leftAlone(s, c.Agent, why.ID)
	return why
}

// Probe returns the verdict of a PID or PID@START, which need not be an agent's.
// One that is absent, or cannot be read, is Unknown and no error.
func (e *Engine) Probe(ctx context.Context, written string, o view.ProbeOptions) (view.Judgement, error) {
	root, err := identify(written)
	unknown := func(reason string) (view.Judgement, error) {
		return view.Judgement{PID: root.PID, Verdict: view.Unknown, Reason: reason}, nil
	}
	if errors.Is(err, view.ErrRefused) || errors.Is(err, view.ErrNotFound) {
		_, _ = fmt.Sscanf(written, "%d", &root.PID)
		return unknown(view.Cause(err))
	} else if err != nil {
		return view.Judgement{}, err
	}
	seeing := e.separateOptions()
	if seeing.Roots = []view.ID{root}; !o.Since.IsZero() {
		seeing.Since = new(proctable.Now().ToBoot(o.Since))
	}
	observer, deadline := observe.New(seeing), time.Now().Add(o.Wait)
	defer observer.Save()
	for pause := time.Duration(0); sleep(ctx, pause); {
		began := time.Now()
		f, err := observer.LookWith(observe.Care{Titles: attentive.Titles})
		switch {
		case err != nil:
			return unknown(err.Error())
		case f.Foreign:
			return unknown("/proc belongs to another PID namespace")
		case f.Lookup(root) == nil:
			return unknown(fmt.Sprintf("pid %d has exited", root.PID))
		}
		if a := f.Lookup(root).AsAgent(); a.Verdict != view.Live || !time.Now().Before(deadline) {
			return present.Judgement(f, a), nil
		}
		pause = min(max(probeEvery, 4*time.Since(began)), time.Until(deadline))
	}
	return view.Judgement{}, ctx.Err()
}

// sleep reports whether the context has outlasted a pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}
