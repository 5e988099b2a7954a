package ui

import (
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// whyUnsure says why the rows cannot be taken at their word, or returns "".
func whyUnsure(s *state.State) string {
	switch l := s.Listing; {
	case s.Failure != nil && !s.HasListing:
		return "Cannot read the processes: " + s.Failure.Error()
	case s.Failure != nil:
		return "Stale for " + text.Age(s.Now().Sub(l.Time.Time)) + ", the last read failed: " + s.Failure.Error()
	case l.Foreign:
		return "/proc is another PID namespace's, so nothing can be stopped"
	case l.Restricted != "":
		return "Restricted: " + l.Restricted
	}
	return ""
}

// runawayOf returns the one that the screen names, or nil.
func runawayOf(s *state.State) *view.Problem {
	if s.Failure != nil {
		return nil
	}
	return s.Listing.Runaway()
}

// shortageWords says that memory is about to run out and which key helps, or returns "".
func shortageWords(s *state.State, isReadOnly bool) string {
	switch runaway := runawayOf(s); {
	case runaway != nil && isReadOnly:
		return "Memory is short: " + runaway.Summary + "."
	case runaway != nil:
		return "Memory is short. Press " + s.Key(keymap.StopRunaway) + " to stop the cause: " + runaway.Summary + "."
	case s.Listing.Shortage != nil:
		return "Warning: " + s.Listing.Shortage.Summary + "."
	}
	return ""
}
