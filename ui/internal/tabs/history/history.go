// Package history is the console's view of the last day: each agent that was recorded, with its memory on one axis of time.
package history

import (
	"context"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/timeline"
)

const (
	// titleLines is the lines above the first row: the border, and the titles of the columns.
	titleLines = 2
	// reach is how far back it goes, and rereadAfter how often it reads the history while it is open.
	reach, rereadAfter = 24 * time.Hour, 20 * time.Second
)

// Reader returns what was recorded between two times.
type Reader func(ctx context.Context, from, to time.Time) ([]*view.Span, error)

// ReadMsg is the answer to a command of Read.
type ReadMsg struct {
	Spans []*view.Span
	Err   error
}

// Model is the view.
type Model struct {
	state *state.State
	list  rows.List
	// read is the latest answer, to a question of the time asked. It is nil before the first.
	read  *ReadMsg
	asked time.Time
	// mistake says why the filter does not apply here.
	mistake error
}

// New returns the view.
func New(s *state.State) *Model { return &Model{state: s} }

// List returns its rows.
func (m *Model) List() *rows.List { return &m.list }

// Query says what its listings must hold.
func (m *Model) Query() view.Query { return view.Query{} }

// Placement says where its detail pane goes.
func (m *Model) Placement() rows.Placement { return rows.LowerHalf }

// FirstLine is that of its first row.
func (m *Model) FirstLine(draw.Size) int { return titleLines }

// Act refuses every action: the view has none of its own.
func (m *Model) Act(keymap.Action) error { return rows.ErrNotHere }

// Open makes the next Read ask afresh.
func (m *Model) Open() { m.asked = time.Time{} }

// Read returns a command that reads the history, if that is due.
func (m *Model) Read(ctx context.Context, read Reader) tea.Cmd {
	now := m.state.Now()
	if now.Sub(m.asked) < rereadAfter {
		return nil
	}
	m.asked = now
	return func() tea.Msg {
		spans, err := read(ctx, now.Add(-reach), now)
		return ReadMsg{spans, err}
	}
}

// Update takes what was read.
func (m *Model) Update(msg ReadMsg) { m.read = &msg }

// Rebuild makes its rows again.
func (m *Model) Rebuild(size draw.Size) {
	var all []*rows.Row
	m.mistake = m.state.Filter.CheckForHistory()
	if m.read != nil && m.mistake == nil {
		for _, span := range m.state.Filter.Spans(m.read.Spans) {
			key := rows.Key{ID: span.ID, Name: text.Join(" ", span.Title, span.Cwd)}
			if span.Gone {
				key.Name += " leftovers"
			}
			all = append(all, &rows.Row{Kind: rows.Story, Key: key, About: &rows.About{Span: span}})
		}
	}
	if 2*len(all) <= size.Height-titleLines { // so that their graphs do not run together
		all = rows.WithGaps(all, rows.Story)
	}
	m.list.Loosen() // no key acts on a story, so the cursor may move when one has aged out
	m.list.Replace(all, size.Height-titleLines-1)
}

// grid is the widths of the columns, and the times at the two ends of the graphs.
type grid struct {
	name, graph, peak, cpu, tally int
	from, to                      time.Time
}

func (m *Model) grid(width int) grid {
	const tallyFrom, cpuFrom = 110, 60
	g := grid{name: min(max(width/3, 18), 44), peak: 7}
	if width >= cpuFrom {
		g.cpu = 8
	}
	if width >= tallyFrom {
		g.tally = 24
	}
	g.graph = max(width-3-g.name-g.peak-g.cpu-g.tally, 0)
	g.from, g.to = view.Extent(m.read.Spans)
	return g
}

// Draw returns the view in its pane.
func (m *Model) Draw(size draw.Size) []string {
	t, inside := m.state.Theme, size.Inside()
	title := []draw.Span{t.Title.Of("History"), t.Muted.Of("  the last day, the highest peak first")}
	pane := draw.Pane{Size: size, Title: title, Foot: m.list.Position(t), IsFocused: true}
	if len(m.list.Rows) == 0 {
		return t.Frame(pane, t.Typeset([]draw.Paragraph{{}, m.whyEmpty()}, inside.Width, 0))
	}
	g := m.grid(inside.Width)
	inside.Height--
	lines := m.list.Lines(t, inside, func(l *draw.Line, r *rows.Row) { m.drawRow(l, r.Span, g) })
	return t.Frame(pane, append([]string{m.titles(inside.Width, g)}, lines...))
}

func (m *Model) whyEmpty() draw.Paragraph {
	switch t := m.state.Theme; {
	case m.read == nil:
		return t.Muted.Says("Reading the history.")
	case m.read.Err != nil:
		return t.Problem.Says("Cannot read the history: " + m.read.Err.Error())
	case m.mistake != nil:
		return t.Caution.Says("The filter does not apply here: " + m.mistake.Error())
	case len(m.read.Spans) > 0:
		return t.Muted.Says("Nothing matches. " + m.state.Key(keymap.Back) + " clears the filter.")
	default:
		return t.Muted.Says(view.NothingRecorded)
	}
}

func (m *Model) titles(width int, g grid) string {
	const clock = "15:04"
	t := m.state.Theme
	l := t.Line(width).Cell(2).Cell(g.name, t.Muted.Of("AGENT"))
	end := l.Room() - g.graph
	if g.graph > 2*len(clock)+2 {
		l.Add(t.Muted, g.from.Local().Format(clock)+" ").Fill(t.Rule, t.Across, end+len(clock)+1)
		l.Add(t.Muted, " "+g.to.Local().Format(clock))
	}
	return l.PadTo(end).Right(g.peak, t.Muted, "PEAK").Right(g.cpu, t.Muted, "CPU").String()
}

func (m *Model) drawRow(l *draw.Line, s *view.Span, g grid) {
	t := m.state.Theme
	name, subject := rows.Place(m.state, s.Title, s.Cwd, view.Checkout{}), draw.OfMemory
	if s.Branch != "" {
		name[1].Text = "  " + t.KeepEnd(text.Path(s.Cwd, m.state.Home), g.name/3)
		name = append(name, t.Branch.Of(" "+t.GitBranch+s.Branch))
	}
	if s.Gone {
		name[0], subject = t.Problem.Of("left by "+s.Title), draw.OfWaste
	}
	l.Cell(g.name-1, name...).Cell(1)
	if g.graph > 0 {
		memory, _ := s.Curves(g.from, g.to, g.graph*draw.DotsAcross)
		l.Spans(t.Graph(draw.Size{Width: g.graph, Height: 1}, draw.Layer{Subject: subject, Shares: memory}, draw.Layer{})[0]...)
	}
	l.Right(g.peak, t.Strong, text.Size(s.Peak)).Right(g.cpu, t.Muted, text.Age(time.Duration(s.CPU*float64(time.Second))))
	l.Within(g.tally, t.Muted.Of("  "+(&timeline.Story{Span: s}).Tally()))
}
