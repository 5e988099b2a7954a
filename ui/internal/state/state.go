// Package state is what all parts of the console draw from.
//
// Its one rule: a view only reads it. The root model writes it, between frames.
package state

import (
	"cmp"
	"time"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// State is the settings, and what is known of the machine.
type State struct {
	Theme  *draw.Theme
	Keymap *keymap.Keymap
	Home   string
	// Columns are those that the config names, or nil.
	Columns  []string
	Interval time.Duration
	Now      func() time.Time

	// Listing is the latest good one, which is empty until HasListing. Failure is why there is none newer.
	Listing    *view.Listing
	HasListing bool
	Failure    error
	// Problems, Wasted and HasSeveralUsers are worked out once for each listing.
	Problems        view.ProblemIndex
	Wasted          int64
	HasSeveralUsers bool
	Trends          Trends

	// Filter is the one in force.
	Filter filter.Filter
	// Detail is of the selected process. It is nil until it arrives, and once that process has exited.
	Detail *view.Detail
	Stops  Stops
}

// Stops tells of the stops that are under way.
type Stops interface {
	// Rung returns how far the stop that covers a process has come.
	Rung(view.ID) (rung view.Rung, isCovered bool)
	// Agent returns an agent that is being stopped, as it was when that began, or nil.
	Agent(view.ID) *view.Agent
}

// Take makes a listing the latest.
func (s *State) Take(l *view.Listing) {
	s.Problems, s.Wasted = view.IndexProblems(l), min(view.Wasted(l.Problems), l.Totals.Memory)
	s.HasSeveralUsers = l.HasSeveralUsers()
	s.Trends.add(s.Now(), l, s.Wasted)
	s.Listing, s.HasListing = l, true
}

// IsStale reports whether what is shown of a host may no longer be so.
func (s *State) IsStale(host string) bool {
	return s.Failure != nil || (len(s.Listing.Hosts) > 0 && !s.Listing.On(host).Answers)
}

// IsStopping reports whether a stop under way covers a process.
func (s *State) IsStopping(id view.ID) bool {
	_, isCovered := s.Stops.Rung(id)
	return isCovered
}

// Age is that of a process, as of the listing.
func (s *State) Age(p *view.Process) time.Duration { return s.Listing.Time.Sub(p.Started.Time) }

// Key names the first key of an action.
func (s *State) Key(action keymap.Action) string {
	return cmp.Or(s.Theme.KeyName(s.Keymap.First(action)), "(no key)")
}

// Matches returns what the filter shows, or nil if there is no filter.
func (s *State) Matches() map[view.ID]bool {
	if s.Filter.IsEmpty() {
		return nil
	}
	return s.Filter.Matches(s.Listing, filter.Typing)
}
