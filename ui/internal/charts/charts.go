// Package charts fills the room that the rows leave with pictures of memory and load.
package charts

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

const (
	// axisWidth is the room for the figures beside a graph.
	axisWidth = 7
	// headroom keeps the peak of a graph below its top.
	headroom = 1.2
	// leastGraphs is the height that the graphs keep from the bars.
	leastGraphs = 9
)

// Draw returns panes that fill a size: the agents' memory and their load over time and, if there is room, who has the memory now.
func Draw(s *state.State, size draw.Size) []string {
	const fewestBars = 3
	bars := barsOf(s)
	bars = bars[:max(min(len(bars), size.Height-leastGraphs-2), 0)]
	if len(bars) < fewestBars {
		bars = nil
	}
	shares := drawBars(s, bars, size.Width)
	left := draw.Size{Width: size.Width / 2, Height: size.Height - len(shares)}
	right := draw.Size{Width: size.Width - left.Width, Height: left.Height}
	return append(draw.Beside(memoryPane(s, left), loadPane(s, right)), shares...)
}

// Window says how much time the graphs cover.
func Window(s *state.State) draw.Span { return s.Theme.Muted.Of("last " + text.Age(s.Trends.Window())) }

func memoryPane(s *state.State, size draw.Size) []string {
	t, totals := s.Theme, s.Listing.Totals
	title := []draw.Span{t.Title.Of("Memory"), t.Used.Of("  agents " + view.Size(totals.Memory-s.Wasted, totals.MemEstimated))}
	if s.Wasted > 0 {
		title = append(title, t.Wasted.Of("  wasted "+text.Size(s.Wasted)))
	}
	graph := Memory(s, s.Trends.Agents, s.Trends.Wasted, size.Inside())
	return t.Frame(draw.Pane{Size: size, Title: title, Foot: []draw.Span{Window(s)}}, graph)
}

func loadPane(s *state.State, size draw.Size) []string {
	t, cores := s.Theme, float32(max(s.Listing.Machine.Cores, 1))
	percent := func(load float32) string { return fmt.Sprintf("%.0f%%", 100*min(load/cores, 1)) }
	title := []draw.Span{
		t.Title.Of("CPU"), t.Load.Of("  agents " + percent(s.Listing.Totals.Load)),
		t.Muted.Of("  all " + percent(s.Trends.Machine.Last().Load)),
	}
	g := graph{
		measure: state.Load, back: s.Trends.Machine, front: s.Trends.Agents, backSubject: draw.OfOthers, frontSubject: draw.OfLoad,
		top: min(max(s.Trends.Machine.Peak(state.Load)*headroom, cores/10), cores), label: percent,
	}
	return t.Frame(draw.Pane{Size: size, Title: title, Foot: []draw.Span{Window(s)}}, g.draw(s, size.Inside()))
}

// Memory returns the graph of some memory, with the part that is wasted in front.
func Memory(s *state.State, whole, wasted state.Series, size draw.Size) []string {
	return graph{
		measure: state.Memory, back: whole, front: wasted, backSubject: draw.OfMemory, frontSubject: draw.OfWaste,
		top: whole.Peak(state.Memory) * headroom, label: func(bytes float32) string { return text.Size(int64(bytes)) },
	}.draw(s, size)
}

// Load returns the graph of some load, in percent of one core.
func Load(s *state.State, load state.Series, size draw.Size) []string {
	const leastTop = 0.25
	return graph{
		measure: state.Load, back: load, backSubject: draw.OfLoad,
		top: max(load.Peak(state.Load)*headroom, leastTop), label: func(load float32) string { return fmt.Sprintf("%.0f%%", 100*load) },
	}.draw(s, size)
}

// graph is one measure of two series, of which the front one is a part of the other.
type graph struct {
	measure                   state.Measure
	back, front               state.Series
	backSubject, frontSubject draw.Subject
	top                       float32
	label                     func(float32) string
}

func (g graph) draw(s *state.State, size draw.Size) (lines []string) {
	t, area := s.Theme, draw.Size{Width: max(size.Width-axisWidth-1, 0), Height: size.Height}
	layer := func(series state.Series, subject draw.Subject) draw.Layer {
		if series.Peak(g.measure) == 0 && subject == draw.OfWaste {
			return draw.Layer{}
		}
		shares := s.Trends.Shares(series, g.measure, g.top, s.Trends.Window(), area.Width*draw.DotsAcross)
		return draw.Layer{Subject: subject, Shares: shares}
	}
	for y, spans := range t.Graph(area, layer(g.back, g.backSubject), layer(g.front, g.frontSubject)) {
		figure := ""
		switch y {
		case 0:
			figure = g.label(g.top)
		case size.Height - 1:
			figure = "0"
		}
		lines = append(lines, t.Line(size.Width).Right(axisWidth-1, t.Muted, figure).Cell(1).Spans(spans...).String())
	}
	return lines
}

// bar is the memory of one agent, or of what one has left.
type bar struct {
	name               []draw.Span
	own, total, wasted int64
}

// barsOf returns the largest first.
func barsOf(s *state.State) (bars []bar) {
	for _, a := range s.Listing.Agents {
		if !a.Nested {
			wasted := min(view.Wasted(s.Problems.OfAgent(a.ID)), a.TotalMemory)
			bars = append(bars, bar{rows.Place(s, a.Title, a.Cwd, a.Checkout), min(a.Memory, a.TotalMemory-wasted), a.TotalMemory, wasted})
		}
	}
	left := bar{name: []draw.Span{s.Theme.Problem.Of("leftovers")}}
	for _, g := range s.Listing.Leftovers {
		left.total += g.TotalMemory
	}
	for _, p := range s.Listing.Problems {
		if p.Kind == view.ProblemLeftover {
			left.wasted = min(left.wasted+p.Memory, left.total)
		}
	}
	if left.total > 0 {
		bars = append(bars, left)
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(b.total, a.total) })
	return bars
}

func drawBars(s *state.State, bars []bar, width int) []string {
	const sizeWidth = 7
	if len(bars) == 0 {
		return nil
	}
	t, size := s.Theme, draw.Size{Width: width, Height: len(bars) + 2}
	share := func(bytes int64) float64 { return float64(bytes) / float64(max(bars[0].total, 1)) }
	var lines []string
	for _, b := range bars {
		l := t.Line(size.Inside().Width).Cell(1).Cell(min(width/3, 36), b.name...).Right(sizeWidth, t.Strong, text.Size(b.total)).Cell(1)
		l.Spans(t.Bar(l.Room()-1,
			draw.Part{Style: t.Used, Share: share(b.own)},
			draw.Part{Style: t.Load, Shade: 2, Share: share(b.total - b.own - b.wasted)},
			draw.Part{Style: t.Wasted, Shade: 1, Share: share(b.wasted)},
		)...)
		lines = append(lines, l.String())
	}
	legend := []draw.Span{
		t.Used.Of(t.Shades[0]), t.Muted.Of(" the agent  "), t.Load.Of(t.Shades[2]), t.Muted.Of(" its work  "),
		t.Wasted.Of(t.Shades[1]), t.Muted.Of(" wasted"),
	}
	return t.Frame(draw.Pane{Size: size, Title: []draw.Span{t.Title.Of("Who has the memory")}, Note: legend}, lines)
}
