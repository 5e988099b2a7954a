package ui

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/model"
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
		if s := m.scene; s.Forest != nil && len(s.Processes) > 0 {
			c.pid = max(c.pid, 1+len(strconv.Itoa(s.Processes[len(s.Processes)-1].PID)))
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
	} else if r.kind != runRow && r.node != nil {
		c.draw(l, span{t.faint, strconv.Itoa(r.node.PID)}, span{}, span{}, span{})
	}
	if l.selected {
		l.padTo(0)
	}
}

// drawName draws the tree, the name and its tags in a width. The name gives way first.
func (m *console) drawName(l *line, r *row, width int) {
	t, end := m.theme, l.room-width
	l.add(t.rule, m.guides(r, width/2))
	name, tags := m.name(r)
	const leastName, leastSpark = 12, 4
	room := max(l.room-end-t.width(tags...), min(leastName, l.room-end))
	for i, s := range slices.Concat(name, tags) {
		if i == len(name) {
			room = l.room - end
		}
		if r.ghost || r.context || m.failure != nil {
			s.style = t.faint
		}
		s.text = t.fit(s.text, room)
		room -= cells(s.text)
		l.add(s.style, s.text)
	}
	if width := min(l.room-end-2, historyLength); r.kind == agentRow && !r.ghost && width >= leastSpark {
		l.padTo(end + width).spans(t.sparkline(m.history.agents[r.agent.ID], width)...)
	}
}

func (m *console) guides(r *row, most int) string {
	t := m.theme
	if r.parent == nil {
		return ""
	}
	joint, limb := t.branch, t.limb
	if r.last {
		joint = t.lastBranch
	}
	if r.node != nil && (r.node.Detached || r.kind == agentRow && r.agent.Top().Detached) {
		limb = t.loose
	}
	guides := joint + limb + " "
	for above, width := r.parent, 3; above.parent != nil && width+5 <= most; above, width = above.parent, width+3 {
		if above.last {
			guides = "   " + guides
		} else {
			guides = t.trunk + "  " + guides
		}
	}
	return "  " + guides
}

func (m *console) name(r *row) (name, tags []span) {
	t, n := m.theme, r.node
	tag := func(st style, word string) {
		if word != "" {
			tags = append(tags, span{st, "  " + word})
		}
	}
	arrow := span{"", "  "}
	if r.folded {
		arrow = span{t.accent, t.closed + " "}
	} else if len(r.below) > 0 {
		arrow = span{t.faint, t.open + " "}
	}
	if r.parent == nil || r.folded {
		name = append(name, arrow)
	}

	switch r.kind {
	case threadRow:
		name = append(name, span{t.accent, "thread " + r.thread.ID[max(0, len(r.thread.ID)-8):]})
		tag(m.saysStyle(r.thread.Says), r.thread.Says)
	case agentRow:
		name = append(name, span{t.title, r.agent.Title()})
		if r.agent.Cwd != "" && !r.agent.Shared {
			name = append(name, span{"", "  " + shorten(text.Path(r.agent.Cwd, m.home), t.ellipsis)})
		}
		tag(m.saysStyle(r.agent.Says), r.agent.Says)
		if r.agent.Keeper != nil {
			tag(t.faint, "contained")
		} else if r.agent.Shared {
			tag(t.faint, "shared")
		}
	case runRow:
		name = append(name, span{m.nameStyle(n), r.runLabel()})
		tags = append(tags, span{t.accent, " " + t.times + strconv.Itoa(len(r.below))})
	default:
		if n.Shell() != "" {
			name = append(name, span{t.faint, "$ "})
		}
		name = append(name, span{m.nameStyle(n), n.Command()})
	}

	if r.folded && r.kind != runRow {
		tag(t.accent, "+"+strconv.Itoa(r.hidden()))
	}
	if !r.ghost {
		tag(t.port, text.Ports(m.portsOf(r)))
	}
	switch {
	case r.kind == agentRow || r.kind == threadRow:
	case n.Detached && n.Agent.Core == nil:
		tag(t.faint, "from "+n.Agent.Title())
	case n.Detached:
		tag(t.faint, "detached")
	}
	return name, tags
}

