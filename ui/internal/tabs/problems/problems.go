// Package problems is the console's view of what is wrong, in one group for each kind.
package problems

import (
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
	kinds "github.com/agtree/agtree/view/problems"
)

const (
	indent, safeWidth, sizeWidth, barWidth = 2, 8, 7, 11
	// barFrom is the narrowest view that has bars.
	barFrom = 90
)

// Model is the view.
type Model struct {
	state *state.State
	list  rows.List
	// shown are the problems that the filter matches, and largest is the memory of the largest group.
	shown   []*view.Problem
	largest int64
}

// New returns the view.
func New(s *state.State) *Model { return &Model{state: s} }

// List returns its rows.
func (m *Model) List() *rows.List { return &m.list }

// Query says what its listings must hold.
func (m *Model) Query() view.Query { return view.Query{} }

// Placement says where its detail pane goes.
func (m *Model) Placement() rows.Placement { return rows.AnySide }

// FirstLine is that of its first row.
func (m *Model) FirstLine(draw.Size) int { return 1 }

// Rebuild makes its rows again. The groups are in the order of their first problems.
func (m *Model) Rebuild(size draw.Size) {
	m.shown = m.state.Listing.Problems
	if matched := m.state.Matches(); matched != nil {
		m.shown = slices.DeleteFunc(slices.Clone(m.shown), func(p *view.Problem) bool {
			return !slices.ContainsFunc(p.Rows(), func(id view.ID) bool { return matched[id] })
		})
	}
	groups := m.groups()
	var all []*rows.Row
	for _, group := range groups {
		all = append(all, group)
		for _, r := range group.Below {
			all = append(append(all, r), m.notesOf(r, size.Inside().Width)...)
		}
	}
	if len(all)+len(groups)-1 <= size.Inside().Height {
		all = rows.WithGaps(all, rows.Group)
	}
	m.list.Replace(all, size.Inside().Height)
}

func (m *Model) groups() (groups []*rows.Row) {
	subjects := rows.Subjects(m.state.Listing)
	m.largest = 1
	for _, p := range m.shown {
		r := rowOf(p, subjects)
		if r == nil {
			continue
		}
		at := slices.IndexFunc(groups, func(group *rows.Row) bool { return group.Label == p.Kind })
		if at < 0 {
			at = len(groups)
			groups = append(groups, &rows.Row{Kind: rows.Group, Key: rows.Key{Name: p.Kind}, Label: p.Kind, About: &rows.About{}})
		}
		group := groups[at]
		group.Below, group.Problems = append(group.Below, r), append(group.Problems, p)
		group.Total.Add(r.Total)
		m.largest = max(m.largest, group.Total.Memory)
	}
	return groups
}

// rowOf returns nil for a problem whose processes are not in the listing.
func rowOf(p *view.Problem, subjects map[view.ID]*filter.Subject) *rows.Row {
	if len(p.TopRows()) == 0 || subjects[p.TopRows()[0]] == nil {
		return nil
	}
	top := subjects[p.TopRows()[0]]
	r := &rows.Row{
		Kind: rows.Problem, Key: rows.Key{ID: top.ID, Name: p.Kind}, Process: top.Process,
		Owner: rows.Owner{Agent: top.Agent, Gone: top.Group}, About: &rows.About{Problems: []*view.Problem{p}},
	}
	for _, id := range p.Rows() {
		member := subjects[id]
		if member == nil {
			continue
		}
		r.Total.Add(filter.UseOf(member.Process))
		if wrapper := r.Worker(); wrapper.Wraps && member.PPID == wrapper.PID && member.Below == wrapper.Below-1 {
			r.Chain = append(r.Chain, member.Process)
		}
	}
	r.Total.Memory = p.Memory // an agent's own problem has its whole tree's
	return r
}

func sentenceWidth(width int) int {
	width -= 2 + indent + safeWidth + sizeWidth + 1
	if width >= barFrom {
		width -= barWidth
	}
	return width
}

