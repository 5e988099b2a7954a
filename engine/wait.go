package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// waitEvery is how often WaitFor looks, at most.
const waitEvery = 200 * time.Millisecond

// mostFailures is how many looks in a row may fail before WaitFor gives up.
const mostFailures = 5

// Wait is WaitFor with one target.
func (e *Engine) Wait(ctx context.Context, target string, goals []view.Goal) (view.Goal, error) {
	reached, err := e.WaitFor(ctx, view.Awaited{Target: target, Goals: goals})
	return reached.Goal, err
}

// WaitFor returns the first goal that is reached. If a target exits and none can be
// reached any more, that is view.UntilGone with an error.
func (e *Engine) WaitFor(ctx context.Context, awaited view.Awaited) (view.Reached, error) {
	w, err := e.newWaiter(ctx, awaited)
	if err != nil {
		return view.Reached{}, err
	}
	defer w.observer.Save()
	failures := 0
	for isFirst := true; isFirst || ctx.Err() == nil; isFirst = false {
		began := time.Now()
		f, err := w.look(isFirst)
		if err == nil {
			failures = 0
			if reached, err := w.judge(f); reached.Goal != "" || err != nil {
				return reached, err
			}
		} else {
			failures++
			if isFirst || failures == mostFailures || ctx.Err() != nil {
				return view.Reached{}, explainLook(err)
			}
		}
		sleep(ctx, max(waitEvery, 4*time.Since(began)))
	}
	return view.Reached{}, ctx.Err()
}

// waiter is one call of WaitFor.
type waiter struct {
	view.Awaited
	engine    *Engine
	observer  *observe.Observer
	presenter present.Presenter
	where     filter.Filter
	// began is on the boot clock.
	began time.Duration
	// candidates are the target, or else the agents that have matched at any look.
	candidates map[view.ID]*candidate
}

// newWaiter also takes a process that has exited, since what that left may still be waited for.
func (e *Engine) newWaiter(ctx context.Context, awaited view.Awaited) (w *waiter, err error) {
	w = &waiter{Awaited: awaited, engine: e, began: proctable.Now().Now, candidates: map[view.ID]*candidate{}}
	if w.where, err = filter.Parse(awaited.Where); err != nil {
		return nil, err
	}
	if w.where.IsEmpty() == (awaited.Target == "") {
		return nil, errors.New("a wait needs either a target or a filter")
	}
	observing := e.separateOptions()
	if awaited.Target != "" {
		root, isRunning, err := e.identifyEvenIfGone(ctx, awaited.Target)
		if err != nil {
			return nil, err
		}
		if isRunning {
			observing.Roots = []view.ID{root}
		}
		w.candidates[root] = &candidate{}
	}
	w.observer = observe.New(observing)
	return w, nil
}

func (e *Engine) identifyEvenIfGone(ctx context.Context, written string) (_ view.ID, isRunning bool, err error) {
	if written, err = e.withoutBranch(context.WithoutCancel(ctx), written); err != nil { // a timeout of 0 still looks once
		return view.ID{}, false, err
	}
	target, err := actions.ParseTarget(written)
	if err != nil {
		return view.ID{}, false, err
	}
	id, err := target.Identify()
	if id.PID == 0 || (errors.Is(err, view.ErrRefused) && id.Start == 0) {
		return id, false, err
	}
	return id, err == nil, nil
}

// look goes by a refresh, except that a verdict needs a fresh look.
func (w *waiter) look(isFirst bool) (*model.Forest, error) {
	f, err := w.observer.Refresh(observe.Display{})
	if err != nil {
		return nil, err
	}
	if err := w.findCandidates(f); err != nil {
		return nil, err
	}
	seemsSettled := false
	for id := range w.candidates {
		seemsSettled = seemsSettled || slices.Contains(goalsReached(f, id), view.UntilSettled)
	}
	if isFirst || (seemsSettled && slices.Contains(w.Goals, view.UntilSettled)) {
		return w.observer.Fork().LookWith(forVerdict)
	}
	return f, nil
}

// findCandidates adds the agents that `agtree ls` shows for the filter, except the one that is waiting.
func (w *waiter) findCandidates(f *model.Forest) error {
	if w.where.IsEmpty() {
		return nil
	}
	l := w.engine.listing(&w.presenter, w.engine.completeLook(w.observer, f, false), view.Query{}, diagnosisFor(w.where))
	if err := w.where.Check(l); err != nil {
		return err
	}
	for _, a := range w.where.Narrow(l).Agents {
		if !a.Core.Asker && w.candidates[a.ID] == nil {
			w.candidates[a.ID] = &candidate{}
		}
	}
	return nil
}

// judge returns no goal while one may yet be reached. Of several agents that have reached one, it takes the oldest.
func (w *waiter) judge(f *model.Forest) (view.Reached, error) {
	if f.Foreign {
		return view.Reached{}, errors.New("/proc belongs to another PID namespace")
	}
	for _, id := range slices.SortedFunc(maps.Keys(w.candidates), view.ID.Compare) {
		if a := runningAgent(f, id); w.Next && a != nil && !w.candidates[id].hasGoneToWork(a, w.began) {
			continue
		}
		reached := goalsReached(f, id)
		for _, goal := range reached {
			if slices.Contains(w.Goals, goal) {
				return view.Reached{Goal: goal, ID: id, PID: id.PID}, nil
			}
		}
		if !slices.Contains(reached, view.UntilGone) || slices.Contains(w.Goals, view.UntilSettled) {
			continue
		}
		if w.Target != "" {
			return view.Reached{Goal: view.UntilGone, ID: id, PID: id.PID}, fmt.Errorf("pid %d has exited", id.PID)
		}
		delete(w.candidates, id)
	}
	return view.Reached{}, nil
}
