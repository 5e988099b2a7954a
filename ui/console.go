package ui

import (
	"context"
	"os"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/ui/internal/detail"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/page"
	"github.com/agtree/agtree/ui/internal/popup"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/ui/internal/tabs/history"
	"github.com/agtree/agtree/view"
)

// console is the root model. It routes each message to a sub-model, and puts their drawings together.
type console struct {
	Options
	// ctx ends when the console is closing.
	ctx     context.Context
	state   *state.State
	notices *state.Notices
	display draw.Terminal
	size    draw.Size

	views     *views
	detail    *detail.Model
	stops     *stops.Model
	changes   *changes
	requests  requests
	filter    *filterBar
	refresher *refresher
	header    header
	hints     hints
	typing    typing
	// page and menu are nil unless one is open.
	page *page.Model
	menu *popup.Menu

	// isFrozen means that the user has paused the display.
	isFrozen, isQuitting bool
	// unsent is for the terminal itself: a bell, or text for its clipboard.
	unsent string
}

type (
	warningMsg struct{ error }
	// plannedMsg says that a far host has answered a preview, and hostsMsg that one has news.
	plannedMsg struct{}
	hostsMsg   struct{}
)

func newConsole(ctx context.Context, o Options, profile colorprofile.Profile, now func() time.Time) *console {
	s := &state.State{
		Keymap: o.Keymap, Home: os.Getenv("HOME"), Columns: o.Columns, Interval: o.Interval, Now: now, Listing: &view.Listing{},
	}
	m := &console{
		Options: o, ctx: ctx, state: s, notices: &state.Notices{Now: now},
		display: draw.Terminal{Profile: profile, IsDark: isDark(o.Theme), ASCII: o.ASCII},
		views:   newViews(s, o.All), detail: detail.New(ctx, o.Engine.Detail, s), filter: newFilterBar(s),
		requests: requests{ctx, o.Engine, o.Copy},
	}
	s.Theme = draw.NewTheme(m.display)
	m.stops = stops.New(ctx, stops.Options{Engine: o.Engine, State: s, Notices: m.notices, Catch: caught, OnFire: m.onFire})
	s.Stops = m.stops
	m.refresher = &refresher{ctx: ctx, engine: o.Engine, detail: m.detail}
	m.changes = &changes{
		planner: planner{ctx: ctx, engine: o.Engine, state: s, isReadOnly: o.ReadOnly},
		stops:   m.stops, notices: m.notices, alwaysAsks: o.Confirm, openMenu: func(menu *popup.Menu) { m.menu = menu },
	}
	return m
}

// isDark goes by COLORFGBG, such as "0;15", for a terminal that does not answer when asked.
func isDark(theme string) bool {
	if colours := os.Getenv("COLORFGBG"); theme == "auto" {
		return !strings.HasSuffix(colours, ";15") && !strings.HasSuffix(colours, ";7")
	}
	return theme != "light"
}

// Init implements tea.Model.
func (m *console) Init() tea.Cmd {
	m.detail.Forget() // commands from before the program began were dropped
	return tea.Batch(m.refresh(m.Interval), m.awaitWarning, m.awaitHosts, m.followSelection())
}

func (m *console) awaitWarning() tea.Msg { return warningMsg{<-m.Warnings} }

func (m *console) awaitHosts() tea.Msg {
	select {
	case <-m.Planned:
		return plannedMsg{}
	case <-m.Changed:
		return hostsMsg{}
	}
}

// Update implements tea.Model.
func (m *console) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	command := m.handle(msg)
	if m.isQuitting && !m.stops.IsBusy() {
		return m, tea.Quit
	}
	return m, tea.Batch(command, m.followSelection())
}