// notesOf gives a row the first line of its sentence, and returns rows for the rest.
func (m *Model) notesOf(r *rows.Row, width int) (notes []*rows.Row) {
	const mostLines = 3
	p := r.Problems[0]
	lines := m.state.Theme.Wrap(text.Join(": ", p.Host, p.Summary), sentenceWidth(width), mostLines)
	r.Label = lines[0]
	for _, line := range lines[1:] {
		notes = append(notes, &rows.Row{Kind: rows.Note, Parent: r, Label: line})
	}
	return notes
}

// Act selects the safe problems.
func (m *Model) Act(action keymap.Action) error {
	if action != keymap.SelectSafe {
		return rows.ErrNotHere
	}
	m.list.Unpick()
	for _, r := range m.list.Rows {
		if r.Kind == rows.Problem && !r.IsGhost && r.Problems[0].Safe {
			m.list.Pick(r.Key, r.Targets())
		}
	}
	if m.list.CountPicked() == 0 {
		return rows.Refusal("No problem on show is safe to stop without a look at it.")
	}
	return nil
}

// Draw returns the view in its pane.
func (m *Model) Draw(size draw.Size) []string {
	t := m.state.Theme
	pane := draw.Pane{Size: size, Title: []draw.Span{t.Title.Of("Problems")}, Foot: m.list.Position(t), IsFocused: true}
	if len(m.list.Rows) == 0 {
		return t.Frame(pane, rows.Advice(m.state, size.Inside().Width,
			t.Success.Says(t.IsDone+" Nothing is wrong, as far as agtree has seen."),
			t.Muted.Says("Leftovers, stuck jobs and unused servers show up here."),
		))
	}
	pane.Title = append(pane.Title, t.Muted.Of("  "+text.Size(view.Wasted(m.shown))+" wasted"))
	if safe := slices.DeleteFunc(slices.Clone(m.shown), func(p *view.Problem) bool { return !p.Safe }); len(safe) > 0 {
		pane.Note = []draw.Span{t.Success.Of(t.IsDone + " " + text.Size(view.Wasted(safe)) + " is safe to stop")}
	}
	return t.Frame(pane, m.list.Lines(t, size.Inside(), m.drawRow))
}

func (m *Model) drawRow(l *draw.Line, r *rows.Row) {
	t := m.state.Theme
	width := sentenceWidth(l.Room() + 2)
	switch r.Kind {
	case rows.Note:
		l.Cell(indent).Within(width, t.Plain.Of(r.Label))
		return
	case rows.Group:
		l.Cell(indent+width, rows.Faded(m.state, r, groupTitle(t, r)...)...).Cell(safeWidth)
	default:
		l.Cell(indent).Cell(width, rows.Faded(m.state, r, t.Plain.Of(r.Label))...).Cell(safeWidth, m.safety(r))
	}
	if r.IsGhost {
		return
	}
	style, bar := t.Plain, t.Others
	if r.Kind == rows.Group {
		style, bar = t.Strong, t.Wasted
	}
	l.Right(sizeWidth, style, r.Total.Size())
	if l.Room() > barWidth {
		l.Add("", " ").Spans(t.Meter(barWidth-1, bar, float64(r.Total.Memory)/float64(m.largest))...)
	}
}

func groupTitle(t *draw.Theme, group *rows.Row) []draw.Span {
	title := []draw.Span{(t.Strong + t.Problem).Of(t.IsWrong + " " + group.Label)}
	if len(group.Below) > 1 {
		title = append(title, t.Problem.Of(" "+t.Times+strconv.Itoa(len(group.Below))))
	}
	if at := slices.IndexFunc(kinds.Kinds, func(k *kinds.Kind) bool { return k.Name == group.Label }); at >= 0 {
		title = append(title, t.Muted.Of("  "+kinds.Kinds[at].Help))
	}
	return title
}

// safety says that a problem is safe to stop, unless it has ended or is being stopped.
func (m *Model) safety(r *rows.Row) draw.Span {
	switch t := m.state.Theme; {
	case m.state.IsStopping(r.Process.ID):
		return t.Caution.Of("  " + t.IsStopping + " stop")
	case r.IsGhost:
		return t.Muted.Of("  " + t.Dot + " gone")
	case r.Problems[0].Safe:
		return t.Success.Of("  " + t.IsDone + " safe")
	}
	return draw.Span{}
}
