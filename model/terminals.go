package model

import (
	"hash/crc32"
	"slices"

	"github.com/agtree/agtree/proctable"
)

var (
	multiplexerVariables = []string{
		"TMUX", "STY", "ZELLIJ_SESSION_NAME", "ABDUCO_SESSION", "WEZTERM_UNIX_SOCKET", "KITTY_PID", "HERDR_SOCKET_PATH", "NVIM",
	}
	// hostVariables are set by terminal emulators, and by the managers that run other people's jobs.
	hostVariables = []string{
		"WINDOWID", "XTERM_VERSION", "TERM_PROGRAM", "VSCODE_GIT_IPC_HANDLE", "GNOME_TERMINAL_SCREEN", "VTE_VERSION",
		"KONSOLE_DBUS_SESSION", "ALACRITTY_WINDOW_ID", "TERM_SESSION_ID", "TERMINAL_EMULATOR", "INSIDE_EMACS", "VIM_TERMINAL",
		"pm_id", "PUEUE_WORKER_ID", "SUPERVISOR_PROCESS_NAME",
	}
	// TerminalVariables are set by a terminal for all that runs in it. A snapshot must keep them among its Places.
	TerminalVariables = slices.Concat(multiplexerVariables, hostVariables)
)

// hashesOf returns a hash of each of some variables that a process has, or nil if its environment is not known whole.
func hashesOf(p *proctable.Process, variables []string) []uint32 {
	if !p.HasPWD && p.Places == "" {
		return nil
	}
	hashes := []uint32{}
	for _, name := range variables {
		if value := p.Places.Get(name); value != "" {
			hashes = append(hashes, crc32.ChecksumIEEE([]byte(name+"="+value)))
		}
	}
	return hashes
}

func (a *Agent) terminals(variables []string) []uint32 { return hashesOf(a.Core.Process, variables) }

// cameThroughOtherTerminal is for the user's job from a terminal that the agent
// started, which may have closed since. A missing value proves nothing.
func (r *shieldRules) cameThroughOtherTerminal(n *Node) bool {
	a := n.owner()
	if n.Places == "" || a.Shared || a.IsContained() { // a daemon's tools have the terminal of whichever console asked
		return false
	}
	if a.Core != nil && n.Places == a.Core.Places {
		return false
	}
	multiplexers, hosts := r.memory.Origins[a.ID].Terminals, r.memory.Origins[a.ID].Hosts
	if a.Core != nil {
		multiplexers, hosts = a.terminals(multiplexerVariables), a.terminals(hostVariables)
	}
	return n.hasValueBeyond(multiplexers, multiplexerVariables) || n.hasValueBeyond(hosts, hostVariables)
}

// hasValueBeyond is false if the known hashes are nil, and so unknown.
func (n *Node) hasValueBeyond(known []uint32, variables []string) bool {
	isNew := func(hash uint32) bool { return !slices.Contains(known, hash) }
	return known != nil && slices.ContainsFunc(hashesOf(n.Process, variables), isNew)
}

// mayBeInRunningTerminal is for a process that bears an agent's mark only because a terminal took a client's environment.
func (r *shieldRules) mayBeInRunningTerminal(n *Node, a *Agent) bool {
	if n.Parent != nil && n.Parent.isTerminalHost() {
		return true
	}
	return r.mayBeInWithheldTerminal(n, a)
}
