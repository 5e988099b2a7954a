package actions

import "time"

// Rung is a step of the ladder.
type Rung uint8

// The rungs, in order.
const (
	// Cancel asks the head alone to end, so that it can save its work and end its children.
	Cancel Rung = iota + 1
	// Term asks every member to end.
	Term
	// Kill freezes and kills what remains.
	Kill
	// Done follows the last rung.
	Done
)

func (r Rung) String() string { return [...]string{"", "cancel", "TERM", "KILL", "done"}[r] }

// killTime is what the default budget leaves for the Kill rung.
const killTime = 2 * time.Second

// Timing is how long the rungs may take.
type Timing struct {
	Grace, KillGrace time.Duration
	// Budget bounds the whole ladder; 0 means both graces and killTime.
	Budget time.Duration
}

// DefaultTiming fits the ten seconds that a container is given to stop.
var DefaultTiming = Timing{Grace: 5 * time.Second, KillGrace: 2 * time.Second}

// fitted shrinks the graces, in proportion, until they leave room for Kill in the budget.
func (t Timing) fitted() Timing {
	graces := t.Grace + t.KillGrace
	if t.Budget == 0 {
		t.Budget = graces + killTime
	} else if room := t.Budget - min(killTime, t.Budget/4); graces > room {
		t.Grace = time.Duration(float64(room) * float64(t.Grace) / float64(graces))
		t.KillGrace = room - t.Grace
	}
	return t
}

// ladder is the state of one stop. It is pure: it reads no clock and sends no signal.
type ladder struct {
	Timing
	rung Rung
	// entered is when the rung began, counted from the start of the stop.
	entered time.Duration
}

// observation is all that the ladder decides on.
type observation struct {
	elapsed                      time.Duration
	headExited, allExited, force bool
}

func newLadder(t Timing) ladder { return ladder{Timing: t.fitted()} }

// next returns the ladder after an observation. It only ever climbs, and never
// gives up before it has tried Kill.
func (l ladder) next(o observation) ladder {
	expired := l.rung != 0 && o.elapsed >= l.deadline()
	var rung Rung
	switch {
	case o.allExited || l.rung == Done || l.rung == Kill && expired:
		rung = Done
	case o.force || l.rung == Kill || l.rung == Term && expired:
		rung = Kill
	case o.headExited || l.rung == Term || expired:
		rung = Term
	default:
		rung = Cancel
	}
	switch {
	case rung == l.rung || rung == Cancel:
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
	case Cancel:
		return l.Grace
	case Term:
		return min(l.entered, l.Grace) + l.KillGrace
	}
	return l.Budget
}
