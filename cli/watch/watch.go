// Package watch is `agtree watch`: it follows an engine's events, and applies rules.
//
// Its one rule: nothing waits for anything else. A reader, a disk or a rule's command that hangs holds up only itself.
package watch

import (
	"cmp"
	"context"
	"os"
	"sync"
	"time"

	"github.com/agtree/agtree/cli/watch/metrics"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Options says what a watcher does.
type Options struct {
	Engine   *engine.Engine
	Config   *config.Config
	Interval time.Duration
	// DryRun tells what rules would do.
	DryRun bool
	// Print gets each event, and Say each message for a person. Neither may block.
	Print func(view.Event)
	Say   func(string)
	// Metrics hears of everything.
	Metrics *metrics.Metrics
	// Looked, if set, is called after each look.
	Looked func()
	// Reload makes it read the config again, which it also does when that file changes.
	Reload <-chan os.Signal
}

// watcher is used by one goroutine, but for what its rules' workers are handed.
type watcher struct {
	Options
	store *store.Store
	// lead is held by the one watcher that applies rules.
	lead    *store.Lead
	rules   []*rule
	workers sync.WaitGroup
	// configStamp tells one version of the config file from the next.
	configStamp string
	// paused outlasts any edit of a rule, by its name.
	paused map[string]*pauses
	// looked is when the latest look was heard, on the clock of proctable.Awake, and gap how long after the one before.
	looked, gap time.Duration
	// said has the latest message on each topic, so that none is repeated at every look.
	said map[string]string
}

// Run watches until the context ends, and then until the rules that are at work have finished.
func Run(ctx context.Context, o Options) {
	w := &watcher{
		Options: o, store: store.Open(func(error) {}), said: map[string]string{}, paused: map[string]*pauses{}, configStamp: stamp(),
	}
	w.setRules(ctx)

	events, failures := o.Engine.Subscribe(ctx, view.Subscription{Interval: o.Interval, Listings: true})
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case <-o.Reload:
			w.reload(ctx)
		case err, isOpen := <-failures:
			if isOpen {
				w.sayOnce("look", "the processes cannot be read, so no rule is applied: "+err.Error())
			}
		case e, isOpen := <-events:
			if isOpen && e.Kind != view.StopEnded { // a rule tells of its own stop, which may outlast the subscription
				w.hear(ctx, e)
			}
		}
	}
	w.workers.Wait()
	if w.lead != nil {
		_ = w.lead.Close()
	}
}

func (w *watcher) hear(ctx context.Context, e view.Event) {
	w.announce(e)
	if e.Kind != view.Looked {
		return
	}
	if w.Looked != nil {
		defer w.Looked()
	}
	delete(w.said, "look")
	if stamp() != w.configStamp {
		w.reload(ctx)
	}
	if !w.DryRun && !w.leads() {
		w.leaveRunaways()
		return
	}
	now := proctable.Awake()
	wasAway := w.noteLook(now)
	for _, r := range w.rules {
		if r.TakesRunaways() {
			w.takeRunaways(r)
			continue
		}
		if wasAway {
			r.restartClocks(now)
		}
		r.consider(ctx, e.Listing, now)
	}
}

// noteLook reports whether looks were missed, as by a watcher that was suspended. One that is only slow misses none.
func (w *watcher) noteLook(now time.Duration) (wasAway bool) {
	usual := max(w.Interval, w.gap)
	w.gap, w.looked = now-cmp.Or(w.looked, now), now
	return w.gap > 2*usual+time.Second
}

// announce is safe on any goroutine.
func (o *Options) announce(e view.Event) {
	o.Metrics.Hear(e)
	if e.Kind != view.Looked {
		o.Print(e.WithoutNames())
	}
}

func (w *watcher) sayOnce(topic, message string) {
	if w.said[topic] != message {
		w.said[topic] = message
		w.Say(message)
	}
}

// leads takes over from a watcher that has ended.
func (w *watcher) leads() bool {
	if w.lead != nil && w.lead.IsInPlace() {
		return true
	}
	if w.lead != nil { // the state has been deleted, so another watcher would not see this lock
		_ = w.lead.Close()
	}
	var err error
	if w.lead, err = w.store.Lead(); err != nil {
		w.sayOnce("lead", "this one only watches, and applies no rule: "+err.Error())
		return false
	}
	w.Metrics.Leads()
	if w.said["lead"] != "" {
		w.Say("this one applies the rules from now on")
	}
	return true
}