func (m *console) handle(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.onKey(msg)
	case tea.PasteMsg:
		m.onPaste(msg)
	case tea.MouseMsg:
		return m.onMouse(msg)
	case tea.WindowSizeMsg:
		m.size = draw.Size{Width: msg.Width, Height: msg.Height}
		if isTooSmall(m.size) {
			m.takeBack()
		}
		m.rebuild()
	case tea.BackgroundColorMsg:
		m.display.IsDark, m.display.Background = msg.IsDark(), msg.Color
		m.state.Theme = draw.NewTheme(m.display)
	case refreshMsg:
		return m.onRefresh(msg)
	case hostsMsg:
		return tea.Batch(m.awaitHosts, m.refresh(0))
	case plannedMsg:
		m.preview()
		return tea.Batch(m.awaitHosts, m.changes.resume())
	case stops.Msg:
		return m.stops.Update(msg)
	case stops.ChangedMsg:
		m.isQuitting = m.isQuitting && !msg.HasFailed // so that its notice is read
		return m.refresh(0)
	case detail.Msg:
		m.detail.Update(msg)
	case history.ReadMsg:
		m.views.history.Update(msg)
		m.rebuild()
	default:
		return m.handleAnswer(msg)
	}
	return nil
}

// handleAnswer takes what a request has come back with.
func (m *console) handleAnswer(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case state.NoticeMsg:
		m.notices.Say(string(msg))
	case markedMsg:
		m.notices.Say(string(msg))
		m.isFrozen = false
		return m.refresh(0)
	case warningMsg:
		m.notices.Warn(msg.Error())
		return m.awaitWarning
	case copiedMsg:
		m.unsent += ansi.SetSystemClipboard(msg.words)
		m.notices.Say(msg.notice)
	case logMsg:
		msg.page.Show(func(width int) []string { return page.Log(m.state, msg.reports, width) })
	case variablesMsg:
		if m.menu == nil && m.stops.Pending() == nil && !m.filter.isFocused {
			m.menu = m.requests.variablesMenu(m.state.Theme, msg)
		}
	case valueMsg:
		msg.menu.Answer = msg.value
	}
	return nil
}

// refresh looks at the machine after a delay, in place of any refresh that is waiting.
func (m *console) refresh(delay time.Duration) tea.Cmd {
	return m.refresher.after(delay, m.views.query())
}

func (m *console) onRefresh(msg refreshMsg) tea.Cmd {
	if !m.refresher.isLatest(msg) {
		return nil
	}
	switch {
	case m.isFrozen:
	case msg.err != nil:
		m.state.Failure = msg.err
		m.takeBack()
		m.rebuild()
	default:
		m.take(msg.listing)
		m.detail.Update(msg.detail)
	}
	// A slow machine still gets half of the time to itself.
	return tea.Batch(m.refresh(max(m.Interval-msg.took, msg.took)), m.views.readHistory(m.ctx, m.Engine))
}

func (m *console) take(l *view.Listing) {
	if before := m.state.Listing; m.state.HasListing && m.Bell && beginsToWait(before, l) {
		m.unsent += "\a"
	}
	if words := news(m.state, l); words != "" {
		m.notices.Say(words)
	}
	m.state.Failure = nil
	m.state.Take(l)
	m.rebuild()
}

// rebuild makes the rows and the preview again, after anything that they depend on has changed.
func (m *console) rebuild() {
	if m.state.HasListing {
		m.views.rebuild(bodySize(m.size))
	}
	m.preview()
}

// preview works out what the stop key would do, which is always on screen.
func (m *console) preview() {
	if m.stops.Pending() == nil {
		m.changes.preview(m.views.list())
	}
}

func (m *console) followSelection() tea.Cmd {
	return m.detail.Follow(m.views.list().Selected(), m.showsDetailPage())
}

func (m *console) onFire(o *stops.Order) {
	m.isFrozen = false
	if o.IsStop() {
		m.views.list().Unpick()
		m.changes.withdraw()
	}
}

// takeBack drops whatever could still change a process, since the user may not have seen what it would do.
func (m *console) takeBack() {
	if isTooSmall(m.size) || m.state.Failure != nil {
		m.menu = nil
	}
	m.stops.TakeBack()
	m.changes.awaited = nil
	m.preview()
}
