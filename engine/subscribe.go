package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/view"
)

// stopBacklog is how many stops may end unheard before a subscriber misses one.
const stopBacklog = 64

// startSlack allows for a process that started during a look, and was not in it.
const startSlack = time.Second

// Subscribe looks again and again, and sends what has changed. Both channels
// close when the context ends. A look that fails is an error, which is dropped
// while an earlier one is unread, and the next look is tried. A reader that
// stalls delays only its own looks.
func (e *Engine) Subscribe(ctx context.Context, s view.Subscription) (<-chan view.Event, <-chan error) {
	interval := cmp.Or(s.Interval, time.Second)
	events, failures, stops := make(chan view.Event), make(chan error, 1), make(chan *view.Report, stopBacklog)
	e.setSubscribed(stops, true)
	go func() {
		defer close(failures)
		defer close(events)
		defer e.setSubscribed(stops, false)
		observer, presenter, before := e.observer(), &present.Presenter{}, &view.Listing{}
		defer observer.Save()
		for due := time.After(0); ; {
			var news []view.Event
			select {
			case <-ctx.Done():
				return
			case report := <-stops:
				news = []view.Event{{Schema: view.Schema, Time: view.At(time.Now()), Kind: view.StopEnded, Stop: report}}
			case <-due:
				began := time.Now()
				if f, err := observer.Glance(observe.Display{}); err == nil {
					seen := e.sightOf(observer, f, false)
					now := e.listing(presenter, seen.Sight, view.Query{})
					e.glance.Store(&glance{seen, now})
					if news, before = changes(before, now), now; s.Listings {
						news = append(news, view.Event{Schema: view.Schema, Time: now.Time, Kind: view.Looked, Listing: now})
					}
					observer.SaveSoon()
				} else if len(failures) == 0 {
					failures <- err
				}
				due = time.After(max(interval-time.Since(began), min(interval, time.Since(began)))) // a slow machine still gets half of the time
			}
			for _, event := range news {
				select {
				case events <- event:
				case <-ctx.Done():
					return
				}
			}
		}
	}()
	return events, failures
}

func (e *Engine) setSubscribed(stops chan *view.Report, subscribed bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.subscribers[stops] = true; !subscribed {
		delete(e.subscribers, stops)
	}
}

func (e *Engine) announce(report *view.Report) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for stops := range e.subscribers {
		if len(stops) < cap(stops) {
			stops <- report
		}
	}
}

// changes returns the events that lead from one listing to the next.
func changes(before, now *view.Listing) (events []view.Event) {
	add := func(kind view.EventKind, a *view.Agent, g *view.Group) {
		events = append(events, view.Event{Schema: view.Schema, Time: now.Time, Kind: kind, Agent: a, Leftover: g})
	}
	unmatched := map[view.ID]*view.Agent{}
	for _, a := range before.Agents {
		unmatched[a.ID] = a
	}
	for _, a := range now.Agents {
		was := unmatched[a.ID]
		if delete(unmatched, a.ID); was == nil {
			add(view.AgentStarted, a, nil)
			was = &view.Agent{Judgement: a.Judgement}
		}
		if a.Abandoned && !was.Abandoned {
			add(view.AgentAbandoned, a, nil)
		}
		if was.Status != a.Status {
			add(view.StatusChanged, a, nil)
		}
		if was.Verdict != a.Verdict {
			add(view.VerdictChanged, a, nil)
		}
	}
	for _, a := range before.Agents {
		if unmatched[a.ID] != nil {
			add(view.AgentExited, a, nil)
		}
	}
	known := map[view.ID]bool{}
	for _, g := range before.Leftovers {
		for _, p := range g.Rows() {
			known[p.ID] = true
		}
	}
	announced := map[string]bool{}
	for _, g := range before.Leftovers {
		announced[g.Key] = true
	}
	for _, g := range now.Leftovers {
		isNews := func(p *view.Process) bool {
			isOffspring := announced[g.Key] && p.Started.After(before.Time.Add(-startSlack)) // of what was announced, as in a loop that polls
			return !known[p.ID] && !p.Spared && !isOffspring
		}
		if slices.ContainsFunc(g.Rows(), isNews) {
			add(view.LeftoverFound, nil, g)
		}
	}
	return events
}
