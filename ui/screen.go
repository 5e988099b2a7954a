package ui

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/charts"
	"github.com/agtree/agtree/ui/internal/draw"
)

// View implements tea.Model. It draws only the visible rows, and does no I/O.
func (m *console) View() tea.View { return tea.NewView(strings.Join(m.screen(), "\n")) }

func (m *console) screen() []string {
	if isTooSmall(m.size) {
		return m.tooSmallScreen()
	}
	messages, body := m.messages(), bodySize(m.size)
	body.Height -= len(messages)
	var lines []string
	if m.page != nil {
		m.page.Layout(body)
		lines = m.page.Draw(m.state.Theme, body)
	} else {
		lines = m.body(m.layout(len(messages)))
	}
	if m.menu != nil {
		lines = m.menu.Over(m.state.Theme, lines, body)
	}
	footer := []string{"", m.hints.line(m.state, m.situation())}
	if m.page == nil || m.showsDetailPage() { // on any other page the stop key does nothing
		footer[0] = m.changes.planLine(m.size.Width)
	}
	return slices.Concat(m.header.lines(m.state, m.views, m.flags(), m.size.Width), lines, messages, footer)
}

func (m *console) tooSmallScreen() (lines []string) {
	t := m.state.Theme
	words := "agtree needs 40x10 to show a plan. Stop keys are off; " + m.state.Key(keymap.Quit) + " quits."
	for _, s := range t.Wrap(text.Join(" ", words, m.notices.Notice()), m.size.Width, max(m.size.Height, 1)) {
		lines = append(lines, t.Line(m.size.Width).Add(t.Caution, s).String())
	}
	return lines[:min(len(lines), max(m.size.Height, 0))]
}

func (m *console) layout(messages int) layout {
	return m.views.arrange(bodySize(m.size), m.views.rowRoom).without(messages)
}

// rowsInSight is how many the open view shows in a layout.
func (m *console) rowsInSight(l layout) int {
	return l.rows.Height - m.views.open.FirstLine(l.rows) - 1
}

func (m *console) body(l layout) []string {
	list := m.views.list()
	list.Reveal(m.rowsInSight(l))
	lines, selected := m.views.open.Draw(l.rows), list.Selected()
	if l.summary.Height > 0 {
		lines = append(lines, m.detail.Summary(selected, l.summary.Width))
	}
	if l.below.Height > 0 {
		lines = append(lines, m.detail.Pane(selected, m.changes.notes(), l.below)...)
	}
	if l.charts.Height > 0 {
		lines = append(lines, charts.Draw(m.state, l.charts)...)
	}
	if l.side.Width > 0 {
		lines = draw.Beside(lines, m.detail.Pane(selected, m.changes.notes(), l.side))
	}
	return lines
}

// flags says what is unusual about this console.
func (m *console) flags() string {
	flags := m.Badge
	if m.ReadOnly {
		flags = text.Join(" ", flags, "read-only")
	}
	if m.isFrozen {
		flags = text.Join(" ", flags, "paused")
	}
	return flags
}

// messages returns what is going on, the most pressing first. They never take all of the rows' room.
func (m *console) messages() []string {
	const most = 5
	s, width := m.state, m.size.Width
	lines := append(m.stops.PendingLines(width), m.filter.lines(width)...)
	say := func(st draw.Style, words string, most int) {
		if words != "" {
			lines = append(lines, s.Theme.Typeset([]draw.Paragraph{st.Says(words)}, width, most)...)
		}
	}
	if m.isQuitting {
		say(s.Theme.Caution, "Quitting once every stop has ended; "+s.Key(keymap.Back)+" stays.", 1)
	}
	say(s.Theme.Strong, m.notices.Notice(), 2)
	say(s.Theme.Problem, whyUnsure(s), 1)
	if m.stops.Pending() == nil {
		say(s.Theme.Problem+s.Theme.Strong, shortageWords(s, m.ReadOnly), 2)
	}
	lines = append(lines, m.stops.ProgressLines(width)...)
	if warning := m.notices.Warning(); warning != "" {
		say(s.Theme.Caution, "Warning: "+warning, 1)
	}
	return lines[:min(len(lines), most, max(bodySize(m.size).Height/4, 1))]
}
