package actions

import (
	"slices"
	"strconv"
	"sync"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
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

// restoreTerminals restores the terminal of each stopped agent that could not, or says how to.
func (s *Stop) restoreTerminals() {
	awaitShells := sync.OnceFunc(s.letParentsReact)
	for _, m := range s.members.all {
		core := s.plan.forest.Lookup(m.node.ID)
		if !s.hasLeftTerminalBroken(m, core) {
			continue
		}
		starters := core.Agent.Top().Starters()
		shell := slices.IndexFunc(starters, (*model.Node).IsInteractiveShell)
		canRestore := shell >= 0 && core.Foreground && s.RestoreTerminal != nil
		if canRestore {
			awaitShells()
		}
		switch title := text.Clean(core.Agent.Title()); {
		case canRestore && s.RestoreTerminal(starters[shell].ID):
			s.notes = append(s.notes, "the terminal of "+title+" was restored; if it still misbehaves, run `reset` there")
		case m.rung == view.Kill:
			s.notes = append(s.notes, title+" was killed before it could restore its terminal; run `reset` there")
		default:
			s.notes = append(s.notes, title+" does not restore its terminal when it is stopped; run `reset` there")
		}
	}
}

// hasLeftTerminalBroken reports whether a member, which the plan knew as n, was an agent that has died with its screen modes set.
func (s *Stop) hasLeftTerminalBroken(m *member, n *model.Node) bool {
	if n == nil || !n.IsCore() || !n.Terminal || !m.dead {
		return false
	}
	if s.scope.covers(n.Agent.Parent) {
		return false // the terminal is that agent's
	}
	return m.rung == view.Kill || n.Agent.KeepsScreen()
}
