package processes

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view/columns"
)

const (
	ownerWidth, hostWidth = 12, 10
	// ownerFrom is the narrowest view that has the column of agents unasked.
	ownerFrom = 90
)

// grid is the columns that fit. The command has all the rest.
type grid struct {
	columns     []columns.Column
	owner, host int
}

// grid leaves commands two fifths of the width, and always has the column that the rows are sorted by.
func (m *Model) grid(width int) grid {
	var g grid
	if width >= ownerFrom || m.sorter.Name() == agentColumn {
		g.owner = ownerWidth
	}
	if len(m.state.Listing.Hosts) > 0 {
		g.host = hostWidth
	}
	named := columns.Named(m.columns, m.state.Listing.Machine.HighestPID)
	g.columns = columns.Fit(named, width*3/5-g.owner-g.host, m.sorter.Name())
	return g
}

// Draw returns the meters, and the view in its pane.
func (m *Model) Draw(size draw.Size) []string {
	t, meters := m.state.Theme, m.meters.draw(size)
	size.Height -= len(meters)
	inside := size.Inside()
	pane := draw.Pane{Size: size, Title: m.title(), Foot: m.list.Position(t), IsFocused: true}
	if len(m.list.Rows) == 0 {
		advice := t.Muted.Says("No agent has a process. " + m.state.Key(keymap.All) + " shows all.")
		return append(meters, t.Frame(pane, rows.Advice(m.state, inside.Width, advice))...)
	}
	g := m.grid(inside.Width)
	inside.Height--
	lines := m.list.Lines(t, inside, func(l *draw.Line, r *rows.Row) { m.drawRow(l, r, g) })
	return append(meters, t.Frame(pane, append([]string{m.titles(inside.Width, g)}, lines...))...)
}

func (m *Model) title() []draw.Span {
	t, c := m.state.Theme, m.counts
	counts := []string{text.Count(c.processes, "process"), text.Count(c.threads, "thread"), strconv.Itoa(c.running) + " running"}
	if c.zombies > 0 {
		counts = append(counts, text.Count(c.zombies, "zombie"))
	}
	title := "Processes"
	if m.hidesOthers {
		title = "Processes of agents"
	}
	return []draw.Span{t.Title.Of(title), t.Muted.Of("  " + strings.Join(counts, ", "))}
}

func (m *Model) titles(width int, g grid) string {
	t := m.state.Theme
	l := t.Line(width).Cell(2).Cell(g.host, t.Muted.Of("HOST"))
	for _, c := range g.columns {
		title := m.sorter.Title(t, c.Name, c.Title)
		l.Right(c.Width, title.Style, title.Text)
	}
	l.Cell(2).Cell(g.owner, m.sorter.Title(t, agentColumn, "  AGENT"))
	return l.Spans(m.sorter.Title(t, commandColumn, "COMMAND")).String()
}

// SortAt sorts by the column whose title is at a place in the view. A second click reverses the order.
func (m *Model) SortAt(x int, size draw.Size) {
	g, name := m.grid(size.Inside().Width), commandColumn
	x -= 1 + 2 + g.host
	if x < columns.Width(g.columns)+2+g.owner && g.owner > 0 {
		name = agentColumn
	}
	for i, c := range slices.Backward(g.columns) {
		if x < columns.Width(g.columns[:i+1]) {
			name = c.Name
		}
	}
	if name == m.sorter.Name() {
		m.sorter.Act(keymap.Reverse)
	} else {
		m.sorter.Choose(name)
	}
	m.list.Restart()
}

func (m *Model) drawRow(l *draw.Line, r *rows.Row, g grid) {
	t, p := m.state.Theme, r.Process
	l.Cell(g.host, t.Muted.Of(p.Host))
	rows.Cells(m.state, l, r, &r.Total, g.columns)
	marker := rows.MarkerOf(m.state, r)
	l.Cell(2).Cell(g.owner, marker.Style.Of(t.Fit(marker.Glyph+" "+ownerTitle(r), g.owner-1)))
	l.Add(t.Rule, rows.Guides(t, r, l.Room()/2))

	if p.Shell {
		l.Add(t.Muted, "$ ")
	}
	style := rows.CommandStyle(m.state, p)
	if r.IsAgent() {
		style = t.Title
	}
	tags := m.tags(r, marker)
	if t.Width(tags...) > l.Room()/2 {
		tags = nil
	}
	command := t.Fit(rows.Command(t, p, m.list.Skipped), l.Room()-1-t.Width(tags...))
	l.Spans(rows.Faded(m.state, r, append([]draw.Span{style.Of(command)}, tags...)...)...)
}

// tags has the word of a marker only if that is unusual. For any other, its glyph beside the agent is enough.
func (m *Model) tags(r *rows.Row, marker rows.Marker) (tags []draw.Span) {
	t := m.state.Theme
	if !slices.Contains([]string{"", "live", "settled", "service", "launcher"}, marker.Word) {
		tags = append(tags, marker.Style.Of("  "+marker.Word))
	}
	if r.IsGhost {
		return tags
	}
	return slices.Concat(tags, rows.ProblemTags(t, rows.ProblemsOf(m.state, r)), rows.PortTags(t, r.Host(), r.Process.Ports))
}
