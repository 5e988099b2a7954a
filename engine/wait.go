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
	target, err := actions.ParseTarget(written)
	if err != nil {
		return "", err
	}
	root, err := target.Identify()
	if errors.Is(err, view.ErrRefused) && root.Start == 0 || err != nil && root.PID == 0 {
		return "", err
	}
	seeing := e.separateOptions()
	if err == nil {
		seeing.Roots = []view.ID{root}
	}
	observer := observe.New(seeing)
	defer observer.Save()
	failures := 0
	for pause := time.Duration(0); ctx.Err() == nil || pause == 0; sleep(ctx, pause) {
		began, isFirst := time.Now(), pause == 0
		f, err := observer.Glance(observe.Display{})
		if err == nil && slices.Contains(goalsReached(f, root), view.UntilSettled) || isFirst { // a verdict needs a fresh look
			f, err = observer.Fork().LookWith(observe.Care{Titles: attentive.Titles})
		}
		pause = max(waitEvery, 4*time.Since(began))
		if err != nil {
			failures++
			if isFirst || failures == mostFailures || ctx.Err() != nil {
				return "", explainLook(err)
			}
			continue
		}
		failures = 0
		if f.Foreign {
			return "", errors.New("/proc belongs to another PID namespace")
		}
		reached := goalsReached(f, root)
		if i := slices.IndexFunc(reached, func(goal view.Goal) bool { return slices.Contains(goals, goal) }); i >= 0 {
			return reached[i], nil
		} else if slices.Contains(reached, view.UntilGone) && !slices.Contains(goals, view.UntilSettled) {
			return view.UntilGone, fmt.Errorf("pid %d has exited", root.PID)
		}
	}
	return "", ctx.Err()
}

// goalsReached puts the most telling first.
func goalsReached(f *model.Forest, root view.ID) (goals []view.Goal) {
	if n := f.Lookup(root); n != nil && !n.Zombie() {
		a := n.AsAgent()
		for goal, says := range map[view.Goal]string{view.UntilWaiting: view.Waiting, view.UntilIdle: view.Idle} {
			if a.Says == says {
				goals = append(goals, goal)
			}
		}
		if a.Verdict == view.Settled {
			goals = append(goals, view.UntilSettled)
		}
		return goals
	} else if n == nil && f.Restricted != "" && f.Node(root.PID) == nil && proctable.Exists(root.PID) {
		return nil // it may only be hidden
	}
	hasLeftWork := func(a *model.Agent) bool {
		return (a.ID.PID == root.PID || a.TopPID == root.PID) && !a.HasLeftOnlySpared()
	}
	isUnsure := slices.ContainsFunc(f.Doubts, func(d view.Doubt) bool { return len(d.Agents) == 0 })
	if n := f.Lookup(root); isUnsure || slices.ContainsFunc(f.Leftovers, hasLeftWork) || n != nil && n.AsAgent() != nil && len(n.Agent.Detached) > 0 {
		return []view.Goal{view.UntilGone}
	}
	return []view.Goal{view.UntilGone, view.UntilSettled}
}
