package ui

import (
	"errors"
	"fmt"
	"os"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"
)

const (
	enterScreen = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap + ansi.SetModeBracketedPaste
	leaveScreen = ansi.ResetModeBracketedPaste + ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor
	enterMouse  = ansi.SetModeMouseNormal + ansi.SetModeMouseExtSgr
	leaveMouse  = ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseNormal
)

// terminal shows a console, and writes the lines that change as they change.
// It stands in for Bubble Tea's renderer, whose frame timer and cell buffer cost
// more than reading a thousand processes does.
type terminal struct {
	*console
	in, out *os.File
	saved   *term.State
	shown   []string
}

// redrawMsg says that the window changed, or that another program may have had it.
type redrawMsg struct{}

func openTerminal(m *console) (t *terminal, err error) {
	t = &terminal{console: m, in: os.Stdin, out: os.Stdout}
	if !term.IsTerminal(t.in.Fd()) {
		if t.in, err = os.Open("/dev/tty"); err != nil {
			return nil, fmt.Errorf("there is no terminal to read keys from; try `agtree ls`: %w", err)
		}
	}
	if t.saved, err = term.GetState(t.in.Fd()); err != nil {
		return nil, err
	}
	t.Update(redrawMsg{})
	if m.Theme == "auto" {
		t.write(ansi.RequestBackgroundColor)
	}
	return t, nil
}

// write ignores failure: that means a hang-up, which Run hears of by itself.
func (t *terminal) write(s string) { _, _ = t.out.WriteString(s) }

func (t *terminal) close() {
	if t.Mouse {
		t.write(leaveMouse)
	}
	t.write(leaveScreen)
	_ = term.Restore(t.in.Fd(), t.saved)
}

// Update implements tea.Model.
func (t *terminal) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg.(type) {
	case tea.WindowSizeMsg, tea.ColorProfileMsg: // Bubble Tea's guesses, made without a renderer
		return t, nil
	case redrawMsg:
		msg = t.claim()
	}
	_, command := t.console.Update(msg)
	t.paint(t.screen())
	return t, command
}

// View implements tea.Model. Update has drawn the screen already.
func (t *terminal) View() tea.View { return tea.View{} }

// claim sets the terminal up, clears it, and returns its size.
func (t *terminal) claim() tea.WindowSizeMsg {
	_, _ = term.MakeRaw(t.in.Fd())
	if t.shown == nil {
		t.write(enterScreen)
		if t.Mouse {
			t.write(enterMouse)
		}
	}
	t.write(ansi.EraseEntireScreen)
	width, height, _ := term.GetSize(t.out.Fd())
	if width == 0 && height == 0 && t.shown == nil { // a serial line, or a pty that nobody sized
		width, height = 80, 24
	}
	t.shown = make([]string, height)
	return tea.WindowSizeMsg{Width: width, Height: height}
}

func (t *terminal) paint(lines []string) {
	var frame strings.Builder
	for y := range t.shown {
		line := ""
		if y < len(lines) {
			line = lines[y]
		}
		if line != t.shown[y] {
			// Erased first: in the last column, erasing afterwards would take the last cell too.
			frame.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseLineRight + line)
			t.shown[y] = line
		}
	}
	if frame.Len() > 0 {
		t.write(ansi.SetModeSynchronizedOutput + frame.String() + ansi.ResetModeSynchronizedOutput)
	}
}

// awaitHangup blocks until the terminal is gone. Bubble Tea would not notice,
// and SIGHUP does not reach a process that was disowned.
func (t *terminal) awaitHangup() bool {
	fds := []unix.PollFd{{Fd: int32(t.in.Fd())}}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLHUP != 0
		}
	}
}
