package detail

import (
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/charts"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// twoColumnsFrom is the narrowest pane in which the output and the graphs stand beside the facts.
const twoColumnsFrom = 96

// block is a part of a pane that can do with more or fewer lines.
type block struct {
	// It is left out if it cannot have least lines, and has no use for more than most.
	least, most int
	draw        func(height int) []string
}

// Pane returns the detail of a row, which may be nil, with the notes of the plan that would stop it.
func (m *Model) Pane(r *rows.Row, notes []draw.Paragraph, size draw.Size) []string {
	t, inside := m.state.Theme, size.Inside()
	if r == nil {
		return t.Frame(draw.Pane{Size: size}, nil)
	}
	pane := draw.Pane{Size: size, Title: titleOf(m.state, r), Foot: []draw.Span{t.Muted.Of(m.state.Key(keymap.Detail) + " for more")}}
	switch {
	case r.Kind == rows.Story:
		return t.Frame(pane, m.story(r.Span, inside))
	case inside.Width < twoColumnsFrom || inside.Height > inside.Width/4:
		return t.Frame(pane, m.oneColumn(r, notes, inside))
	}
	return t.Frame(pane, m.twoColumns(r, notes, inside))
}

func (m *Model) twoColumns(r *rows.Row, notes []draw.Paragraph, size draw.Size) []string {
	left := draw.Size{Width: size.Width / 2, Height: size.Height}
	right := draw.Size{Width: size.Width - left.Width, Height: size.Height}
	memory, _ := m.graphs(r, left.Width)
	_, load := m.graphs(r, right.Width)
	facts := factsOf(m.state, r, false)
	return draw.Beside(
		stack(left, false, m.need(r, left.Width), m.problems(r, left.Width), m.words(facts, left.Width, 2), memory),
		stack(right, false, m.output(r, right), m.words(meaningOf(m.state, r), right.Width, 1), m.words(notes, right.Width, 1), load),
	)
}

func (m *Model) oneColumn(r *rows.Row, notes []draw.Paragraph, size draw.Size) []string {
	const spacedFrom = 16
	width := size.Width
	memory, load := m.graphs(r, width)
	return stack(size, size.Height >= spacedFrom,
		m.need(r, width), m.problems(r, width), m.output(r, draw.Size{Width: width, Height: size.Height * 2 / 3}),
		m.words(factsOf(m.state, r, false), width, 2), m.words(meaningOf(m.state, r), width, 1), m.words(notes, width, 1),
		memory, load)
}

// stack gives each block in turn its least lines, and then shares out the rest evenly.
func stack(size draw.Size, isSpaced bool, blocks ...block) (lines []string) {
	heights, room := make([]int, len(blocks)), size.Height
	gap := 0
	for i, b := range blocks {
		if b.most > 0 && b.least+gap <= room {
			heights[i], room = b.least, room-b.least-gap
			if isSpaced {
				gap = 1
			}
		}
	}
	for hasGrown := true; hasGrown; {
		hasGrown = false
		for i, b := range blocks {
			if room > 0 && heights[i] > 0 && heights[i] < b.most {
				heights[i]++
				room--
				hasGrown = true
			}
		}
	}
	for i, b := range blocks {
		if heights[i] > 0 && len(lines) > 0 {
			lines = draw.Fill(lines, draw.Size{Width: size.Width, Height: len(lines) + gap})
		}
		if heights[i] > 0 {
			lines = append(lines, b.draw(heights[i])...)
		}
	}
	return draw.Fill(lines, size)
}

// words shows the first of some paragraphs, and at least so many of them. It never shows half of one.
func (m *Model) words(paragraphs []draw.Paragraph, width, least int) block {
	const mostOfOne = 4
	var lines []string
	ends := []int{0}
	for _, p := range paragraphs {
		lines = append(lines, m.state.Theme.Typeset([]draw.Paragraph{p}, width, mostOfOne)...)
		ends = append(ends, len(lines))
	}
	return block{ends[min(least, len(paragraphs))], len(lines), func(height int) []string {
		for !slices.Contains(ends, height) {
			height--
		}
		return lines[:height]
	}}
}

func (m *Model) problems(r *rows.Row, width int) block {
	const most = 3
	return m.words(problemsOf(m.state, r, most), width, 1)
}

// need shows what an agent asks for. Where that does not fit, the last line says so, so that nobody agrees to a part of it.
func (m *Model) need(r *rows.Row, width int) block {
	const least = 5
	t := m.state.Theme
	lines := t.Typeset(needOf(m.state, r), width, 0)
	return block{min(least, len(lines)), len(lines), func(height int) []string {
		if height == len(lines) {
			return lines
		}
		rest := "(" + text.Count(len(lines)-height+1, "more line") + ": " + m.state.Key(keymap.Detail) + " shows all)"
		return append(lines[:height-1], t.Line(width).Cell(1).Add(t.Caution, rest).String())
	}}
}

// printed returns an agent's pane, or the end of a job's output.
func printed(d *view.Detail) (title string, lines []string) {
	switch {
	case d == nil:
		return "", nil
	case len(d.Screen) > 0:
		return "Its terminal", d.Screen
	}
	return "Its output", d.Output
}

// output takes as much of a size as it can use, if it alone tells what an agent asks.
func (m *Model) output(r *rows.Row, size draw.Size) block {
	t, width := m.state.Theme, size.Width
	least := 3
	if saying := rows.SayingOf(m.state, r); saying.Status == view.Waiting && saying.WaitingFor == "" {
		least = max(size.Height-1, least)
	}
	title, lines := printed(m.state.Detail)
	if len(lines) == 0 || r.Kind == rows.Run {
		return block{}
	}
	return block{min(least, len(lines)) + 1, len(lines) + 1, func(height int) []string {
		shown := []string{t.Heading(width, t.Strong.Of(title))}
		for _, line := range lines[len(lines)-height+1:] {
			shown = append(shown, t.Line(width).Cell(1).Within(width-2, t.Plain.Of(line)).String())
		}
		return shown
	}}
}

// graphs returns those of the memory and the load of a row's agent, if it has one that runs.
func (m *Model) graphs(r *rows.Row, width int) (memory, load block) {
	const least, most = 3, 9
	if r.Agent == nil || len(m.state.Trends.Of(r.Agent.ID)) == 0 {
		return memory, load
	}
	t, trend := m.state.Theme, m.state.Trends.Of(r.Agent.ID)
	whose := " "
	if !r.IsAgent() {
		whose = " of " + r.Agent.Title + " "
	}
	graph := func(plot func(draw.Size) []string, title ...draw.Span) block {
		return block{least, most, func(height int) []string {
			return append([]string{t.Heading(width, title...)}, plot(draw.Size{Width: width, Height: height - 1})...)
		}}
	}
	memory = graph(func(size draw.Size) []string { return charts.Memory(m.state, trend, nil, size) },
		t.Strong.Of("Memory"+whose), t.Used.Of(text.Size(int64(trend.Last().Memory))+" "), charts.Window(m.state))
	load = graph(func(size draw.Size) []string { return charts.Load(m.state, trend, size) },
		t.Strong.Of("CPU"+whose), t.Load.Of(text.Percent(trend.Last().Load)+"%"))
	return memory, load
}
