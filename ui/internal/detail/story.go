package detail

import (
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/timeline"
)

// story returns one agent's history: its figures, a graph of its memory if there is room, and as many of its events as fit.
func (m *Model) story(span *view.Span, size draw.Size) []string {
	const graphFrom, mostGraph = 14, 6
	t := m.state.Theme
	figures := text.Join("; ", span.DescribePeak(), "CPU "+span.DescribeCPU(), (&timeline.Story{Span: span}).Tally())
	lines := t.Typeset([]draw.Paragraph{t.Muted.Says(figures)}, size.Width, 2)
	if size.Height >= graphFrom {
		area := draw.Size{Width: size.Width - 2, Height: min(size.Height/4, mostGraph)}
		memory, _ := span.Curves(span.From.Time, span.To.Time, max(area.Width, 1)*draw.DotsAcross)
		for _, spans := range t.Graph(area, draw.Layer{Subject: draw.OfMemory, Shares: memory}, draw.Layer{}) {
			lines = append(lines, t.Line(size.Width).Cell(1).Spans(spans...).String())
		}
	}
	return append(lines, m.events(span, draw.Size{Width: size.Width, Height: size.Height - len(lines)})...)
}

// events returns those that matter most, and says how many are left out.
func (m *Model) events(span *view.Span, size draw.Size) (lines []string) {
	t := m.state.Theme
	told := timeline.Entries(span, m.state.Listing.Time.Time, size.Height-1)
	for _, entry := range told.Stories[0].Entries {
		lines = append(lines, t.Line(size.Width).Add(t.Muted, " "+told.Clock(entry.Time)+"  ").Add(t.Tone(entry.Tone), entry.Text).String())
	}
	if told.Omission != "" {
		lines = append(lines, t.Line(size.Width).Add(t.Muted, " and "+told.Omission).String())
	}
	return lines
}