// shorten keeps the end of a long path, which is the part that tells projects apart.
func shorten(path, ellipsis string) string {
	const most = 24
	for short := path; len(short) > most; {
		_, rest, more := strings.Cut(short[1:], "/")
		if !more {
			break
		}
		short = "/" + rest
		path = ellipsis + short
	}
	return path
}

func (r *row) hidden() (count int) {
	for _, child := range r.below {
		count += int(child.total.count)
	}
	return count
}

// runLabel is the command that a run's members share, with its numbers if they share those too.
func (r *row) runLabel() string {
	if len(r.below) > 0 && r.below[0].node.Command() == r.below[len(r.below)-1].node.Command() {
		return r.node.Command()
	}
	return r.label
}

// portsOf returns a row's ports, and those that its fold hides.
func (m *console) portsOf(r *row) (ports []int) {
	if len(m.scene.ports) == 0 {
		return nil
	}
	var gather func(r *row, deep bool)
	gather = func(r *row, deep bool) {
		if r.kind == processRow || r.kind == agentRow {
			ports = append(ports, m.scene.ports[r.node.ID]...)
		}
		for i := 0; deep && i < len(r.below); i++ {
			gather(r.below[i], true)
		}
	}
	gather(r, r.folded)
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (m *console) nameStyle(n *model.Node) style {
	switch {
	case n.Zombie() || n.Mark == model.MarkService:
		return m.theme.faint
	case m.scene.Now-n.Started < newFor:
		return m.theme.strong + m.theme.good
	}
	return m.theme.plain
}

func (m *console) saysStyle(says string) style {
	if strings.HasPrefix(says, "waiting") {
		return m.theme.warn
	}
	return m.theme.faint
}

// state returns a row's state, which always has a glyph and a word.
func (m *console) state(r *row) (glyph, word string, st style) {
	t, n := m.theme, r.node
	switch {
	case r.ghost && (n == nil || m.scene.Lookup(n.ID) != nil && !m.scene.Lookup(n.ID).Zombie()):
		return t.dot, "moved", t.faint
	case r.ghost:
		return t.done, "exited", t.faint
	case m.failure != nil:
		return t.mark("unknown")
	case r.kind == threadRow:
		return t.mark(string(r.thread.Verdict))
	case !n.Zombie() && m.stops.covering(n.ID) != nil:
		word = "stopping"
		if rung := m.stops.covering(n.ID).Progress().Rung; r.kind != agentRow && (rung == actions.Term || rung == actions.Kill) {
			word = rung.String()
		}
		return t.stopping, word, t.warn
	case r.kind == agentRow:
		return t.mark(string(r.agent.Verdict))
	case n.Zombie():
	case n.Spared != nil && n.Agent != nil:
		return t.mark("spared")
	case n.Suspect():
		return t.mark("suspect")
	}
	return t.mark(n.Mark.String())
}

func (t *theme) mark(word string) (glyph, _ string, st style) {
	glyph, st = " ", t.faint
	switch word {
	case "live":
		glyph, st = t.live, t.good
	case "settled":
		glyph, st = t.settled, t.calm
	case "unknown":
		glyph = t.unknown
	case "zombie":
		glyph, st = t.zombie, t.odd
	case "service":
		glyph = t.service
	case "leftover":
		glyph, st = t.leftover, t.warn
	case "suspect":
		glyph, st = t.suspect, t.warn
	case "spared":
		glyph, st = t.spared, t.port
	case "stopping":
		glyph, st = t.stopping, t.warn
	}
	return glyph, word, st
}

// drawNumbers shows a process's own use, and the total for any other row or a folded one.
func (m *console) drawNumbers(l *line, r *row, c columns) {
	t, n, use := m.theme, r.node, r.total
	if r.kind == processRow && !r.folded {
		use = usage{n.RSS, n.Load, 1}
	}
	var pid, age span
	if n != nil {
		if r.kind != runRow {
			pid = span{t.faint, strconv.Itoa(n.PID)}
		}
		age = span{t.faint, text.Age(m.scene.Now - n.Started)}
		if m.scene.Now-n.Started < newFor {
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
