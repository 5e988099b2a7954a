package ui

import (
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// runaway returns the one that is on screen, or nil.
func (m *console) runaway() *view.Problem {
	if m.listing == nil || m.failure != nil {
		return nil
	}
	return m.listing.Runaway()
}

// shortageWords says that memory is about to run out, and which key helps; or returns "".
func (m *console) shortageWords() string {
	runaway := m.runaway()
	switch {
	case runaway != nil && m.ReadOnly:
		return "Memory is short: " + runaway.Summary + "."
	case runaway != nil:
		return "Memory is short. Press " + m.keyName(keymap.StopRunaway) + " to stop the cause: " + runaway.Summary + "."
	case m.listing != nil && m.listing.Shortage != nil:
		return "Warning: " + m.listing.Shortage.Summary + "."
	}
	return ""
}

// stopRunaway counts down a stop of the runaway, wherever the cursor is.
func (m *console) stopRunaway() tea.Cmd {
	o, err := m.planRunaway()
	switch {
	case errors.Is(err, view.ErrPending):
		m.stops.awaited = keymap.StopRunaway
		return nil
	case err != nil:
		return m.begin(m.armedWith(nil, view.Cause(err), "stopped"))
	}
	return m.begin(m.armedWith(o, "", "stopped"))
}

func (m *console) planRunaway() (*order, error) {
	if err := m.whyNoPlan(); err != nil {
		return nil, err
	}
	runaway := m.runaway()
	switch {
	case runaway == nil:
		return nil, errors.New("no job is running away with memory")
	case m.stops.covering(runaway.Tops[0]) != nil:
		return nil, errors.New("it is being stopped")
	}
	return m.planRequest(view.Request{Targets: runaway.Targets(), SkipGone: true})
}
