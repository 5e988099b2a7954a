package model

import (
	"strings"

	"github.com/agtree/agtree/internal/agents"
)

// markServices marks the stdio servers of an agent's core, through their
// launchers. What a server starts is work, and so is anything in doubt.
func (a *Agent) markServices(core *Node) {
	for _, n := range core.Children {
		switch {
		case a.isOwnWorker(n):
			n.Mark = MarkService
			a.markServices(n)
		case a.servesOnStdio(n, core):
			markServer(n)
		}
	}
}

// isOwnWorker is for a daemon's own binary, which holds a terminal for a session or waits to become one.
func (a *Agent) isOwnWorker(n *Node) bool {
	return a.Shared && !n.link && !n.Zombie() && n.Exe != "" && n.Exe == a.Core.Exe && hasArg(n.Argv, agents.Find(a.spec.Name).WorkerArgs)
}

// servesOnStdio tells a server from a tool, where the kind of agent allows that.
func (a *Agent) servesOnStdio(n, core *Node) bool {
	return n.isPiped() && n.Stdin != core.Stdin && (a.spec.PipedServices || a.spec.ToolSessions && n.SID == core.SID)
}

func (n *Node) isPiped() bool {
	return strings.HasPrefix(n.Stdin, "pipe:") || strings.HasPrefix(n.Stdin, "socket:")
}

func markServer(n *Node) {
	for ; n != nil && !n.link && !n.Zombie(); n = n.onlyChild() {
		if n.Mark = MarkService; !isRunner(n.Argv) && n.Shell() == "" {
			return
		}
	}
}
