package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// waitEvery is how often Wait looks, at most.
const waitEvery = 200 * time.Millisecond

// mostFailures is how many looks in a row may fail before Wait gives up.
const mostFailures = 5

// Wait returns the first of some goals that an agent, or any PID or PID@START, reaches. If it
// exits and none can be reached any more, that is view.UntilGone with an error.
func (e *Engine) Wait(ctx context.Context, written string, goals []view.Goal) (view.Goal, error) {
	root, observer, err := e.observerToWaitFor(written)
	if err != nil {
		return "", err
	}
	defer observer.Save()
	failures := 0
	for isFirst := true; isFirst || ctx.Err() == nil; isFirst = false {
		began := time.Now()
		f, err := lookForGoals(observer, root, isFirst)
		if err == nil {
			failures = 0
			if goal, err := firstReached(f, root, goals); goal != "" || err != nil {
				return goal, err
			}
		} else {
			failures++
			if isFirst || failures == mostFailures || ctx.Err() != nil {
				return "", explainLook(err)
			}
		}
		sleep(ctx, max(waitEvery, 4*time.Since(began)))
	}
	return "", ctx.Err()
}

// observerToWaitFor also takes a process that has exited, since what that left may still be waited for.
func (e *Engine) observerToWaitFor(written string) (view.ID, *observe.Observer, error) {
	target, err := actions.ParseTarget(written)
	if err != nil {
		return view.ID{}, nil, err
	}
	observing := e.separateOptions()
	root, err := target.Identify()
	switch {
	case err == nil:
		observing.Roots = []view.ID{root}
	case root.PID == 0, errors.Is(err, view.ErrRefused) && root.Start == 0:
		return root, nil, err
	}
	return root, observe.New(observing), nil
}

// lookForGoals goes by a refresh, except that a verdict needs a fresh look.
func lookForGoals(observer *observe.Observer, root view.ID, isFirst bool) (*model.Forest, error) {
	f, err := observer.Refresh(observe.Display{})
	seemsSettled := err == nil && slices.Contains(goalsReached(f, root), view.UntilSettled)
	if isFirst || seemsSettled {
		return observer.Fork().LookWith(forVerdict)
	}
	return f, err
}

// firstReached returns "" while one of the goals may yet be reached.
func firstReached(f *model.Forest, root view.ID, goals []view.Goal) (view.Goal, error) {
	if f.Foreign {
		return "", errors.New("/proc belongs to another PID namespace")
	}
	reached := goalsReached(f, root)
	for _, goal := range reached {
		if slices.Contains(goals, goal) {
			return goal, nil
		}
	}
	if slices.Contains(reached, view.UntilGone) && !slices.Contains(goals, view.UntilSettled) {
		return view.UntilGone, fmt.Errorf("pid %d has exited", root.PID)
	}
	return "", nil
}

// goalsReached puts the most telling first.
func goalsReached(f *model.Forest, root view.ID) []view.Goal {
	if n := f.Lookup(root); n != nil && !n.Zombie() {
		return goalsOfRunning(n.AsAgent())
	}
	if f.Restricted != "" && f.Node(root.PID) == nil && proctable.Exists(root.PID) {
		return nil // it may only be hidden
	}
	if mayHaveLeftWork(f, root) {
		return []view.Goal{view.UntilGone}
	}
	return []view.Goal{view.UntilGone, view.UntilSettled}
}

func goalsOfRunning(a *model.Agent) (goals []view.Goal) {
	switch a.Says {
	case view.Waiting:
		goals = append(goals, view.UntilWaiting)
	case view.Idle:
		goals = append(goals, view.UntilIdle)
	}
	if a.Verdict == view.Settled {
		goals = append(goals, view.UntilSettled)
	}
	return goals
}

func mayHaveLeftWork(f *model.Forest, exited view.ID) bool {
	if slices.ContainsFunc(f.Doubts, func(d view.Doubt) bool { return len(d.Agents) == 0 }) {
		return true // a doubt over every agent
	}
	if zombie := f.Lookup(exited); zombie != nil && zombie.AsAgent() != nil && len(zombie.Agent.Detached) > 0 {
		return true
	}
	return slices.ContainsFunc(f.Leftovers, func(a *model.Agent) bool {
		hadItsPID := a.ID.PID == exited.PID || a.TopPID == exited.PID
		return hadItsPID && !a.HasLeftOnlySpared()
	})
}
