package ui

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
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
	// spans is the history, likewise.
	spans []*view.Span
}

func (m *console) open(opener keymap.Action) tea.Cmd {
	if opener == keymap.Detail && m.table.selected() == nil {
		m.notice = "Select a row first."
		return nil
	}
	m.mode, m.page = reading, page{opener: opener}
	switch opener {
	case keymap.Detail:
		m.detailInFull.Store(true)
		return func() tea.Msg { return m.fetchDetail() }
	case keymap.History:
		return m.fetchHistory
	case keymap.Help:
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

// scrollStep returns how many lines an action moves in a list, or 0.
func scrollStep(action keymap.Action, page int) int {
	const far = 1 << 20
	return map[keymap.Action]int{
		keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -page, keymap.PageDown: page, keymap.Select: page, keymap.Top: -far, keymap.Bottom: far,
	}[action]
}

func (m *console) onPageKey(action keymap.Action) tea.Cmd {
	switch step := scrollStep(action, m.height-pageChrome); {
	case step != 0:
		m.scrollPage(step)
	case action == keymap.Back || action == keymap.Detail || action == m.page.opener:
		m.mode = browsing
	case action == keymap.Quit || action == keymap.Help || action == keymap.Log || action == keymap.History || action == keymap.Variables || action == keymap.Suspend,
		m.page.opener == keymap.Detail && changesProcesses(action): // only that page shows the plan
		m.mode = browsing
		return m.act(action)
	default:
		m.notice = "That key does nothing here; " + m.keyName(keymap.Back) + " goes back."
	}
	return nil
}

func (m *console) scrollPage(by int) {
	_, lines := m.pageLines()
	m.page.offset = max(0, min(m.page.offset+by, len(lines)-(m.height-pageChrome)))
}

func (m *console) pageLines() (title string, lines []string) {
	width := max(m.width-2, 1)
	switch r := m.table.selected(); {
	case m.mode == choosing:
		return m.menu.title, m.menuLines(width, m.height-pageChrome)
	case m.page.opener == keymap.Help:
		return "Help", m.helpLines(width)
	case m.page.opener == keymap.History:
		return "History", m.historyLines(width)
	case m.page.opener == keymap.Log:
		return "Past stops", m.logLines(width)
	case r != nil:
		lines = m.typeset(slices.Concat(m.planParagraphs(), []paragraph{{}}, m.facts(r), m.meaning(r), m.insides()), width, 0)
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
	if m.notice != "" {
		more = span{t.warn, m.notice}
	}
	return append(lines, m.rule(layout{}, "", more), m.hints())
}

func (m *console) logLines(width int) (lines []string) {
	const perStop = 12
	t := m.theme
	if m.page.reports != nil && len(m.page.reports) == 0 {
		return []string{t.line(width).add(t.faint, "Nothing has been stopped yet.").String()}
	}
	for _, r := range slices.Backward(m.page.reports) {
		l := t.line(width).add(t.faint, r.Started.Local().Format("Jan 2 15:04:05  "))
		if m.drawResult(l, r); r.Cause != "" {
			l.add(t.faint, "  by "+text.Join(", in ", r.Cause, text.Path(r.Cwd, m.home)))
		}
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
	for _, c := range r.Containers[:min(len(r.Containers), most)] {
		st := map[bool]style{false: t.faint, true: t.bad}[c.Survived()]
		lines = append(lines, t.line(width).add(st, fmt.Sprintf("  %-8s%9s", c.Fate, "")).add(t.plain, t.fit(c.Row().Command, width/2)).add(t.faint, "  "+c.Detail).String())
	}
	for _, e := range r.Execs[:min(len(r.Execs), most)] {
		l := t.line(width).add(t.warn, fmt.Sprintf("  %-8s%9s", "left", "")).add(t.plain, t.fit(e.Command, width/2))
		lines = append(lines, l.add(t.faint, "  "+e.Where()).String())
	}
	if more := max(len(entries)-most, 0) + r.Omitted; more > 0 {
		lines = append(lines, t.line(width).add(t.faint, fmt.Sprintf("  and %d more", more)).String())
	}
	return lines
}
