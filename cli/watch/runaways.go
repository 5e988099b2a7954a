package watch

import (
	"context"
	"runtime"
	"time"

	"github.com/agtree/agtree/cli/watch/notify"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

// noticeTime is how long a notice about a runaway may take.
const noticeTime = 3 * time.Second

// takeRunaways has the engine apply a rule that cannot wait for the next look, unless it does so already.
func (w *watcher) takeRunaways(r *rule) {
	if r.standDown != nil {
		return
	}
	ctx, standDown := context.WithCancel(r.working)
	r.standDown = standDown
	tell := func(e view.Event) {
		r.watcher.announce(e)
		if e.Rule != nil && !e.Rule.DryRun {
			w.workers.Go(func() { r.sendNotice(e) })
		}
	}
	w.workers.Go(func() {
		err := r.watcher.Engine.TakeRunaways(ctx, engine.RunawayRule{Rule: r.Rule, DryRun: r.watcher.DryRun, Tell: tell})
		if err != nil {
			r.watcher.Say("the rule " + r.Name + " is off, because it needs to know what memory is available: " + err.Error())
		}
	})
}

// leaveRunaways is for a watcher that no longer applies the rules.
func (w *watcher) leaveRunaways() {
	for _, r := range w.rules {
		if r.standDown != nil {
			r.standDown()
			r.standDown = nil
		}
	}
}

// sendNotice outlasts the rule by a moment, since the user should hear of a stop that has been made.
func (r *rule) sendNotice(e view.Event) {
	ctx, cancel := context.WithTimeout(context.Background(), min(r.Timeout, noticeTime))
	defer cancel()
	_ = notify.Send(ctx, runtime.GOOS, "agtree: "+r.Name, ruleWords(e)) // the event and the log say the same
}
