package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// pageChrome is the lines around a page: the header, two rules and the hints.
const pageChrome = 4

// page is a screen of text in place of the table: help, the full detail, or the log.
type page struct {
	// opener is the action that opened it.
	opener keymap.Action
	offset int
	// reports is the log; nil until it has been read.
	reports []*view.Report
}

var legend = [][2]string{
	{"live", "started in the agent's current turn"},
	{"settled", "from an earlier turn; of an agent, nothing is live"},
	{"unknown", "cannot be told, and the detail says why"},
	{"service", "a stdio server such as MCP; never counts as work"},
	{"zombie", "exited, but not yet reaped by its parent"},
	{"leftover", "still running, although its agent is gone"},
	{"suspect", "perhaps the agent's; stopped only when selected"},
	{"spared", "shared, such as tmux; stopped only when selected"},
	{"paused", "stopped by a signal, until it is resumed"},
	{"stopping", "on the ladder: cancel, then TERM, then KILL"},
}

func (m *console) open(opener keymap.Action) tea.Cmd {
	if opener == keymap.Detail && m.table.selected() == nil {
		return nil
	}
	m.mode, m.page = reading, page{opener: opener}
	if opener != keymap.Log {
		return nil
	}
	return func() tea.Msg {
		stops, err := m.Engine.Log(m.ctx)
		if err != nil {
			return noticeMsg("Cannot read the log: " + err.Error())
		}
		return logMsg(append([]*view.Report{}, stops...))
	}
}

func (m *console) onPageKey(action keymap.Action) tea.Cmd {
	const far = 1 << 20
	height := m.height - pageChrome
	steps := map[keymap.Action]int{
		keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -height, keymap.PageDown: height, keymap.Select: height, keymap.Top: -far, keymap.Bottom: far,
	}
	switch {
	case steps[action] != 0:
		m.scrollPage(steps[action])
	case action == keymap.Back || action == keymap.Detail || action == m.page.opener:
		m.mode = browsing
	case action == keymap.Quit || action == keymap.Help || action == keymap.Log,
		m.page.opener == keymap.Detail && (action == keymap.Stop || action == keymap.Force): // only that page shows the plan
		m.mode = browsing
		return m.act(action)
	}
	return nil
}

func (m *console) scrollPage(by int) {
	_, lines := m.pageLines()
	m.page.offset = max(0, min(m.page.offset+by, len(lines)-(m.height-pageChrome)))
}

func (m *console) pageLines() (title string, lines []string) {
	width := m.width - 2
	switch r := m.table.selected(); {
	case m.page.opener == keymap.Help:
		return "Help", m.helpLines(width)
	case m.page.opener == keymap.Log:
		return "Past stops", m.logLines(width)
	case r != nil:
		lines = m.typeset(slices.Concat(m.planParagraphs(), []paragraph{{}}, m.facts(r), m.meaning(r)), width, 0)
		if next := m.stops.next; next != nil {
			lines = slices.Concat(lines, []string{""}, m.entryLines(next.plan.Report, width, 200))
		}
	}
	return "Detail", lines
}

func (m *console) pageScreen() []string {
	t, height := m.theme, m.height-pageChrome
	title, text := m.pageLines()
	text = text[max(0, min(m.page.offset, len(text)-height)):]
	header, _ := m.header()
	lines := []string{header, m.rule(layout{}, "", span{t.title, title})}
	for i := range height {
		if lines = append(lines, ""); i < len(text) {
			lines[len(lines)-1] = " " + text[i]
		}
	}
	more := span{style: t.faint}
	if len(text) > height {
		more.text = "more below"
	}
	return append(lines, m.rule(layout{}, "", more), m.hints())
}

// helpLines lists the keymap and the legend, side by side if they fit.
func (m *console) helpLines(width int) []string {
	const keysWidth, blockWidth = 16, 49
	t := m.theme
	var blocks [][]*line
	for i, b := range m.Keymap.Bindings {
		if i == 0 || b.Group != m.Keymap.Bindings[i-1].Group {
			blocks = append(blocks, []*line{t.line(min(width, blockWidth)).add(t.strong, b.Group)})
		}
		l := t.line(min(width, blockWidth))
		l.add(t.key, b.Help().Key+" ").padTo(min(width, blockWidth)-keysWidth).add(t.plain, b.Help().Desc)
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], l)
	}

	var lines []string
	for perRow := min(max(width/blockWidth, 1), 2); len(blocks) > 0; blocks = blocks[min(perRow, len(blocks)):] {
		side := blocks[:min(perRow, len(blocks))]
		for i := range len(slices.MaxFunc(side, func(a, b []*line) int { return len(a) - len(b) })) {
			row := ""
			for _, block := range side {
				if i < len(block) {
					row += block[i].padTo(0).String()
				} else {
					row += strings.Repeat(" ", blockWidth)
				}
			}
			lines = append(lines, row)
		}
		lines = append(lines, "")
	}
	lines = append(lines, t.line(width).add(t.strong, "Legend").String())
	for _, entry := range legend {
		glyph, word, st := t.mark(entry[0])
		lines = append(lines, t.line(width).add(st, glyph+" "+word).padTo(width-keysWidth).add(t.plain, entry[1]).String())
	}
	return lines
}

func (m *console) logLines(width int) (lines []string) {
	const perStop = 12
	t := m.theme
	if m.page.reports != nil && len(m.page.reports) == 0 {
		return []string{t.line(width).add(t.faint, "Nothing has been stopped yet.").String()}
	}
	for _, r := range slices.Backward(m.page.reports) {
		l := t.line(width).add(t.faint, r.Started.Local().Format("Jan 2 15:04:05  "))
		m.drawResult(l, r)
		lines = append(append(append(lines, l.String()), m.entryLines(r, width, perStop)...), "")
	}
	return lines
}

func (m *console) entryLines(r *view.Report, width, most int) (lines []string) {
	t, entries := m.theme, r.Processes
	for _, e := range entries[:min(len(entries), most)] {
		st := t.faint
		if e.Survived() {
			st = t.bad
		} else if e.Fate == view.Spared || e.Fate == view.Suspect {
			st = t.warn
		}
		l := t.line(width).add(st, fmt.Sprintf("  %-8s", e.Fate)).add(t.faint, fmt.Sprintf("%7d  ", e.PID)).add(t.plain, t.fit(e.Command, width/2))
		lines = append(lines, l.add(t.faint, "  "+strings.TrimSpace(strings.Join(e.Signals, " ")+" "+e.Detail)).String())
	}
	if more := max(len(entries)-most, 0) + r.Omitted; more > 0 {
		lines = append(lines, t.line(width).add(t.faint, fmt.Sprintf("  and %d more", more)).String())
	}
	return lines
}
