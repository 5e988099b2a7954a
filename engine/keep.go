package engine

import (
	"context"
	"maps"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/view"
)

// Keep tells every rule and stop to leave a process alone unless it is named, with the job that it is part of;
// or, without keep, takes that back.
func (e *Engine) Keep(_ context.Context, written string, keep bool) (view.ID, error) {
	defer e.isOutdated.Store(true)
	id, err := identify(written)
	switch {
	case err != nil:
		return id, err
	case e.readOnly:
		return id, view.Refuse("agtree is read-only")
	case e.observing.Marker == "":
		return id, e.observing.Store.Keep(id, keep)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.kept[id] = keep
	return id, nil
}

// keptNow stores again what the state has lost, so that deleting that does not hand a kept job to a rule.
func (e *Engine) keptNow() (map[view.ID]bool, error) {
	stored, err := e.observing.Store.Kept()
	e.mutex.Lock()
	var lost []view.ID
	for id := range e.kept {
		if _, isStored := stored[id]; !isStored && err == nil && e.observing.Store != nil {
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
		_ = e.observing.Store.Keep(id, true) // it is still kept here, and the next look tries again
	}
}
