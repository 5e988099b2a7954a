package ui

import (
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const wheelRows = 3

type (
	noticeMsg string
	markedMsg string
	logMsg    []*view.Report
)

func (m *console) onKey(key tea.KeyPressMsg) tea.Cmd {
	action := m.Keymap.Action(key)
	m.typing.note(key, action, m.now())
	if m.mode != filtering && m.stops.held(action, m.now()) {
		return nil
	}
	m.notice, m.stops.awaited = "", ""
	switch m.mode {
	case filtering:
		return m.onFilterKey(key, action)
	case countingDown, confirming:
		return m.onPendingKey(key, action)
	case choosing:
		return m.onMenuKey(key, action)
	}
	if m.typing.isInWord() && changesProcesses(action) && !m.ReadOnly {
		m.notice = fmt.Sprintf("The key %s did nothing, since it came in the middle of typing.", key.String())
		return nil
	}
	if action == "" {
		m.notice = fmt.Sprintf("The key %s does nothing; %s lists those that do.", key.String(), m.keyName(keymap.Help))
		return nil
	}
	if m.mode == reading {
		return m.onPageKey(action)
	}
	return m.act(action)
}

func (m *console) act(action keymap.Action) tea.Cmd {
	if opensPage(action) {
		return m.open(action)
	}
	if m.holdsBack(action) {
		return nil
	}
	if m.table.move(action, m.layout().rows) || m.table.arrange(action) {
		m.notice, m.table.objection = m.table.objection, ""
		m.rebuildIfNeeded()
		return nil
	}
	switch action {
	case keymap.Stop:
		return m.begin(m.armed("stopped"))
	case keymap.StopRunaway:
		return m.stopRunaway()
	case keymap.Force:
		m.onForce()
	case keymap.Signal:
		m.chooseSignal()
	case keymap.PauseWork:
		return m.togglePause()
	case keymap.NiceLess:
		return m.renice(-1)
	case keymap.NiceMore:
		return m.renice(1)
	case keymap.Filter:
		m.mode = filtering
	case keymap.SelectAll:
		m.selectAll()
	case keymap.User:
		if m.listing != nil {
			m.chooseUser()
		}
	case keymap.Variables:
		return m.listVariables()
	case keymap.Back:
		m.back()
	case keymap.All, keymap.Flat:
		m.table.switchView(action)
		m.rebuild()
		return m.refresh(0)
	case keymap.Pause:
		m.paused = !m.paused
		return m.refresh(0)
	case keymap.Mark:
		return m.toggleMark()
	case keymap.Jump:
		return m.jump()
	case keymap.Keep:
		return m.toggleKeep()
	case keymap.Suspend:
		return m.suspend()
	case keymap.Quit:
		m.quitting = true
	}
	return nil
}

func (m *console) suspend() tea.Cmd {
	if m.stops.busy() || m.Suspend == nil {
		m.notice = "agtree cannot be suspended now: a stop that has begun must run to its end."
		return nil
	}
	return func() tea.Msg { return suspendMsg{} }
}

func (m *console) rebuildIfNeeded() {
	if m.table.stale {
		m.rebuild()
	} else {
		m.preview()
	}
}

// back undoes one thing at a time.
func (m *console) back() {
	switch {
	case m.quitting:
		m.quitting = false
	case len(m.table.picked) > 0:
		m.table.unpick()
	case m.table.typed != "":
		m.table.typed = ""
		m.table.filter = filter.Filter{}
		m.table.mistake = nil
	default:
		m.stops.results, m.warning = nil, ""
	}
	m.rebuild()
}

// onPaste never treats what was pasted as keys.
func (m *console) onPaste(content string) {
	if m.mode == filtering {
		m.setFilter(m.table.typed + strings.TrimSpace(content))
	}
	m.takeBack()
}

// onMouse only ever moves the cursor.
func (m *console) onMouse(msg tea.MouseMsg) {
	mouse, box := msg.Mouse(), m.layout()
	_, clicked := msg.(tea.MouseClickMsg)
	step := map[tea.MouseButton]int{tea.MouseWheelUp: -wheelRows, tea.MouseWheelDown: wheelRows}[mouse.Button]
	if !clicked && step == 0 {
		return
	}
	m.takeBack()
	switch row := mouse.Y - box.top; {
	case m.mode == reading:
		m.scrollPage(step)
	case m.mode == choosing:
		m.menu.move(step)
	case step != 0:
		m.table.step(step)
	case row >= 0 && row < box.rows && mouse.X < box.table && m.table.offset+row < len(m.table.rows):
		m.table.goTo(m.table.offset+row, 1)
	}
	m.rebuildIfNeeded()
}

// selectedAgent returns the running agent that the selected row belongs to, or says that there is none.
func (m *console) selectedAgent() *view.Agent {
	if r := m.table.selected(); r != nil && !r.ghost && r.agent != nil {
		return r.agent
	}
	m.notice = "Select a running agent first."
	return nil
}

func (m *console) toggleMark() tea.Cmd {
	a := m.selectedAgent()
	if a == nil {
		return nil
	}
	return func() tea.Msg {
		switch at, err := m.Engine.ToggleMark(m.ctx, a.ID); {
		case err != nil:
			return noticeMsg("Cannot mark " + a.Title + ": " + view.Cause(err))
		case at.IsZero():
			return markedMsg("Unmarked " + a.Title + ".")
		default:
			return markedMsg("Marked a turn start for " + a.Title + " at " + at.Local().Format(time.TimeOnly) + ": only what starts from now is live.")
		}
	}
}

func (m *console) jump() tea.Cmd {
	a := m.selectedAgent()
	if a == nil {
		return nil
	}
	console := a.ID
	if t := m.table.selected().ownThread(); t != nil && t.Paired != "" {
		console = t.Console
	}
	return func() tea.Msg {
		did, err := m.Engine.Jump(m.ctx, console)
		if err != nil {
			return noticeMsg("Cannot go to " + a.Title + ": " + view.Cause(err))
		}
		return noticeMsg(did)
	}
}
