package view

import (
	"fmt"
	"time"
)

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

func (r Rung) String() string { return [...]string{"", "cancel", "TERM", "KILL", "done"}[min(r, Done)] }

// killTime is what the default budget leaves for the Kill rung.
const killTime = 2 * time.Second

// Timing is how long the rungs may take.
type Timing struct {
	Grace, KillGrace time.Duration
	// Budget bounds the whole ladder; 0 means both graces and two seconds.
	Budget time.Duration
}

// DefaultTiming fits the ten seconds that a container is given to stop.
var DefaultTiming = Timing{Grace: 5 * time.Second, KillGrace: 2 * time.Second}

// Fitted shrinks the graces, in proportion, until they leave room for Kill in the budget.
func (t Timing) Fitted() Timing {
	graces := t.Grace + t.KillGrace
	if t.Budget == 0 {
		t.Budget = graces + killTime
	} else if room := t.Budget - min(killTime, t.Budget/4); graces > room {
		t.Grace = time.Duration(float64(room) * float64(t.Grace) / float64(graces))
		t.KillGrace = room - t.Grace
	}
	return t
}

// Progress is where a stop stands.
type Progress struct {
	Rung Rung
	// Entered is when the rung began, and Allowed how long it may take.
	Entered time.Time
	Allowed time.Duration
	// Left counts the targets that still run.
	Left int
}

// Elapsed returns how much of the rung's time has passed.
func (p Progress) Elapsed(now time.Time) time.Duration {
	return max(min(now.Sub(p.Entered), p.Allowed), 0)
}

// Describe says how far the rung has come, such as "1.2s of 2s, 1 left".
func (p Progress) Describe(now time.Time) string {
	if p.Rung == 0 {
		return "its host has yet to answer"
	}
	return fmt.Sprintf("%.1fs of %s, %d left", p.Elapsed(now).Seconds(), p.Allowed.Round(100*time.Millisecond), p.Left)
}
