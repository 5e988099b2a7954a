package page

import (
	"slices"

	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

// Log returns the text of the page of past stops, the latest first.
func Log(s *state.State, reports []*view.Report, width int) (lines []string) {
	const entriesOfEach = 12
	t := s.Theme
	if len(reports) == 0 {
		return t.Typeset([]draw.Paragraph{t.Muted.Says(view.NothingStopped)}, width, 0)
	}
	for _, r := range slices.Backward(reports) {
		l := t.Line(width).Add(t.Muted, r.Started.Local().Format(" Jan 2 15:04:05  "))
		stops.DrawResult(t, l, r)
		if requester := r.Requester(s.Home); requester != "" {
			l.Add(t.Muted, "  by "+requester)
		}
		lines = append(append(lines, l.String()), stops.EntryLines(t, r, width, entriesOfEach)...)
		lines = append(lines, "")
	}
	return lines
}
