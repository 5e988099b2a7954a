package ui

import (
	"context"
	"os"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/view"
)

// mode is what the next key means.
type mode uint8

const (
	browsing mode = iota
	filtering
	countingDown
	confirming
	reading
	choosing
)

// console is the root model.
type console struct {
	Options
	// ctx ends when the console is closing.
	ctx   context.Context
	now   func() time.Time
	home  string
	mode  mode
	theme *theme
	dark  bool
	// profile is how many colours the terminal has.
	profile       colorprofile.Profile
	width, height int

	// listing is the latest good one, and failure why there is none newer.
	listing *view.Listing
	failure error
	paused  bool
	history history
	// generation tells a refresh that a later one has replaced it.
	generation atomic.Int64

	table table
	// detail is of the selected process, detailOf; nil until it arrives, and once that has exited.
	detail   *view.Detail
	detailOf atomic.Pointer[view.ID]
	// detailInFull means that its page is open.
	detailInFull atomic.Bool
	page         page
	menu         menu
	stops        stops
	typing       typing
	// notice answers the last key; warning stays until it is dismissed.
	notice, warning string
	quitting        bool
	// ringing means that the bell is due.
	ringing bool
}

type warningMsg struct{ error }

func newConsole(ctx context.Context, o Options, profile colorprofile.Profile) *console {
	m := &console{
		Options: o, ctx: ctx, now: time.Now, home: os.Getenv("HOME"), dark: o.Theme != "light", profile: profile,
		table: newTable(o.All),
	}
	if o.Theme == "auto" {
		m.dark = !lightByEnvironment(os.Getenv("COLORFGBG"))
	}
	m.restyle()
	return m
}

func (m *console) restyle() { m.theme = newTheme(m.dark, m.profile, m.ASCII) }

// Init implements tea.Model.
func (m *console) Init() tea.Cmd {
	m.detailOf.Store(nil) // commands from before the program began were dropped
	return tea.Batch(m.refresh(m.Interval), m.awaitWarning, m.awaitHosts, m.followSelection())
}

func (m *console) awaitWarning() tea.Msg { return warningMsg{<-m.Warnings} }

// Update implements tea.Model.
func (m *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	command := m.handle(msg)
	m.table.reveal(m.layout().rows)
	m.detailInFull.Store(m.mode == reading && m.page.showsPlan)
	if m.quitting && !m.stops.busy() {
		return m, tea.Quit
	}
	return m, tea.Batch(command, m.followSelection())
}

func (m *console) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.onKey(msg)
	case tea.PasteMsg:
		m.onPaste(msg.Content)
	case tea.MouseMsg:
		m.onMouse(msg)
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		if m.tooSmall() {
			m.takeBack()
		}
		m.rebuild()
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
		m.restyle()
	case refreshMsg:
		return m.onRefresh(msg)
	case plannedMsg:
		return m.onPlanned()
	case hostsMsg:
		return tea.Batch(m.awaitHosts, m.refresh(0))
	case detailMsg:
		m.onDetail(msg)
	case markedMsg:
		m.notice, m.paused = string(msg), false
		return m.refresh(0)
	case warningMsg:
		m.warning = msg.Error()
		return m.awaitWarning
	case noticeMsg:
		m.notice = string(msg)
	case historyMsg:
		m.page.history = msg
	case logMsg:
		m.page.reports = msg
	case controlledMsg:
		return m.onControlled(msg)
	case variablesMsg:
		m.onVariables(msg)
	case valueMsg:
		m.menu.answer = string(msg)
	case frameMsg:
		return m.onFrame()
	case begunMsg:
		return m.onBegun(msg)
	case endedMsg:
		return m.onEnded(msg)
	}
	return nil
}

func (m *console) age(p *view.Process) time.Duration { return m.listing.Time.Sub(p.Started.Time) }
