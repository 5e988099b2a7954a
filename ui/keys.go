package ui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/page"
	"github.com/agtree/agtree/ui/internal/rows"
)

func (m *console) mode() mode {
	switch {
	case m.stops.IsAsking():
		return asking
	case m.stops.Pending() != nil:
		return countingDown
	case m.menu != nil:
		return choosing
	case m.filter.isFocused:
		return filtering
	case m.page != nil:
		return reading
	}
	return browsing
}

func (m *console) situation() situation {
	totals := m.state.Listing.Totals
	return situation{
		theme: m.state.Theme, mode: m.mode(), open: m.views.open, picked: m.views.list().CountPicked(), width: m.size.Width,
		isStopping: m.stops.IsStopping(), isNeeded: totals.Waiting+totals.Done > 0, isReadOnly: m.ReadOnly,
	}
}

func (m *console) onKey(key tea.KeyPressMsg) tea.Cmd {
	action, mode := m.Keymap.Action(key), m.mode()
	m.typing.note(key, action, m.state.Now())
	takesText := mode == filtering || (mode == choosing && m.menu.IsSearchable())
	if m.typing.isHeld && !takesText {
		return nil
	}
	m.notices.Say("")
	m.changes.awaited = nil
	switch {
	case mode == asking || mode == countingDown:
		command := m.changes.answer(key, action, m.typing.followsCharacter())
		if command == nil {
			m.preview()
		}
		return command
	case mode == choosing:
		return m.onMenuKey(key, action)
	case mode == filtering:
		return m.onFilterKey(key, action)
	case m.typing.isInText() && action.ChangesProcesses() && !m.ReadOnly:
		m.notices.Say(fmt.Sprintf("The key %s did nothing, since it came in the middle of typing.", key))
	case action == "":
		m.notices.Say(fmt.Sprintf("The key %s does nothing; %s lists those that do.", key, m.state.Key(keymap.Help)))
	case mode == reading:
		return m.onPageKey(action)
	default:
		return m.act(action)
	}
	return nil
}

func (m *console) onMenuKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	chosen, isOpen := m.menu.Update(key, action)
	if !isOpen {
		m.menu = nil
	}
	if chosen == nil {
		return nil
	}
	return chosen()
}

// onFilterKey lets the keys that type nothing move the cursor, or do whatever else is harmless.
func (m *console) onFilterKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	switch {
	case key.Code == tea.KeyEnter || (key.Text == "" && action == keymap.SelectAll):
		m.filter.isFocused = m.filter.mistake != nil
		if key.Code != tea.KeyEnter && !m.filter.isFocused {
			return m.act(action)
		}
		return nil
	case key.Code == tea.KeyEscape || (key.Text == "" && action == keymap.Back):
		m.filter.clear()
	case edits(key, action):
		m.filter.update(key)
	case action.ChangesProcesses():
		return nil
	default:
		return m.act(action)
	}
	m.refilter()
	return nil
}

func (m *console) refilter() {
	m.views.list().Loosen()
	m.rebuild()
}

func (m *console) onPageKey(action keymap.Action) tea.Cmd {
	inSight := bodySize(m.size).Inside().Height
	switch step := page.Step(action, inSight); {
	case action == keymap.Select:
		m.page.Scroll(inSight)
	case step != 0:
		m.page.Scroll(step)
	case action == keymap.Back || action == keymap.Detail || action == m.page.Opener:
		m.page = nil
	case worksOnAnyPage[action], action.OpensView(), m.showsDetailPage() && actsOnSelection(action):
		m.page = nil
		return m.act(action)
	default:
		m.notices.Say("That key does nothing here; " + m.state.Key(keymap.Back) + " goes back.")
	}
	return nil
}

var worksOnAnyPage = map[keymap.Action]bool{
	keymap.Quit: true, keymap.Suspend: true, keymap.Variables: true, keymap.Commands: true,
	keymap.Help: true, keymap.Log: true,
}

func actsOnSelection(action keymap.Action) bool {
	return action.ChangesProcesses() || requestsOfActions[action] != nil
}

// act does an action, as its key does.
func (m *console) act(action keymap.Action) tea.Cmd {
	list := m.views.list()
	was := list.Selected()
	switch {
	case action.ChangesProcesses():
		return m.change(action, byKey)
	case requestsOfActions[action] != nil:
		return requestsOfActions[action](m.requests, m.state, was)
	case list.Move(action, m.rowsInSight(m.layout(0))):
		m.afterMove(was)
		return nil
	}
	switch action {
	case keymap.Detail, keymap.Help, keymap.Log:
		return m.openPage(action)
	case keymap.Commands:
		m.menu = commandsMenu(m.state, m.command)
	case keymap.User:
		m.menu = usersMenu(m.state, m.filter, m.refilter)
	case keymap.Filter:
		m.filter.isFocused = true
	case keymap.Select, keymap.SelectAll, keymap.Unselect:
		m.refuse(pick(m.state, m.views, m.filter, action))
		m.afterMove(was)
	case keymap.Back:
		return m.back()
	case keymap.Pause:
		m.isFrozen = !m.isFrozen
		return m.refresh(0)
	case keymap.Suspend:
		return m.suspend()
	case keymap.Quit:
		m.isQuitting = true
	default:
		return m.rearrange(func() error { return m.actOnViews(action) })
	}
	return nil
}

// command does an action that was chosen from the list of them.
func (m *console) command(action keymap.Action) tea.Cmd {
	if action.ChangesProcesses() {
		return m.change(action, byName)
	}
	return m.act(action)
}

func (m *console) change(action keymap.Action, how choice) tea.Cmd {
	switch {
	case isTooSmall(m.size):
		m.notices.Say(nothingDone(action) + ": the window was too small to show a plan.")
	case !m.isQuitting || (action == keymap.Force && m.stops.IsStopping()):
		return m.changes.act(action, how)
	}
	return nil
}

func (m *console) actOnViews(action keymap.Action) error {
	if home := homeOf(action); home != "" && !m.views.isOpen(home) {
		m.views.show(home)
		m.rebuild()
	}
	return m.views.act(action)
}

// rearrange makes a change to the views, and then asks for whatever the open one now lacks.
func (m *console) rearrange(change func() error) tea.Cmd {
	query := m.views.query()
	m.refuse(change())
	m.rebuild()
	if m.views.query() == query {
		return m.views.readHistory(m.ctx, m.Engine)
	}
	return m.refresh(0)
}

func (m *console) refuse(err error) {
	if err != nil {
		m.notices.Say(err.Error())
	}
}

// afterMove drops a ghost that the cursor has left.
func (m *console) afterMove(was *rows.Row) {
	if was != nil && was.IsGhost && was != m.views.list().Selected() {
		m.rebuild()
	} else {
		m.preview()
	}
}

// back undoes one thing at a time.
func (m *console) back() tea.Cmd {
	return m.rearrange(func() error {
		switch list := m.views.list(); {
		case m.isQuitting:
			m.isQuitting = false
		case list.CountPicked() > 0:
			list.Unpick()
		case m.views.goBack(keymap.History):
		case !m.filter.isEmpty():
			m.filter.clear()
		default:
			m.stops.DismissResults()
			m.notices.Warn("")
		}
		return nil
	})
}

func (m *console) suspend() tea.Cmd {
	if m.stops.IsBusy() || m.Suspend == nil {
		m.notices.Say("agtree cannot be suspended now: a stop that has begun must run to its end.")
		return nil
	}
	return func() tea.Msg { return suspendMsg{} }
}
