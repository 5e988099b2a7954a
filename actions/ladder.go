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

// leastBudget stands for no time at all, since a budget of zero means the default.
const leastBudget = time.Nanosecond

func newLadder(t view.Timing) ladder { return ladder{Timing: t.Fitted()} }

// after returns a ladder that begins only once some time has been spent. Its graces shrink to fit what is left of the budget.
func (l ladder) after(spent time.Duration) ladder {
	rest := l.Timing
	rest.Budget = max(l.Budget-spent, leastBudget)
	rest = rest.Fitted()
	l.entered = spent
	l.Grace, l.KillGrace = spent+rest.Grace, rest.KillGrace
	return l
}

// next returns the ladder after an observation. It only ever climbs, and never
// gives up before it has tried Kill.
func (l ladder) next(o observation) ladder {
	hasExpired := l.rung != 0 && o.elapsed >= l.deadline()
	rung := l.rung
	if hasExpired {
		rung = min(rung+1, view.Done)
	}
	rung = max(rung, o.calledFor())
	switch {
	case rung == l.rung || rung == view.Cancel:
	case hasExpired: // a slow look must not push the later rungs past the budget
		l.entered = l.deadline()
	default:
		l.entered = o.elapsed
	}
	l.rung = rung
	return l
}

// calledFor returns the lowest rung that fits an observation, whatever the time.
func (o observation) calledFor() view.Rung {
	switch {
	case o.allExited:
		return view.Done
	case o.force:
		return view.Kill
	case o.headExited:
		return view.Term
	}
	return view.Cancel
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
