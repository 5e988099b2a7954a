package ui

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// gauges returns the second line. Its figures give way one by one until the bar of memory has room.
func gauges(s *state.State, flags string, width int) string {
	const leastBar, mostBar = 10, 48
	t, machine := s.Theme, s.Listing.Machine
	l := t.Line(width).Cell(1)
	if flags != "" {
		l.Add(t.Caution+t.Strong, flags).Cell(2)
	}
	if machine.MemTotal == 0 {
		return l.Add(t.Muted, "CPU and MEM unavailable").String()
	}
	l.Add(t.Muted, "MEM ")
	shares := sharesOf(s)
	left, right := memoryFigures(s, shares), loadFigures(s)
	spare := func() int { return l.Room() - t.Width(spansOf(left)...) - t.Width(spansOf(right)...) - 2 }
	for rank := leastTelling; rank > 0 && spare() < leastBar; rank-- {
		hasRank := func(f figure) bool { return f.rank == rank }
		left, right = slices.DeleteFunc(left, hasRank), slices.DeleteFunc(right, hasRank)
	}
	part := func(st draw.Style, shade int, bytes int64) draw.Part {
		return draw.Part{Style: st, Shade: shade, Share: float64(bytes) / float64(machine.MemTotal)}
	}
	parts := []draw.Part{part(t.Used, 0, shares.agents), part(t.Wasted, 1, shares.wasted), part(t.Others, 2, shares.others)}
	l.Spans(t.Bar(min(max(spare(), 0), mostBar), parts...)...)
	l.Spans(spansOf(left)...).FlushRight(append(spansOf(right), t.Plain.Of(" "))...)
	return l.String()
}

// memoryShares are the three parts of what is used.
type memoryShares struct{ agents, wasted, others int64 }

func sharesOf(s *state.State) memoryShares {
	ours := s.Listing.Totals.Memory
	return memoryShares{ours - s.Wasted, s.Wasted, max(s.Listing.Machine.MemUsed-ours, 0)}
}

// figure is a few words of the gauges. Those of higher rank give way first.
type figure struct {
	rank  int
	spans []draw.Span
}

const leastTelling = 6

func figureOf(rank int, spans ...draw.Span) figure { return figure{rank, spans} }

func spansOf(figures []figure) (spans []draw.Span) {
	for _, f := range figures {
		spans = append(spans, f.spans...)
	}
	return spans
}

func memoryFigures(s *state.State, shares memoryShares) []figure {
	t, machine := s.Theme, s.Listing.Machine
	total := " of " + text.Size(machine.MemTotal)
	if machine.MemLimited {
		total += " limit"
	}
	share := func(rank int, st draw.Style, shade int, label, size string) figure {
		return figureOf(rank, st.Of("  "+t.Shades[shade]), t.Muted.Of(" "+label+" "), t.Plain.Of(size))
	}
	figures := []figure{
		figureOf(0, t.Strong.Of(" "+text.Size(machine.MemUsed)), t.Muted.Of(total)),
		share(2, t.Used, 0, "agents", view.Size(shares.agents, s.Listing.Totals.MemEstimated)),
	}
	if shares.wasted > 0 {
		figures = append(figures, share(1, t.Wasted, 1, "wasted", text.Size(shares.wasted)))
	}
	figures = append(figures, share(4, t.Others, 2, "others", text.Size(shares.others)))
	if machine.SwapUsed > 0 {
		figures = append(figures, figureOf(5, t.Muted.Of("  swap "), t.Plain.Of(text.Size(machine.SwapUsed))))
	}
	return figures
}

func loadFigures(s *state.State) []figure {
	const curveWidth = 10
	t, trends := s.Theme, &s.Trends
	cores, percent := float32(max(s.Listing.Machine.Cores, 1)), "  -"
	if len(trends.Machine) > 0 {
		percent = fmt.Sprintf("%2.0f%%", 100*trends.Machine.Last().Load/cores)
	}
	shares := trends.Shares(trends.Machine, state.Load, cores, state.RecentWindow, curveWidth*draw.DotsAcross)
	curve := t.Graph(draw.Size{Width: curveWidth, Height: 1}, draw.Layer{Subject: draw.OfLoad, Shares: shares}, draw.Layer{})[0]
	return []figure{
		figureOf(3, t.Muted.Of("  CPU ")),
		figureOf(5, append(curve, t.Plain.Of(" "))...),
		figureOf(3, t.Strong.Of(percent)),
		figureOf(leastTelling, t.Muted.Of("  load "), t.Plain.Of(strconv.FormatFloat(s.Listing.Machine.LoadAverage, 'f', 1, 64))),
	}
}
