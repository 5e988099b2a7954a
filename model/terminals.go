package model

import (
	"hash/crc32"
	"slices"

	"github.com/agtree/agtree/proctable"
)

// TerminalVariables are set by a multiplexer for all that runs in it. A snapshot must keep them among its Places.
var TerminalVariables = []string{"TMUX", "STY", "ZELLIJ_SESSION_NAME", "ABDUCO_SESSION", "WEZTERM_UNIX_SOCKET", "KITTY_PID", "HERDR_SOCKET_PATH", "NVIM"}

// terminalsOf returns a hash of each terminal variable that a process has, or nil if its environment is not known whole.
func terminalsOf(p *proctable.Process) []uint32 {
	hashes := []uint32{}
	for _, name := range TerminalVariables {
		if value := p.Places.Get(name); value != "" {
			hashes = append(hashes, crc32.ChecksumIEEE([]byte(name+"="+value)))
		}
	}
	if len(hashes) == 0 && !p.HasPWD && p.Places == "" {
		return nil
	}
	return hashes
}

// cameThroughOtherTerminal is for the user's job from a tmux that the agent
// started, which may have closed since. A missing value proves nothing.
func (j *judge) cameThroughOtherTerminal(n *Node) bool {
	a := n.owner()
	if n.Places == "" || a.Shared || a.IsContained() { // a daemon's tools have the terminal of whichever console asked
		return false
	}
	known := j.memory.Origins[a.ID].Terminals
	if a.Core != nil {
		known = terminalsOf(a.Core.Process)
	}
	return known != nil && slices.ContainsFunc(terminalsOf(n.Process), func(hash uint32) bool { return !slices.Contains(known, hash) })
}
