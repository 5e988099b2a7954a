package engine

import (
	"context"
	"maps"
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/store/history"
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

// keptNow stores again what the state has lost, so that deleting that does not hand a kept job to a rule.
func (e *Engine) keptNow() (map[view.ID]bool, error) {
	stored, err := e.seeing.Store.Kept()
	e.mutex.Lock()
	var lost []view.ID
	for id := range e.kept {
		if _, isStored := stored[id]; !isStored && err == nil && e.seeing.Store != nil {
			lost = append(lost, id)
		}
	}
	maps.Copy(e.kept, stored)
	maps.DeleteFunc(e.kept, func(_ view.ID, isKept bool) bool { return !isKept })
	kept := maps.Clone(e.kept)
	e.mutex.Unlock()

	for _, id := range lost {
		e.restoreKept(id)
	}
	return kept, err
}

func (e *Engine) restoreKept(id view.ID) {
	if store.HasExited(id) {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		delete(e.kept, id)
	} else if !e.readOnly {
		_ = e.seeing.Store.Keep(id, true) // it is still kept here, and the next look tries again
	}
}

// History returns what a watcher has recorded between two times, the highest peak of memory first.
func (e *Engine) History(ctx context.Context, from, to time.Time) ([]*view.Span, error) {
	if e.seeing.Store == nil {
		return []*view.Span{}, nil
	}
	return history.Read(ctx, e.seeing.Store.HistoryDir(), from, to)
}
