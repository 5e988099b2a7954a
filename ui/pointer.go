package ui

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
)

const wheelRows = 3

// onPaste never treats what was pasted as keys.
func (m *console) onPaste(msg tea.PasteMsg) {
	msg.Content = strings.TrimSpace(msg.Content)
	switch m.mode() {
	case filtering:
		m.filter.update(msg)
		m.refilter()
	case choosing:
		m.menu.Type(msg)
	}
	m.takeBack()
}

// onMouse only ever moves the cursor, sorts, or opens a view.
func (m *console) onMouse(msg tea.MouseMsg) tea.Cmd {
	_, isClick := msg.(tea.MouseClickMsg)
	step := map[tea.MouseButton]int{tea.MouseWheelUp: -wheelRows, tea.MouseWheelDown: wheelRows}[msg.Mouse().Button]
	if !isClick && step == 0 {
		return nil
	}
	l, was := m.layout(len(m.messages())), m.views.list().Selected()
	m.takeBack()
	switch {
	case m.menu != nil:
		m.menu.Move(step)
	case m.page != nil:
		m.page.Scroll(step)
	case step != 0:
		m.views.list().Step(step)
		m.afterMove(was)
	case !isTooSmall(m.size):
		command := m.onClick(msg.Mouse(), l)
		m.afterMove(was)
		return command
	}
	return nil
}

func (m *console) onClick(at tea.Mouse, l layout) tea.Cmd {
	switch line := at.Y - headerLines - m.views.open.FirstLine(l.rows); {
	case at.Y == 0 && m.header.tabAt(at.X) >= 0:
		return m.act(m.views.tabs[m.header.tabAt(at.X)].opener)
	case at.X >= l.rows.Width:
	case line == -1 && m.views.isOpen(keymap.ViewProcesses):
		m.views.processes.SortAt(at.X, l.rows)
		m.rebuild()
	case line >= 0 && line < m.rowsInSight(l):
		m.views.list().Click(line)
	}
	return nil
}
