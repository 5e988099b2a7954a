package ui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/page"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

// logMsg is the past stops, for the page that has asked for them.
type logMsg struct {
	page    *page.Model
	reports []*view.Report
}

func (m *console) openPage(opener keymap.Action) tea.Cmd {
	m.filter.isFocused = false
	switch opener {
	case keymap.Help:
		m.page = page.New(opener, "Help", func(width int) []string { return page.Help(m.state.Theme, m.Keymap, width) })
	case keymap.Detail:
		if m.views.list().Selected() == nil {
			m.refuse(rows.ErrSelectRow)
			return nil
		}
		m.page = page.New(opener, "Detail", m.detailLines)
	case keymap.Log:
		m.page = page.New(opener, "Past stops", func(int) []string { return nil })
		return m.readLog(m.page)
	}
	return nil
}

func (m *console) showsDetailPage() bool { return m.page != nil && m.page.Opener == keymap.Detail }

func (m *console) readLog(into *page.Model) tea.Cmd {
	return func() tea.Msg {
		reports, err := m.Engine.Log(m.ctx)
		if err != nil {
			return state.NoticeMsg("Cannot read the log: " + err.Error())
		}
		return logMsg{into, reports}
	}
}

// detailLines is all that is known of the selected row, and then the plan that would stop it.
func (m *console) detailLines(width int) []string {
	const mostEntries = 200
	t, r := m.state.Theme, m.views.list().Selected()
	if r == nil {
		return nil
	}
	lines, next := m.detail.Page(r, width), m.changes.next
	if next == nil {
		return lines
	}
	heading := []string{t.Heading(width, t.Strong.Of("The plan: "+next.Plan.Title))}
	return slices.Concat(lines, heading, t.Typeset(m.changes.notes(), width, 0), stops.EntryLines(t, next.Plan.Report, width, mostEntries))
}
