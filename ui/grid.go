package ui

import (
	"strings"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

// tableLines returns the column titles and then box.rows lines.
func (m *console) tableLines(box layout) []*line {
	t, g := m.theme, m.grid(box.table)
	styleOf := func(order filter.Order) style {
		if m.table.order == order {
			return t.title
		}
		return t.faint
	}
	titles := t.line(box.table).add(t.faint, "  AGENT / PROCESS").padTo(g.agent + workWidth + g.numbers())
	if g.agent == agentWidth {
		titles.add(styleOf(filter.ByWaiting), " AGENT")
	}
	titles.padTo(workWidth+g.numbers()).add(t.faint, " WORK").padTo(g.numbers())
	for _, c := range g.columns {
		titles.number(styleOf(c.Order), c.Title, c.Width)
	}

	lines := []*line{titles}
	rows := m.table.rows[min(m.table.offset, len(m.table.rows)):]
	for i, r := range rows[:min(len(rows), box.rows)] {
		l := t.line(box.table)
		l.selected = m.table.offset+i == m.table.index
		m.drawRow(l, r, g)
		lines = append(lines, l)
	}
	if len(rows) == 0 {
		for _, spans := range m.advice() {
			lines = append(lines, t.line(box.table, span{"", "  "}).spans(spans...))
		}
	}
	for len(lines) <= box.rows {
		lines = append(lines, t.line(box.table))
	}
	return lines[:box.rows+1]
}

// advice is what an empty table says.
func (m *console) advice() [][]span {
	t := m.theme
	switch {
	case m.failure != nil:
		return [][]span{nil, {{t.bad, "What is running is unknown."}}, {{t.faint, "Run agtree doctor to see why."}}}
	case !m.table.filter.IsEmpty():
		return [][]span{nil, {{t.faint, "Nothing matches. " + m.keyName(keymap.Back) + " clears the filter."}}}
	}
	return [][]span{
		nil,
		{{t.strong, "No agent is running, and none left anything behind."}},
		nil,
		{{"", "Start claude, codex, gemini or another, and it shows up here. Or:"}},
		nil,
		{{t.key, "agtree demo       "}, {t.faint, "try everything on stand-in agents"}},
		{{t.key, "agtree --pid PID  "}, {t.faint, "watch any process as if it were an agent"}},
		{{t.key, m.keyName(keymap.All) + strings.Repeat(" ", max(1, 18-len(m.keyName(keymap.All))))}, {t.faint, "show all processes"}},
	}
}

func (m *console) drawRow(l *line, r *row, g grid) {
	t := m.theme
	if r.machine != nil {
		m.drawHost(l, r)
		return
	}
	if r.kind == headingRow {
		l.add(t.rule, t.across+t.across+" ").add(t.warn, r.label).add(t.faint, ", "+r.total.Size()+" ").fill(t.rule, t.across)
		return
	}
	cursor, pick := " ", " "
	if l.selected {
		cursor = t.cursor
	}
	if m.table.picked[r.key] != nil {
		pick = t.pick
	}
	l.add(t.accent, cursor).add(t.warn, pick)
	if end := workWidth + g.numbers(); r.kind == agentRow || r.kind == threadRow {
		m.drawName(l, r, g, l.room-end-g.agent)
		says := m.saying(r)
		if g.agent < agentWidth {
			says.text, _, _ = strings.Cut(strings.TrimLeft(says.text, "abcdefghijklmnopqrstuvwxyz"), " ")
		}
		l.padTo(end+g.agent).add(says.style, t.fit(" "+says.text, g.agent))
	} else {
		m.drawName(l, r, g, l.room-end)
	}

	glyph, word, st := m.state(r)
	l.padTo(workWidth+g.numbers()).add(st, " "+glyph+" "+word).padTo(g.numbers())
	m.drawNumbers(l, r, g)
	if l.selected {
		l.padTo(0)
	}
}

// drawNumbers shows a process's own use, and the total for any other row or a folded one.
func (m *console) drawNumbers(l *line, r *row, g grid) {
	n, use := r.process, r.total
	if r.kind == processRow && !r.folded {
		use = filter.UseOf(n)
		use.Add(filter.UseOf(r.chain...))
	}
	for _, c := range g.columns {
		var cell span
		switch {
		case c.OfProcess && n == nil, r.kind == runRow && (c.Name == "pid" || c.Name == "state"), r.ghost && c.Name != "pid":
		case c.OfProcess || n == nil || !n.Zombie():
			words, tone := c.Cell(columns.Row{Process: n, Use: use, Now: m.listing.Time.Time})
			cell = span{m.theme.tone(tone), words}
		}
		if r.kind == agentRow && c.Name == "mem" {
			cell.style += m.theme.strong
		}
		l.number(cell.style, cell.text, c.Width)
	}
}
