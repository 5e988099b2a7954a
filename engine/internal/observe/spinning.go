package observe

import (
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// wholeCore is the share of the time that a spinning process spends on a core, or waiting for one.
	wholeCore = 0.8
	// shortestSample is the least time over which that share means anything.
	shortestSample = 500 * time.Millisecond
)

// nextSpin samples a process of an earlier turn, or a leftover, for as long as it keeps working.
func (l activityLook) nextSpin(n *model.Node, a store.Activity) *store.Spin {
	if n.Mark != model.MarkSettled && n.Mark != model.MarkLeftover {
		return nil
	}
	if a.Spin == nil {
		hasUsedUpItsAllowance := a.Allowance == 0 && a.Active == l.now && a.First != l.now
		if a.Because != "" || (!a.Runnable && !hasUsedUpItsAllowance) {
			return nil
		}
		return l.sampleSpin(n, nil)
	}
	if !l.isSampleDue(a.Spin.Sampled) {
		return a.Spin
	}
	if a.Active <= a.Spin.Sampled {
		return nil
	}
	return l.sampleSpin(n, a.Spin)
}

func (l activityLook) isSampleDue(sampled time.Duration) bool {
	elapsed := l.now - sampled
	return elapsed >= shortestSample && (!l.forest.Refreshed || elapsed >= l.sampleEvery)
}

func (l activityLook) sampleSpin(n *model.Node, earlier *store.Spin) *store.Spin {
	activity := l.descriptors.Activity(l.forest.Snapshot, n.Process, len(n.Children) > 0)
	now := &store.Spin{Sampled: l.now, Since: l.now, Counters: activity.Counters}
	now.Wanted = n.CPUClock() + proctable.TimeQueued(n.Process)
	if earlier == nil || activity.WorkedSince(earlier.Counters) {
		return now
	}
	if float64(now.Wanted-earlier.Wanted) >= wholeCore*float64(l.now-earlier.Sampled) {
		now.Since = earlier.Since
	}
	return now
}
