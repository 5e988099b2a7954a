package ui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/view"
)

type (
	variablesMsg struct {
		process *view.Process
		detail  *view.Detail
		err     error
	}
	valueMsg string
)

// listVariables opens a menu of names, in which a key shows one value: they may be secrets, and a screen may be shared.
func (m *console) listVariables() tea.Cmd {
	r := m.table.selected()
	if r == nil || r.ghost || r.kind == threadRow || r.kind == runRow {
		m.notice = "Select a process first."
		return nil
	}
	p := r.subject()
	return func() tea.Msg {
		detail, err := m.Engine.Detail(m.ctx, p.ID, true)
		return variablesMsg{p, detail, err}
	}
}

func (m *console) onVariables(msg variablesMsg) {
	if msg.err != nil {
		m.notice = "Its variables cannot be read: " + view.Cause(msg.err) + "."
		return
	}
	if m.mode != browsing && m.mode != reading {
		return
	}
	u := menu{title: fmt.Sprintf("Variables of pid %d, as it started", msg.process.PID), stays: true}
	if msg.detail.Unread != "" {
		u.intro = []paragraph{{span: span{m.theme.warn, "They cannot be read: " + msg.detail.Unread + "."}}}
	}
	u.choices = []choice{{label: "(its whole command line)", do: func() tea.Cmd {
		m.menu.answer = strings.Join(msg.detail.Argv, " ")
		return nil
	}}}
	for _, name := range msg.detail.Variables {
		u.choices = append(u.choices, choice{label: name, do: func() tea.Cmd {
			return func() tea.Msg {
				value, err := m.Engine.Variable(m.ctx, msg.process.ID, name)
				if err != nil {
					return valueMsg(name + " cannot be read: " + view.Cause(err))
				}
				return valueMsg(name + "=" + value)
			}
		}})
	}
	m.openMenu(u)
}
