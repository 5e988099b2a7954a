package ui

import (
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// pick does an action that selects several rows, or none.
func pick(s *state.State, v *views, bar *filterBar, action keymap.Action) error {
	list := v.list()
	switch r := list.Selected(); {
	case action == keymap.Unselect:
		list.Unpick()
	case v.isOpen(keymap.ViewHistory):
		return rows.ErrNotHere
	case action == keymap.SelectAll:
		return pickMatches(s, v, bar)
	case r == nil || r.IsGhost:
		return rows.ErrSelectRow
	default:
		list.TogglePick()
	}
	return nil
}

func pickMatches(s *state.State, v *views, bar *filterBar) error {
	if bar.mistake != nil {
		return rows.Refusal("Nothing was selected, since the filter has a mistake: " + view.Cause(bar.mistake) + ".")
	}
	if s.Filter.IsEmpty() {
		return rows.Refusal("There is no filter whose matches to select; " + s.Key(keymap.Filter) + " makes one.")
	}
	list := v.list()
	list.Unpick()
	if v.isOpen(keymap.ViewAgents) || v.isOpen(keymap.ViewProcesses) {
		pickAsAStopWould(s, list, v.query().All)
	} else {
		pickAmongRows(s, list)
	}
	if list.CountPicked() == 0 {
		return rows.Refusal("Nothing was selected. Text selects by the command alone, and a number by a whole word; " +
			"add agent, spared, suspect or user: to take those.")
	}
	return nil
}

// pickAsAStopWould picks what `agtree stop --where` would take, and with all processes on show the matching strangers too.
func pickAsAStopWould(s *state.State, list *rows.List, showsAll bool) {
	selection, matches := s.Filter.Select(s.Listing, filter.Limits{}), s.Filter.Matches(s.Listing, filter.Acting)
	for subject := range filter.Subjects(s.Listing) {
		if showsAll && matches[subject.ID] && mayPickStranger(s, subject) {
			selection.Take = append(selection.Take, subject)
		}
	}
	for _, subject := range selection.Take {
		list.Pick(rows.Key{ID: subject.ID}, []string{subject.Target()})
	}
	list.LeaveOut(selection.LeftIDs())
}

func mayPickStranger(s *state.State, p *filter.Subject) bool {
	if p.Agent != nil || p.Group != nil {
		return false
	}
	if p.Asker || p.Zombie() || p.PID == 1 {
		return false
	}
	return p.User == s.Listing.On(p.Host).User || s.Filter.Names("user")
}

// pickAmongRows is for a view that has rows for only some processes. It picks none that the user cannot see,
// and of those only the ones that a stop by the filter would take a part of.
func pickAmongRows(s *state.State, list *rows.List) {
	selection := s.Filter.Select(s.Listing, filter.Limits{Services: true})
	taken := map[view.ID]bool{}
	for _, subject := range selection.Take {
		taken[subject.ID] = true
	}
	for subject := range filter.Subjects(s.Listing) {
		if subject.Parent != nil && taken[subject.Parent.ID] && !subject.Spared && !subject.Suspect() {
			taken[subject.ID] = true
		}
	}
	for _, id := range selection.LeftIDs() {
		delete(taken, id)
	}
	for _, r := range list.Rows {
		if r.Process != nil && !r.IsGhost && (taken[r.Process.ID] || taken[r.Worker().ID]) {
			list.Pick(r.Key, r.Targets())
		}
	}
	list.LeaveOut(selection.LeftIDs())
}
