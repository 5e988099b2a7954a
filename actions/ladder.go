package actions

import (
	"time"

	"github.com/agtree/agtree/view"
)

// ladder is the state of one stop. It is pure: it reads no clock and sends no signal.
type ladder struct {
	view.Timing
	rung view.Rung
	// entered is when the rung began, counted from the start of the stop.
	entered time.Duration
}

// observation is all that the ladder decides on.
type observation struct {
	elapsed                      time.Duration
	headExited, allExited, force bool
}

func newLadder(t view.Timing) ladder { return ladder{Timing: t.Fitted()} }

// after returns a ladder that begins only once some time has been spent. Its graces shrink to fit what is left of the budget.
func (l ladder) after(spent time.Duration) ladder {
	rest := l.Timing
	rest.Budget = max(l.Budget-spent, time.Nanosecond) // zero would mean the default
	rest = rest.Fitted()
	l.entered = spent
	l.Grace, l.KillGrace = spent+rest.Grace, rest.KillGrace
	return l
}

// next returns the ladder after an observation. It only ever climbs, and never
// gives up before it has tried Kill.
func (l ladder) next(o observation) ladder {
	expired := l.rung != 0 && o.elapsed >= l.deadline()
	var rung view.Rung
	switch {
	case o.allExited || l.rung == view.Done || l.rung == view.Kill && expired:
		rung = view.Done
	case o.force || l.rung == view.Kill || l.rung == view.Term && expired:
		rung = view.Kill
	case o.headExited || l.rung == view.Term || expired:
		rung = view.Term
	default:
		rung = view.Cancel
	}
	switch {
	case rung == l.rung || rung == view.Cancel:
	case expired: // a slow sweep must not push the later rungs past the budget
		l.entered = l.deadline()
	default:
		l.entered = o.elapsed
	}
	l.rung = rung
	return l
}

// deadline returns when the current rung ends at the latest.
func (l ladder) deadline() time.Duration {
	switch l.rung {
	case view.Cancel:
		return l.Grace
	case view.Term:
		return min(l.entered, l.Grace) + l.KillGrace
	}
	return l.Budget
}
