package engine

import (
	"maps"
	"os"
	"slices"

	"github.com/agtree/agtree/engine/internal/diagnose"
	"github.com/agtree/agtree/engine/internal/pressure"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// checkMemory samples what is available, with a forest to say whose each process is.
func (e *Engine) checkMemory(f *model.Forest) pressure.Status {
	e.mutex.Lock()
	kept := maps.Clone(e.kept)
	e.mutex.Unlock()
	e.pressure.See(f, kept)
	return e.pressure.Check()
}

// needsSecondLook reports whether one of some agents may have a runaway, which a single look cannot tell.
func (e *Engine) needsSecondLook(f *model.Forest) bool {
	return len(f.Agents)+len(f.Leftovers) > 0 && e.checkMemory(f).NeedsTime
}

// addShortage tells in a listing of memory that is about to run out, and of the runaway if there is one.
func (e *Engine) addShortage(l *view.Listing, s look) {
	if s.observer.Summary {
		return // it is over before a second sample
	}
	shortage := e.checkMemory(s.Forest).Shortage
	if shortage == nil {
		return
	}
	l.Shortage = &shortage.Shortage
	if runaway := e.runawayIn(s, shortage); runaway != nil {
		l.Problems = append(l.Problems, runaway)
	}
}

// runawayIn returns the problem that causes a shortage, or nil if that is no listed agent's.
func (e *Engine) runawayIn(s look, shortage *pressure.Shortage) *view.Problem {
	cause := s.Lookup(shortage.Cause)
	if cause == nil || !slices.Contains(e.listedWithNested(s.Forest), cause.Agent) {
		return nil
	}
	return diagnose.Runaway(&diagnose.Look{Look: s.Look, Home: os.Getenv("HOME")}, shortage.Tops, &shortage.Shortage)
}
