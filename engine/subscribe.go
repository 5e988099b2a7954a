package engine

import (
	"cmp"
	"context"
	"time"

	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/internal/recorder"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/view"
)

// stopBacklog is how many stops may end unheard before a subscriber misses one.
const stopBacklog = 64

// Subscribe looks again and again, and sends what has changed. Both channels
// close when the context ends. A look that fails is an error, which is dropped
// while an earlier one is unread, and the next look is tried. A reader that
// stalls delays only its own looks.
func (e *Engine) Subscribe(ctx context.Context, asked view.Subscription) (<-chan view.Event, <-chan error) {
	s := &subscription{
		Subscription: asked, engine: e, previous: &view.Listing{},
		events: make(chan view.Event), failures: make(chan error, 1), stops: make(chan *view.Report, stopBacklog),
	}
	e.mutex.Lock()
	e.subscribers[s.stops] = true
	e.mutex.Unlock()
	go s.run(ctx)
	return s.events, s.failures
}

// subscription is one call of Subscribe.
type subscription struct {
	view.Subscription
	engine    *Engine
	presenter present.Presenter
	previous  *view.Listing
	events    chan view.Event
	failures  chan error
	stops     chan *view.Report
}

func (s *subscription) run(ctx context.Context) {
	defer s.end()
	interval := cmp.Or(s.Interval, time.Second)
	due := time.After(0)
	for {
		var news []view.Event
		select {
		case <-ctx.Done():
			return
		case report := <-s.stops:
			news = []view.Event{{Schema: view.Schema, Time: view.At(time.Now()), Kind: view.StopEnded, Stop: report}}
		case <-due:
			began := time.Now()
			news = s.refresh()
			took := time.Since(began)
			due = time.After(max(interval-took, min(interval, took))) // a slow machine still gets half of the time
		}
		for _, event := range news {
			select {
			case s.events <- event:
			case <-ctx.Done():
				return
			}
		}
	}
}

// refresh returns what has changed since the previous one.
func (s *subscription) refresh() []view.Event {
	e := s.engine
	f, err := e.observer().Refresh(observe.Display{})
	if err != nil {
		if len(s.failures) == 0 {
			s.failures <- err
		}
		return nil
	}
	defer e.observer().SaveSoon()
	seen := e.completeLook(e.observer(), f, false)
	now := e.listing(&s.presenter, seen, view.Query{}, withProblemsInFull)
	e.latest.Store(&refresh{look: seen, listing: now})
	e.record(recorder.Look{Listing: now, Interval: s.Interval})
	select {
	case e.subscriptionLooked <- struct{}{}:
	default:
	}
	news := changes(s.previous, now)
	s.previous = now
	if s.Listings {
		news = append(news, view.Event{Schema: view.Schema, Time: now.Time, Kind: view.Looked, Listing: now})
	}
	return news
}

func (s *subscription) end() {
	s.engine.observer().Save()
	s.engine.mutex.Lock()
	delete(s.engine.subscribers, s.stops)
	s.engine.mutex.Unlock()
	close(s.events)
	close(s.failures)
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
