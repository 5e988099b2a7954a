package filter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/agtree/agtree/view"
)

// wordsOfHistory are those that ask about something which is recorded, besides text and ports.
var wordsOfHistory = []string{agent, "leftover", "waiting", is, "kind", "dir", "branch", mem}

// CheckForHistory refuses a word that only has a meaning for what runs now.
func (f Filter) CheckForHistory() error {
	for _, t := range f.terms {
		if t.name != "" && !slices.Contains(wordsOfHistory, t.name) {
			var usable []string
			for _, w := range words {
				if slices.Contains(wordsOfHistory, w.name) {
					usable = append(usable, w.typed())
				}
			}
			return fmt.Errorf("history does not record %q; it takes text, a pid, a port, and %s", t.typed(), strings.Join(usable, " "))
		}
	}
	return nil
}

// Spans returns those in which something matches. Of their events it leaves out those about a job that does not.
// A word about a state asks whether that was ever so, and mem: goes by the peak.
func (f Filter) Spans(spans []*view.Span) []*view.Span {
	if f.IsEmpty() {
		return spans
	}
	matching := []*view.Span{}
	for _, whole := range spans {
		matches := map[view.ID]bool{}
		for _, branch := range append([]string{whole.Branch}, whole.Branches...) {
			maps.Copy(matches, f.Matches(asListing(whole, branch), Showing))
		}
		if len(matches) == 0 {
			continue
		}
		s := *whole
		s.Events = slices.DeleteFunc(slices.Clone(s.Events), func(e *view.HistoryEvent) bool { return isAboutJob(&s, e) && !matches[e.ID] })
		matching = append(matching, &s)
	}
	return matching
}

func isAboutJob(s *view.Span, e *view.HistoryEvent) bool { return e.ID != view.ID{} && e.ID != s.ID }

// asListing shows a span as if all that it has recorded ran at once.
func asListing(s *view.Span, branch string) *view.Listing {
	l, checkout := &view.Listing{}, view.Checkout{Branch: branch}
	own := &view.Process{ID: s.ID, PID: s.PID, Command: s.Title, Memory: s.Peak}
	rows := rowsOf(s)
	a := &view.Agent{Title: s.Title, Cwd: s.Cwd, Checkout: checkout, TotalMemory: s.Peak, Core: own, Processes: rows}
	a.ID, a.Kind = s.ID, s.Kind
	for _, e := range s.Events {
		switch e.Kind {
		case view.HistoryWaiting:
			a.Status = view.Waiting
		case view.HistoryProblem:
			l.Problems = append(l.Problems, &view.Problem{Kind: e.Problem, Processes: []view.ID{e.ID}})
		}
	}
	if !s.Gone {
		l.Agents = []*view.Agent{a}
		return l
	}
	rows = append(rows, own)
	for _, p := range rows {
		p.Mark = view.MarkLeftover
	}
	l.Leftovers = []*view.Group{{Owner: s.Owner, Checkout: checkout, Processes: rows}}
	return l
}

// rowsOf has the programs of the peak too, which are all that is known of what was no job.
func rowsOf(s *view.Span) (rows view.Trees) {
	for _, e := range s.Events {
		if isAboutJob(s, e) {
			rows = append(rows, &view.Process{ID: e.ID, PID: e.ID.PID, Command: e.Name(), Memory: e.Peak, Ports: e.Ports})
		}
	}
	for _, share := range s.Largest {
		rows = append(rows, &view.Process{Command: share.Program, Memory: share.Memory})
	}
	return rows
}
