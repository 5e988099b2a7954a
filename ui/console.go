package ui

import (
	"os"
	"runtime"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// mode is what the next key means.
type mode uint8

const (
	browsing mode = iota
	filtering
	countingDown
	confirming
	reading
)

// console is the root model.
type console struct {
	Options
	now   func() time.Time
	home  string
	mode  mode
	theme *theme
	dark  bool
	// profile is how many colours the terminal has.
	profile       colorprofile.Profile
	width, height int

	// scene is the latest good snapshot, and failure why there is none newer.
	scene   scene
	failure error
	paused  bool
	census  census
	history history
	cores   int
	marks   map[proctable.ID]time.Duration
	// generation tells a refresh that a later one has replaced it.
	generation atomic.Int64

	table table
	// cwd is the working directory of cwdOf, read when it was selected.
	cwd   string
	cwdOf proctable.ID
	page  page
	stops stops
	// notice answers the last key; warning stays until it is dismissed.
	notice, warning string
	quitting        bool
	ladders         ladders
}

// scene is what one refresh saw.
type scene struct {
	*model.Forest
	ports map[proctable.ID][]int
	// noPorts means that ports are unavailable, which is not the same as none.
	noPorts bool
	host    proctable.Host
}

type warningMsg struct{ error }

func newConsole(o Options, profile colorprofile.Profile) *console {
	m := &console{
		Options: o, now: time.Now, home: os.Getenv("HOME"), dark: o.Theme != "light", profile: profile,
		marks: map[proctable.ID]time.Duration{}, table: newTable(o.All), cores: runtime.NumCPU(),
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
	m.cwdOf = proctable.ID{} // commands from before the program began were dropped
	return tea.Batch(m.refresh(m.Interval), m.awaitWarning, m.readCwd())
}

func (m *console) awaitWarning() tea.Msg { return warningMsg{<-m.Warnings} }

// Update implements tea.Model.
func (m *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	command := m.handle(msg)
	m.table.reveal(m.layout().rows)
	if m.quitting && !m.stops.busy() {
		return m, tea.Quit
	}
	return m, tea.Batch(command, m.readCwd())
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
	case tea.BackgroundColorMsg:
		m.dark = msg.IsDark()
		m.restyle()
	case refreshMsg:
		return m.onRefresh(msg)
	case cwdMsg:
		if msg.id == m.cwdOf {
			m.cwd = msg.dir
		}
	case warningMsg:
		m.warning = msg.Error()
		return m.awaitWarning
	case noticeMsg:
		m.notice = string(msg)
	case logMsg:
		m.page.reports = msg
	case frameMsg:
		return m.onFrame()
	case begunMsg:
		return m.onBegun(msg)
	case endedMsg:
		return m.onEnded(msg)
	}
	return nil
}
