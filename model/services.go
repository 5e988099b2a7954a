package model

import (
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
)

// startUp is how long a server is given to start its helpers.
const startUp = 5 * time.Second

// markServices marks the stdio servers of an agent's core, through their
// launchers. What a server starts later is work, and so is anything in doubt.
func (a *Agent) markServices(core *Node, readings *Readings) {
	for _, n := range core.Children {
		switch {
		case a.isOwnWorker(n):
			n.Mark = MarkService
			a.markServices(n, readings)
		case a.isPlumbing(n):
			markPlumbing(n)
		case a.servesOnStdio(n, core) && !readings.hasDeadStdin(n): // a user's hook looks the same, until its input ends
			markServer(n)
		}
	}
}

// IsOwnHelper reports whether a service is a part of the agent itself, and no server that the user has configured.
func (a *Agent) IsOwnHelper(service *Node) bool {
	return a.isOwnWorker(service) || a.isPlumbing(service)
}

// isPlumbing is for a helper that an agent needs for its tools, and does not speak to on stdio.
func (a *Agent) isPlumbing(n *Node) bool {
	return !n.isAgent && !n.Zombie() && cmdline.HasArg(n.Argv, agents.Find(a.spec.Name).PlumbingArgs) && !n.IsShell()
}

// markPlumbing takes in the forks in which it serves each connection.
func markPlumbing(n *Node) {
	n.Mark = MarkService
	for _, child := range n.Children {
		if child.Forked && !child.Zombie() {
			child.Mark = MarkService
		}
	}
}

// isOwnWorker is for a daemon's own binary, which holds a terminal for a session or waits to become one.
func (a *Agent) isOwnWorker(n *Node) bool {
	if !a.Shared || n.isAgent || n.Zombie() {
		return false
	}
	return n.Exe != "" && n.Exe == a.Core.Exe && cmdline.HasArg(n.Argv, agents.Find(a.spec.Name).WorkerArgs)
}

// servesOnStdio tells a server from a tool, where the kind of agent allows that.
func (a *Agent) servesOnStdio(n, core *Node) bool {
	if !n.isOnPipeFrom(core) {
		return false
	}
	return a.spec.PipedServices || (a.spec.ToolSessions && n.SID == core.SID)
}

// isOnPipeFrom is false at the end of a pipeline, whose group is led by its first command.
func (n *Node) isOnPipeFrom(parent *Node) bool {
	return n.OnPipe() && n.Stdin != parent.Stdin && (n.PGID == parent.PGID || n.PGID == n.PID)
}

func markServer(n *Node) {
	for ; n != nil && !n.isAgent && !n.Zombie(); n = n.onlyChild() {
		n.Mark = MarkService
		if !cmdline.IsRunner(n.Argv) && n.Shell() == "" {
			markHelpers(n)
			return
		}
	}
}

// markHelpers marks what a server started on pipes as it came up, as a language server starts its compiler.
func markHelpers(server *Node) {
	for _, n := range server.Children {
		if n.Started-server.Started <= startUp && n.SID == server.SID && n.isOnPipeFrom(server) {
			markServer(n)
		}
	}
}

// markUnreachableServers marks the stdio servers that nobody can speak to any more.
func (f *Forest) markUnreachableServers() {
	j := f.judge
	for _, a := range slices.Concat(f.Agents, f.Leftovers, f.Strays) {
		for _, n := range a.Detached {
			n.ServesNobody = n.OnPipe() && n.isStdioServer(j.memory) && j.readings.hasDeadStdin(n)
		}
	}
}

var languageServerWord = text.Pattern(`(?i)language-?server|langserver|(^|[^a-z])lsp([^a-z]|$)|^--stdio$|` +
	`(^|/)(gopls|rust-analyzer|clangd|pylsp|tsserver(\.js)?)$`)

// isStdioServer reports whether a process was seen as a service, or looks like an MCP or language server.
func (n *Node) isStdioServer(memory *Memory) bool {
	if n.Delicate() != nil {
		return false // psql at the end of a pipe has read its script, and is still at work on it
	}
	if memory.Members[n.ID].Service {
		return true
	}
	for ; n != nil; n = n.onlyChild() {
		argv := cmdline.Words(n.Argv)
		if n.looksLikeServer() || slices.ContainsFunc(argv[:min(len(argv), 4)], languageServerWord().MatchString) {
			return true
		}
	}
	return false
}

// AwaitsOrders reports whether a job takes them from its agent on stdin, although it is not known to be a service.
func (f *Forest) AwaitsOrders(job *Node) bool {
	if job.Detached {
		return false
	}
	worker := job.Worker()
	isIdleShell := cmdline.IsInteractiveShell(worker.Argv) && len(worker.Children) == 0
	return isIdleShell || (job.OnPipe() && job.isStdioServer(f.judge.memory))
}
