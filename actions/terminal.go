package actions

import (
	"strconv"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
)

const (
	// mainScreen is not 1049, which would move the cursor of a terminal that never left it.
	mainScreen  = "\x1b[?1047l"
	noReporting = "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?1007l"
	plainKeys   = "\x1b[<u\x1b[>4m"
	plainText   = "\x1b[?2026l\x1b[r\x1b[m\x1b[?25h"
	// The shell's prompt went with the alternate screen.
	notice = "\x1b[999B\r\nagtree stopped the agent here. Press Enter for a prompt.\r\n"
)

// RestoreTerminal undoes the screen modes that a dead agent left on a shell's terminal, and reports whether it did.
// It writes only while that shell has the terminal, so that no other full-screen program is disturbed.
func RestoreTerminal(shell proctable.ID) bool {
	const flags = unix.O_WRONLY | unix.O_NOCTTY | unix.O_NONBLOCK | unix.O_CLOEXEC
	fd, err := unix.Open("/proc/"+strconv.Itoa(shell.PID)+"/fd/0", flags, 0)
	if err != nil {
		return false
	}
	defer func() { _ = unix.Close(fd) }()
	// Read after the open, so that the descriptor is known to be this shell's.
	if p, err := proctable.Read(shell.PID); err != nil || p.ID != shell || !p.Foreground || !term.IsTerminal(uintptr(fd)) {
		return false
	}
	_, err = unix.Write(fd, []byte(plainKeys+mainScreen+noReporting+plainText+notice))
	return err == nil
}
