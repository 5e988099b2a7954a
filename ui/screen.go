package ui

import (
	"cmp"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
)

const (
	// Below these the plan does not fit, so the stop keys are off.
	minWidth, minHeight = 40, 10
	// From sideWidth columns the detail pane sits at the side.
	sideWidth, sideHeight = 120, 16
)

// layout is where the parts of the screen lie.
type layout struct {
	// top is the line of the first row, and rows how many fit.
	top, rows int
	// table and pane are widths; without a side pane, pane is 0.
	table, pane int
	status      []func(*line)
}

func (m *console) tooSmall() bool { return m.width < minWidth || m.height < minHeight }

func (m *console) layout() layout {
	const header, rules, columns, hints, summary = 1, 2, 1, 1, 2
	box := layout{top: header + 1 + columns, table: m.width}
	box.rows = m.height - header - rules - columns - hints
	if m.width >= sideWidth && m.height >= sideHeight {
		box.pane = min(max(m.width*3/10, 34), 56)
		box.table -= box.pane + 1
	} else {
		box.rows -= summary
	}
	box.status = m.statusLines(max(1, min(box.rows/3, 5)))
	box.rows = max(box.rows-len(box.status), 0)
	return box
}

// usualRows is how many rows fit while there is one line of status.
func (m *console) usualRows() int {
	box := m.layout()
	return box.rows + len(box.status) - 1
}

// View implements tea.Model. It draws only the visible rows, and does no I/O.
func (m *console) View() tea.View { return tea.NewView(strings.Join(m.screen(), "\n")) }

func (m *console) screen() []string {
	t := m.theme
	if m.tooSmall() {
		var lines []string
		words := "agtree needs 40x10 to show a plan. Stop keys are off; " + m.keyName(keymap.Quit) + " quits."
		for _, s := range t.wrap(text.Join(" ", words, m.notice), m.width, max(m.height, 1)) {
			lines = append(lines, t.line(m.width).add(t.warn, s).String())
		}
		return lines[:min(len(lines), max(m.height, 0))]
	}
	if m.mode == reading || m.mode == choosing {
		return m.pageScreen()
	}

	box := m.layout()
	header, leftOut := m.header()
	lines := append(make([]string, 0, m.height), header, m.rule(box, t.teeDown, cmp.Or(m.banner(), leftOut)))
	body := m.tableLines(box)
	if box.pane > 0 {
		pane := m.paneLines(box.pane-1, len(body))
		for i, l := range body {
			edge := t.down
			if at := m.table.offset + i - 1; i > 0 && at < len(m.table.rows) && m.table.rows[at].kind == headingRow {
				edge = t.teeLeft
			}
			lines = append(lines, l.padTo(0).String()+t.line(2).add(t.rule, edge+" ").String()+pane[i])
		}
	} else {
		for _, l := range body {
			lines = append(lines, l.String())
		}
	}
	lines = append(lines, m.rule(box, t.teeUp, m.position(box)))
	if box.pane == 0 {
		lines = append(lines, m.detailLine(), m.planLine())
	}
	for _, draw := range box.status {
		l := t.line(m.width).add("", " ")
		draw(l)
		lines = append(lines, l.String())
	}
	return append(lines, m.hints())
}

// rule draws a line across the screen, with a label in it.
func (m *console) rule(box layout, tee string, label span) string {
	t := m.theme
	l := t.line(m.width)
	if label.text != "" {
		l.add(t.rule, t.across+t.across+" ").add(label.style, label.text).add("", " ")
	}
	if before := l.room - box.pane - 1; box.pane > 0 && before >= 0 {
		l.add(t.rule, strings.Repeat(t.across, before)+tee)
	}
	return l.fill(t.rule, t.across).String()
}

// banner says why the table cannot be taken at its word.
func (m *console) banner() span {
	switch {
	case m.failure != nil && m.listing == nil:
		return span{m.theme.bad, "Cannot read the processes: " + m.failure.Error()}
	case m.failure != nil:
		return span{m.theme.bad, "Stale for " + text.Age(m.now().Sub(m.listing.Time.Time)) + ", the last read failed: " + m.failure.Error()}
	case m.listing == nil:
		return span{}
	case m.listing.Foreign:
		return span{m.theme.warn, "/proc is another PID namespace's, so nothing can be stopped"}
	case m.listing.Restricted != "":
		return span{m.theme.warn, "Restricted: " + m.listing.Restricted}
	}
	return span{}
}

// position says how much of the table is out of sight.
func (m *console) position(box layout) span {
	above, below := "", ""
	if n := m.table.offset; n > 0 {
		above = text.Count(n, "row") + " above"
	}
	if n := len(m.table.rows) - m.table.offset - box.rows; n > 0 {
		below = text.Count(n, "row") + " below"
	}
	return span{m.theme.faint, text.Join(", ", above, below)}
}

func (m *console) keyName(action keymap.Action) string {
	key := m.Keymap.First(action)
	return cmp.Or(m.theme.keys[key], key, "(no key)")
}
