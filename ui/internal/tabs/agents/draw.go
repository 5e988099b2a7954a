package agents

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

var explanations = map[string]string{
	leftoversLabel: "their agent is gone", suspectsLabel: "several agents could have started them",
}

// Draw returns the view in its pane.
func (m *Model) Draw(size draw.Size) []string {
	t, inside := m.state.Theme, size.Inside()
	pane := draw.Pane{Size: size, Title: m.title(), Foot: m.list.Position(t), IsFocused: true}
	if len(m.list.Rows) == 0 {
		return t.Frame(pane, m.advice(inside.Width))
	}
	pane.Note = []draw.Span{t.Live.Of(t.IsLive), t.Muted.Of(" this turn  "), t.Settled.Of(t.IsSettled), t.Muted.Of(" earlier turn")}
	g := m.grid(inside.Width)
	inside.Height--
	lines := m.list.Lines(t, inside, func(l *draw.Line, r *rows.Row) { m.drawRow(l, r, g) })
	return t.Frame(pane, append([]string{m.titles(inside.Width, g)}, lines...))
}

func (m *Model) title() []draw.Span {
	t, totals := m.state.Theme, m.state.Listing.Totals
	if m.state.Failure != nil {
		totals = view.Totals{Unknown: totals.Agents}
	}
	var counts []string
	count := func(n int, words string) {
		if n > 0 {
			counts = append(counts, words)
		}
	}
	count(totals.Live, strconv.Itoa(totals.Live)+" live")
	count(totals.Settled, strconv.Itoa(totals.Settled)+" settled")
	count(totals.Unknown, strconv.Itoa(totals.Unknown)+" unknown")
	count(totals.Zombies, text.Count(totals.Zombies, "zombie"))
	if len(counts) == 0 {
		return []draw.Span{t.Title.Of("Agents")}
	}
	return []draw.Span{t.Title.Of("Agents"), t.Muted.Of("  " + strings.Join(counts, ", "))}
}

func (m *Model) advice(width int) []string {
	t := m.state.Theme
	return rows.Advice(m.state, width,
		t.Strong.Says("No agent is running, and none left anything behind."),
		draw.Paragraph{},
		t.Plain.Says("Start claude, codex, gemini or another, and it shows up here."),
		t.Muted.Says("Run agtree demo to try everything on stand-in agents."),
		t.Muted.Says("Run agtree --pid PID to watch any process as if it were an agent."),
		t.Muted.Says("Press "+m.state.Key(keymap.ViewProcesses)+" to see all processes."),
	)
}

func (m *Model) titles(width int, g grid) string {
	t := m.state.Theme
	l := t.Line(width).Cell(2).Cell(g.name-g.status, t.Muted.Of("  NAME"))
	if g.status == statusWidth {
		l.Cell(g.status, m.sorter.Title(t, string(filter.ByWaiting), "   STATUS"))
	} else {
		l.Cell(g.status)
	}
	l.Cell(workWidth, t.Muted.Of("   WORK")).Cell(g.curve)
	for _, c := range g.columns {
		title := m.sorter.Title(t, c.Name, c.Title)
		l.Right(c.Width, title.Style, title.Text)
	}
	return l.String()
}

func (m *Model) drawRow(l *draw.Line, r *rows.Row, g grid) {
	t := m.state.Theme
	switch r.Kind {
	case rows.Heading:
		m.drawHeading(l, r)
		return
	case rows.Note:
		m.drawNote(l, r)
		return
	case rows.Agent, rows.Thread:
		m.trees.makeBelow(r) // for the ports that its fold hides
		l.Cell(g.name-g.status, m.name(r, g, g.name-g.status-1)...)
		status := rows.StatusOf(m.state, r)
		if runes := []rune(status.Text); g.status < statusWidth && len(runes) > 1 {
			status.Text = " " + string(runes[1]) + " "
		}
		l.Cell(g.status, status)
	default:
		l.Cell(g.name, m.name(r, g, g.name)...)
	}
	l.Cell(workWidth, t.Plain.Of(" "), rows.MarkerOf(m.state, r).Span())
	m.drawCurve(l, r, g.curve)
	use := r.Total
	if r.Kind == rows.Process && !r.IsFolded { // a row that is open has its own figures, and any other a total
		use = filter.UseOf(r.Process)
		use.Add(filter.UseOf(r.Chain...))
	}
	rows.Cells(m.state, l, r, &use, g.columns)
	if g.bar > 0 && !r.IsGhost && use.Memory > 0 {
		l.Add("", " ").Spans(m.memoryBar(r, use.Memory, g.bar-1)...)
	}
}

// memoryBar is to the scale of the largest tree. The part that a problem wastes comes first.
func (m *Model) memoryBar(r *rows.Row, memory int64, width int) []draw.Span {
	t := m.state.Theme
	wasted := min(view.Wasted(rows.ProblemsOf(m.state, r)), memory)
	for above := r.Parent; above != nil && above.Kind == rows.Process && wasted == 0; above = above.Parent {
		wasted = min(view.Wasted(rows.ProblemsOf(m.state, above)), memory)
	}
	used := t.Others
	if r.Kind == rows.Agent {
		used = t.Used
	}
	share := func(bytes int64) float64 { return float64(bytes) / float64(m.largest) }
	return t.Bar(width, draw.Part{Style: used, Share: share(memory - wasted)}, draw.Part{Style: t.Wasted, Shade: 1, Share: share(wasted)})
}

func (m *Model) drawCurve(l *draw.Line, r *rows.Row, width int) {
	end, trends := l.Room()-width, &m.state.Trends
	if width > 0 && r.Kind == rows.Agent && !r.IsGhost {
		series, size := trends.Of(r.Agent.ID), draw.Size{Width: width - 1, Height: 1}
		shares := trends.Shares(series, state.Load, max(series.Peak(state.Load), 1), state.RecentWindow, size.Width*draw.DotsAcross)
		l.Add("", " ").Spans(m.state.Theme.Graph(size, draw.Layer{Subject: draw.OfLoad, Shares: shares}, draw.Layer{})[0]...)
	}
	l.PadTo(end)
}

func (m *Model) drawNote(l *draw.Line, r *rows.Row) {
	t, trunk := m.state.Theme, " "
	if r.Parent.Parent != nil || (len(r.Parent.Below) > 0 && !r.Parent.IsFolded) {
		trunk = t.Trunk
	}
	l.Add(t.Rule, "  "+trunk+" ").Add(t.Attention, r.Label)
}

func (m *Model) drawHeading(l *draw.Line, r *rows.Row) {
	t := m.state.Theme
	if r.About == nil {
		title := t.Strong.Of(r.Label)
		if r.Label == leftoversLabel {
			title.Style += t.Problem
		}
		rows.DrawHeading(t, l, title, t.Muted.Of(text.Join(": ", explanations[r.Label], rows.TotalInWords(r.Total))))
		return
	}
	h, about := r.Machine, "no agent"
	if !h.Answers {
		rows.DrawHeading(t, l, t.Title.Of(h.Name), t.Problem.Of(h.Reason))
		return
	}
	if r.Total.Running > 0 {
		about = r.Total.Size()
	} else if !m.state.Filter.IsEmpty() {
		about = "no match"
	}
	memory := text.Size(h.Machine.MemUsed) + "/" + text.Size(h.Machine.MemTotal)
	rows.DrawHeading(t, l, t.Title.Of(h.Name), t.Muted.Of(fmt.Sprintf("%s  load %.1f  MEM %s", about, h.Machine.LoadAverage, memory)))
}
