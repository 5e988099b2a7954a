package ui

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/ui/paint"
	"github.com/agtree/agtree/ui/rescue"
)

// painter is how the console draws, in place of Bubble Tea's renderer.
type painter interface {
	// Enter sets the terminal's modes, and Leave gives them back by writing Leaving.
	Enter()
	Leave()
	Leaving() string
	Clear(height int)
	Paint(lines []string)
}

// terminal shows a console.
type terminal struct {
	*console
	painter painter
	in, out *os.File
	saved   *term.State
	guard   *rescue.Guard
	query   query
	// away means that the console is suspended, or in the background, and must not draw.
	away  bool
	crash *Crash
}

// redrawMsg says that the window changed or, if resumed, that another program may have had it.
type redrawMsg struct{ resumed bool }

type suspendMsg struct{}

func openTerminal(m *console) (t *terminal, err error) {
	t = &terminal{console: m, painter: paint.New(os.Stdout, m.Mouse), in: os.Stdin, out: os.Stdout}
	if !term.IsTerminal(t.in.Fd()) {
		if t.in, err = os.Open("/dev/tty"); err != nil {
			return nil, fmt.Errorf("there is no terminal to read keys from; try `agtree ls`: %w", err)
		}
	}
	if t.saved, err = term.GetState(t.in.Fd()); err != nil {
		return nil, err
	}
	// Until it is raw, Ctrl-Z could stop a child before its exec, and this process would wait for that for good.
	_, _ = term.MakeRaw(t.in.Fd())
	if m.Self != "" {
		t.guard = rescue.Start(m.Self, t.in, t.out, t.saved, t.painter.Leaving())
	}
	return t, nil
}

// run shows the console, and gives the terminal back however that ends.
func (t *terminal) run(program *tea.Program) (err error) {
	defer t.release()
	defer func() {
		if cause := recover(); cause != nil {
			err = crashByPanic(cause)
		}
	}()
	t.claim()
	if t.Theme == "auto" {
		t.query.ask(t.out, program)
	}
	first := t.refresh(0)() // so that the first frame has its agents
	size := t.windowSize()
	if size == (tea.WindowSizeMsg{}) { // a serial line, or a pty that nobody sized
		size = tea.WindowSizeMsg{Width: 80, Height: 24}
	}
	t.painter.Clear(size.Height)
	t.console.Update(size)
	t.show(first)
	switch _, err = program.Run(); {
	case t.crash != nil:
		return t.crash
	case errors.Is(err, unix.EIO):
		return nil
	}
	return err
}

func (t *terminal) claim() {
	_, _ = term.MakeRaw(t.in.Fd())
	signal.Ignore(unix.SIGTTIN, unix.SIGTTOU) // not before: a job in the background must wait for its terminal
	t.guard.Claimed(true)
	t.painter.Enter()
}

func (t *terminal) windowSize() tea.WindowSizeMsg {
	width, height, _ := term.GetSize(t.out.Fd())
	return tea.WindowSizeMsg{Width: width, Height: height}
}

func (t *terminal) release() {
	t.painter.Leave()
	t.restoreModes()
	t.guard.Claimed(false)
}

func (t *terminal) restoreModes() { _ = term.Restore(t.in.Fd(), t.saved) }

// Init implements tea.Model.
func (t *terminal) Init() tea.Cmd { return caught(t.console.Init()) }

// Update implements tea.Model.
func (t *terminal) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg, tea.ColorProfileMsg: // Bubble Tea's guesses, made without a renderer
		return t, nil
	case *Crash:
		t.crash = msg
		return t, tea.Quit
	case suspendMsg:
		t.release()
		err := t.Suspend()
		t.away = err == nil
		if t.away {
			return t, nil
		}
		t.notices.Say("It cannot be suspended: " + err.Error() + ".")
		return t, t.redraw(true)
	case redrawMsg:
		return t, t.redraw(msg.resumed)
	}
	return t, t.show(msg)
}

func (t *terminal) redraw(resumed bool) tea.Cmd {
	if resumed {
		t.takeBack() // nobody could see the countdown meanwhile
		t.away = t.inBackground() && !t.stops.IsBusy() && t.Suspend != nil && t.Suspend() == nil
		if !t.away {
			t.claim()
		}
	}
	if t.away {
		return nil
	}
	size := t.windowSize()
	t.painter.Clear(size.Height)
	return t.show(size)
}

func (t *terminal) inBackground() bool {
	foreground, err := unix.IoctlGetInt(int(t.in.Fd()), unix.TIOCGPGRP)
	return err == nil && int(int32(foreground)) != unix.Getpgrp()
}

func (t *terminal) show(msg tea.Msg) tea.Cmd {
	_, command := t.console.Update(msg)
	if t.away {
		return caught(command)
	}
	t.painter.Paint(t.screen())
	if t.unsent != "" {
		_, _ = t.out.WriteString(t.unsent)
		t.unsent = ""
	}
	return caught(command)
}

// View implements tea.Model. Update has drawn the screen already.
func (t *terminal) View() tea.View { return tea.View{} }

// awaitHangup blocks until the terminal is gone. Bubble Tea would not notice,
// and SIGHUP does not reach a process that was disowned.
func (t *terminal) awaitHangup() bool {
	for runtime.GOOS == "darwin" { // where poll does not work on a terminal, nor without events; a hang-up revokes it
		time.Sleep(500 * time.Millisecond)
		if !term.IsTerminal(t.in.Fd()) {
			return true
		}
	}
	fds := []unix.PollFd{{Fd: int32(t.in.Fd())}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLHUP != 0
		}
	}
}
