package stops

import (
	"fmt"
	"slices"

	"github.com/agtree/agtree/view"
)

// Order is a change as the user saw it.
type Order struct {
	Plan *view.Plan
	// Control says what is done to the plan's targets. Without an action they are stopped.
	Control view.Control
	// Force makes a stop go straight to SIGKILL.
	Force bool
	// Caution, if set, is a reason of the console's own to ask.
	Caution string
	// isAgreed means that the user has answered its question with yes.
	isAgreed bool
}

// IsStop is false for a pause, a resume, a signal and a renice.
func (o *Order) IsStop() bool { return o.Control.Action == "" }

// Cautions returns all reasons to ask before it is carried out.
func (o *Order) Cautions() []string {
	if o.Caution == "" {
		return o.Plan.Report.Cautions
	}
	return append(slices.Clip(o.Plan.Report.Cautions), o.Caution)
}

// Done says what an action has done, to follow "nothing was". Without an action that is a stop.
func Done(action view.Action) string {
	return map[view.Action]string{
		"": "stopped", view.Pause: "paused", view.Resume: "resumed", view.Signal: "signalled", view.Renice: "reniced",
	}[action]
}

// verbs returns how a question starts and how a countdown does, each to go before the plan's title.
func (o *Order) verbs() (asking, doing string) {
	switch c := o.Control; {
	case c.Action == view.Pause:
		return "Pause", "Pausing"
	case c.Action == view.Resume:
		return "Resume", "Resuming"
	case c.Action == view.Signal:
		return "Send " + c.Signal + " to", "Sending " + c.Signal + " to"
	case c.Action == view.Renice:
		return fmt.Sprintf("Renice by %+d", c.Nice), fmt.Sprintf("Renicing by %+d", c.Nice)
	case o.Force:
		return "SIGKILL", "Killing"
	}
	return "Stop", "Stopping"
}
