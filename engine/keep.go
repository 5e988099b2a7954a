package engine

import (
	"context"
	"maps"
	"time"

	"github.com/agtree/agtree/internal/history"
	"github.com/agtree/agtree/view"
)

// Keep tells every rule and stop to leave a process alone unless it is named, with the job that it is part of; or, without keep, takes that back.
func (e *Engine) Keep(_ context.Context, written string, keep bool) (view.ID, error) {
	id, err := identify(written)
	switch {
	case err != nil:
		return id, err
	case e.readOnly:
		return id, view.Refuse("agtree is read-only")
	case e.seeing.Marker == "":
		return id, e.seeing.Store.Keep(id, keep)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.kept[id] = keep
	return id, nil
}

func (e *Engine) keptNow() (map[view.ID]bool, error) {
	if e.seeing.Marker == "" {
		return e.seeing.Store.Kept()
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return maps.Clone(e.kept), nil
}

// History returns what a watcher has recorded between two times, the highest peak of memory first.
func (e *Engine) History(ctx context.Context, from, to time.Time) ([]*view.Span, error) {
	if e.seeing.Store == nil {
		return []*view.Span{}, nil
	}
	return history.Read(ctx, e.seeing.Store.HistoryDir(), from, to)
}
