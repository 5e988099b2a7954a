package engine

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/recorder"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Recording says whether an Engine's refreshes and subscriptions go into the history. Only one Engine of a user records at a time.
type Recording uint8

// The ways of recording.
const (
	RecordsNothing Recording = iota
	// RecordsAsConsole gives way to a watcher.
	RecordsAsConsole
	RecordsAsWatcher
)

// History returns what was recorded between two times, the highest peak of memory first.
func (e *Engine) History(ctx context.Context, from, to time.Time) ([]*view.Span, error) {
	if e.observing.Store == nil {
		return []*view.Span{}, nil
	}
	return history.Read(ctx, e.observing.Store.HistoryDir(), from, to)
}

// beginRecording does nothing for an Engine that sees only some of the agents.
func (e *Engine) beginRecording(o Options) {
	if o.Recording == RecordsNothing || e.observing.Store == nil || len(o.Roots) > 0 {
		return
	}
	if self, err := proctable.Read(os.Getpid()); err == nil {
		e.recorder = store.Recorder{ID: self.ID, IsWatcher: o.Recording == RecordsAsWatcher}
		e.archive = recorder.Open(e.observing.Store, o.warn)
	}
}

// record says who has made a look, and takes the config's interval if the look has none.
func (e *Engine) record(look recorder.Look) {
	if e.archive == nil || look.Listing.Foreign {
		return
	}
	c := e.config.Load()
	look.By = e.recorder
	look.By.Bounds = history.Bounds{Age: c.History, Size: c.HistorySize}
	look.Interval = cmp.Or(look.Interval, c.Interval)
	e.archive.Add(look)
}

// recordsOfChange returns a stop event for each agent of which a change takes something.
func recordsOfChange(change actions.Change, news view.News) (records []history.Record) {
	events := map[string]*view.HistoryEvent{}
	count := func(key string) *view.HistoryEvent {
		if events[key] == nil {
			events[key] = &view.HistoryEvent{
				Time: view.At(news.Time), Kind: view.HistoryStop, Action: news.Action, Signal: news.Signal,
				Cause: news.Cause, ByAgent: news.ByAgent, Reason: news.Reason,
			}
			records = append(records, history.RecordOf(key, events[key]))
		}
		events[key].Count++
		return events[key]
	}
	for _, n := range change.Processes { // parents first
		if n.Agent == nil || n.Zombie() {
			continue
		}
		key := historyKey(n.Agent, n.Thread)
		switch event := count(key); {
		case n.ID.String() == key:
			event.ID, event.Program = n.ID, recorder.ShortName(n.Agent.Title())
		case event.Program == "":
			event.ID, event.Program = n.ID, recorder.ShortName(n.Worker().Program())
		}
	}
	for _, c := range change.Containers {
		event := count(historyKey(c.Agent, c.Thread))
		event.Program = cmp.Or(event.Program, recorder.ShortName(c.Label()))
	}
	return records
}

// historyKey names the agent under which the recorder has some work.
func historyKey(a *model.Agent, thread string) string {
	if a.Core == nil {
		return history.LeftoversKey(a.Aliases()[0])
	}
	for _, t := range a.Threads {
		if t.ID == thread && t.Console != nil {
			a = t.Console
		}
	}
	return a.Outermost().ID.String()
}

// recordPortInUse is for the hook, which alone sees why a command has failed.
func (e *Engine) recordPortInUse(c *caller, port int, holder view.Ownership) {
	event := &view.HistoryEvent{
		Time: view.At(time.Now()), Kind: view.HistoryProblem, Problem: view.ProblemPortInUse,
		Ports: []int{port}, Program: recorder.ShortName(holder.Program),
	}
	if n := c.forest.Node(holder.PID); n != nil {
		event.ID = n.ID
	}
	e.observing.Store.AddToHistory([]history.Record{history.RecordOf(historyKey(c.agent, c.thread), event)})
}
