package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/agtree/agtree/view"
)

// stopLog is where stops are recorded: once before their first signal, and again at their end.
type stopLog interface {
	RecordStop(*view.Report)
	Stops() []*view.Report
}

// Log returns past stops, oldest first.
func (e *Engine) Log(ctx context.Context) ([]*view.Report, error) { return e.log.Stops(), ctx.Err() }

// memoryLog is the log of a Scene.
type memoryLog struct {
	mutex sync.Mutex
	stops []*view.Report
}

func (l *memoryLog) RecordStop(r *view.Report) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.stops = append(slices.DeleteFunc(l.stops, func(old *view.Report) bool { return old.Started.Equal(r.Started) }), r)
}

func (l *memoryLog) Stops() []*view.Report {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return append([]*view.Report{}, l.stops...)
}
