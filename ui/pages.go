package ui

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// pageChrome is the lines around a page: the header, two rules and the hints.
const pageChrome = 4

// pageKind is all that tells one page from another. The keymap has the key and the help of the action that opens it.
type pageKind struct {
	title string
	// fetch, if set, gets what the page shows.
	fetch func(*console) tea.Msg
	lines func(m *console, width int) []string
	// showsPlan means that it is about the selected row, so that the keys which act on that work on it.
	showsPlan bool
}

// pageKinds are by the actions that open them.
var pageKinds = map[keymap.Action]pageKind{
	keymap.Detail:  {title: "Detail", fetch: (*console).fetchFullDetail, lines: (*console).detailLines, showsPlan: true},
	keymap.Help:    {title: "Help", lines: (*console).helpLines},
	keymap.Log:     {title: "Past stops", fetch: (*console).fetchLog, lines: (*console).logLines},
	keymap.History: {title: "History", fetch: (*console).fetchHistory, lines: (*console).historyLines},
}

func opensPage(action keymap.Action) bool { return pageKinds[action].lines != nil }

// page is a screen of text in place of the table: help, the full detail, or the log.
type page struct {
	pageKind
	// opener is the action that opened it.
	opener keymap.Action
	offset int
	// reports is the log; nil until it has been read.
	reports []*view.Report
	// history is zero until then.
	history historyMsg
}

func (m *console) open(opener keymap.Action) tea.Cmd {
	kind := pageKinds[opener]
	if kind.showsPlan && m.table.selected() == nil {
		m.notice = "Select a row first."
		return nil
	}
	m.mode, m.page = reading, page{pageKind: kind, opener: opener}
	m.detailInFull.Store(kind.showsPlan)
	if kind.fetch == nil {
		return nil
	}
	return func() tea.Msg { return kind.fetch(m) }
}

func (m *console) fetchFullDetail() tea.Msg { return m.fetchDetail() }

func (m *console) fetchLog() tea.Msg {
	stops, err := m.Engine.Log(m.ctx)
	if err != nil {
		return noticeMsg("Cannot read the log: " + err.Error())
	}
	return logMsg(append([]*view.Report{}, stops...))
}

// scrollStep returns how many lines an action moves in a list, or 0.
func scrollStep(action keymap.Action, page int) int {
	const far = 1 << 20
	return map[keymap.Action]int{
		keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -page, keymap.PageDown: page,
		keymap.Select: page, keymap.Top: -far, keymap.Bottom: far,
	}[action]
}

func (m *console) onPageKey(action keymap.Action) tea.Cmd {
	worksAnywhere := action == keymap.Quit || action == keymap.Variables || action == keymap.Suspend
	switch step := scrollStep(action, m.height-pageChrome); {
	case step != 0:
		m.scrollPage(step)
	case action == keymap.Back || action == keymap.Detail || action == m.page.opener:
		m.mode = browsing
	case worksAnywhere, opensPage(action), m.page.showsPlan && changesProcesses(action):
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
	if m.mode == choosing {
		return m.menu.title, m.menuLines(width, m.height-pageChrome)
	}
	return m.page.title, m.page.lines(m, width)
}

func (m *console) detailLines(width int) []string {
	const mostEntries = 200
	r := m.table.selected()
	if r == nil {
		return nil
	}
	lines := m.typeset(slices.Concat(m.planParagraphs(), []paragraph{{}}, m.facts(r), m.meaning(r), m.insides()), width, 0)
	if next := m.stops.next; next != nil {
		lines = slices.Concat(lines, []string{""}, m.entryLines(next.plan.Report, width, mostEntries))
	}
	return lines
}

func (m *console) pageScreen() []string {
	t, height := m.theme, m.height-pageChrome
	title, text := m.pageLines()
	text = text[max(0, min(m.page.offset, len(text)-height)):]
	header, _ := m.header()
	lines := []string{header, m.rule(layout{}, "", span{t.title, title})}
	for i := range height {
		lines = append(lines, "")
		if i < len(text) {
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
		return []string{t.line(width).add(t.faint, view.NothingStopped).String()}
	}
	for _, r := range slices.Backward(m.page.reports) {
		l := t.line(width).add(t.faint, r.Started.Local().Format("Jan 2 15:04:05  "))
		m.drawResult(l, r)
		if requester := r.Requester(m.home); requester != "" {
			l.add(t.faint, "  by "+requester)
		}
		lines = append(append(append(lines, l.String()), m.entryLines(r, width, perStop)...), "")
	}
	return lines
}

func (m *console) entryLines(r *view.Report, width, most int) (lines []string) {
	t := m.theme
	rows, omitted := r.Rows(most)
	for _, row := range rows {
		l := t.line(width).add(t.tone(row.Tone), fmt.Sprintf("  %-8s", row.Fate)).add(t.faint, fmt.Sprintf("%7s  ", row.PID))
		l.add(t.plain, t.fit(row.Command, width/2)).add(t.faint, "  "+text.Join(" ", row.Signals, row.Detail))
		lines = append(lines, l.String())
	}
	if omitted > 0 {
		lines = append(lines, t.line(width).add(t.faint, fmt.Sprintf("  and %d more", omitted)).String())
	}
	return lines
}
