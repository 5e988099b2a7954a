package ui

import (
	"fmt"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
)

// menu is a list of choices, in place of the table.
type menu struct {
	title string
	// intro stands above the choices, and answer below them.
	intro   []paragraph
	answer  string
	choices []choice
	index   int
	// stays means that choosing does not close it.
	stays bool
	// digits are those typed last, which go to the choice with that number.
	digits string
}

type choice struct {
	number       int
	label, about string
	do           func() tea.Cmd
}

func (m *console) openMenu(opened menu) { m.mode, m.menu = choosing, opened }

func (m *console) onMenuKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	u := &m.menu
	switch step := scrollStep(action, m.height/2); {
	case key.Code == tea.KeyEnter:
		if !u.stays {
			m.mode = browsing
		}
		return u.choices[u.index].do()
	case len(key.Text) == 1 && key.Text >= "0" && key.Text <= "9":
		u.goToNumber(key.Text)
	case step != 0 && action != keymap.Select:
		u.move(step)
	case action == keymap.Back || action == keymap.Quit || key.Code == tea.KeyEscape:
		m.mode, m.menu = browsing, menu{}
	default:
		m.notice = "Enter chooses, and " + m.keyName(keymap.Back) + " goes back."
	}
	return nil
}

func (u *menu) move(by int) {
	u.index = min(max(u.index+by, 0), len(u.choices)-1)
	u.answer = ""
	u.digits = ""
}

func (u *menu) goToNumber(digit string) {
	for _, digits := range []string{u.digits + digit, digit} {
		if i := slices.IndexFunc(u.choices, func(c choice) bool { return c.number > 0 && strconv.Itoa(c.number) == digits }); i >= 0 {
			u.index, u.digits = i, digits
			return
		}
	}
}

func (m *console) menuLines(width, height int) []string {
	const labelWidth = 35
	t, u := m.theme, &m.menu
	lines, answer := m.typeset(u.intro, width, 1), []string(nil)
	lines = lines[:min(len(lines), height/2)]
	if u.answer != "" {
		answer = append([]string{""}, m.typeset([]paragraph{{span: span{t.strong, u.answer}}}, width, max(height/3, 1))...)
	}
	room := max(height-len(lines)-len(answer), 1)
	first := max(0, min(u.index-room/2, len(u.choices)-room))
	for i, c := range u.choices[first:min(first+room, len(u.choices))] {
		l := t.line(width)
		cursor := " "
		number := ""
		l.selected = first+i == u.index
		if l.selected {
			cursor = t.cursor
		}
		if c.number > 0 {
			number = strconv.Itoa(c.number)
		}
		l.add(t.accent, cursor).add(t.faint, fmt.Sprintf("%3s ", number))
		l.add(t.strong, c.label+" ").padTo(width-labelWidth).add(t.faint, c.about)
		if l.selected {
			l.padTo(0)
		}
		lines = append(lines, l.String())
	}
	return append(lines, answer...)
}
