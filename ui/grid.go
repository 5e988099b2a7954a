package ui

import (
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
)

const (
	stateWidth, ageWidth, cpuWidth, memWidth = 11, 7, 6, 6
	// newFor is how long a new process stands out.
	newFor = 2500 * time.Millisecond
)

// columns are the widths of the columns after the name; one that does not fit is 0.
type columns struct{ pid, age, cpu, mem int }

func (m *console) columns(width int) (c columns) {
	c.mem = memWidth
	if width >= 50 {
		c.pid = 6
		if m.listing != nil {
			c.pid = max(c.pid, 1+len(strconv.Itoa(m.listing.Machine.HighestPID)))
		}
	}
	if width >= 60 {
		c.cpu = cpuWidth
	}
	if width >= 72 {
		c.age = ageWidth
	}
	return c
}

// total is the room that they take, with the state and a margin.
func (c columns) total() int { return stateWidth + c.pid + c.age + c.cpu + c.mem + 1 }

func (c columns) draw(l *line, pid, age, cpu, mem span) {
	for _, cell := range []struct {
		span
		width int
	}{{pid, c.pid}, {age, c.age}, {cpu, c.cpu}, {mem, c.mem}} {
		if cell.width > 0 {
			l.number(cell.style, cell.text, cell.width)
		}
	}
}

// tableLines returns the column titles and then box.rows lines.
func (m *console) tableLines(box layout) []*line {
	t, c := m.theme, m.columns(box.table)
	title := func(name string, order sortOrder) span {
		if m.table.order == order {
			return span{t.title, name}
		}
		return span{t.faint, name}
	}
	titles := t.line(box.table).add(t.faint, "  AGENT / PROCESS").padTo(c.total()).add(t.faint, " STATE").padTo(c.total() - stateWidth)
	c.draw(titles, span{t.faint, "PID"}, title("AGE", byAge), title("CPU%", byCPU), title("MEM", byMemory))

	lines := []*line{titles}
	rows := m.table.rows[min(m.table.offset, len(m.table.rows)):]
	for i, r := range rows[:min(len(rows), box.rows)] {
		l := t.line(box.table)
		l.selected = m.table.offset+i == m.table.index
		m.drawRow(l, r, c)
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
	case m.table.filter != "":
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

func (m *console) drawRow(l *line, r *row, c columns) {
	t := m.theme
	if r.kind == headingRow {
		l.add(t.rule, t.across+t.across+" ").add(t.warn, r.label).add(t.faint, ", "+text.Size(r.total.memory)+" ").fill(t.rule, t.across)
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
	m.drawName(l, r, l.room-c.total())

	glyph, word, st := m.state(r)
	l.padTo(c.total()).add(st, " "+glyph+" "+word).padTo(c.total() - stateWidth)
	if !r.ghost {
		m.drawNumbers(l, r, c)
	} else if r.kind != runRow && r.process != nil {
		c.draw(l, span{t.faint, strconv.Itoa(r.process.PID)}, span{}, span{}, span{})
	}
	if l.selected {
		l.padTo(0)
	}
}

// drawNumbers shows a process's own use, and the total for any other row or a folded one.
func (m *console) drawNumbers(l *line, r *row, c columns) {
	t, n, use := m.theme, r.process, r.total
	if r.kind == processRow && !r.folded {
		use = usage{n.Memory, n.Load, 1}
	}
	var pid, age span
	if n != nil {
		if r.kind != runRow {
			pid = span{t.faint, strconv.Itoa(n.PID)}
		}
		age = span{t.faint, text.Age(m.age(n))}
		if m.age(n) < newFor {
			age = span{t.good, "new"}
		}
		if n.Zombie() {
			c.draw(l, pid, age, span{}, span{})
			return
		}
	}

	decimals := 1
	if use.load >= 9.995 {
		decimals = 0
	}
	cpu, mem := span{t.faint, strconv.FormatFloat(100*float64(use.load), 'f', decimals, 32)}, span{t.plain, text.Size(use.memory)}
	if use.load >= 0.01 {
		cpu.style = t.heat(float64(use.load))
	}
	if use.memory >= 1<<30 {
		mem.style = t.warn
	}
	if r.kind == agentRow {
		mem.style += t.strong
	}
	c.draw(l, pid, age, cpu, mem)
}
