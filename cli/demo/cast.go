package demo

import "github.com/agtree/agtree/model/agents"

// role is one stand-in process.
type role struct {
	command  string
	children []role
	// project, branch, says and about are an agent's.
	project, branch, says, about string
	megabytes                    int
	// load is the share of a core that it burns at its peak.
	load float64
	// late starts it in the current turn.
	late bool
	// tool gives it a session of its own, and service a pipe for stdin.
	tool, service bool
	// forks makes it start its children and exit, which leaves them detached.
	forks                     bool
	zombie, stubborn, listens bool
}

func times(n int, r role) (roles []role) {
	for range n {
		roles = append(roles, r)
	}
	return roles
}

var cast = []role{
	{command: "claude", project: "src/shop", branch: "main", says: agents.Busy, megabytes: 48, load: 0.04, children: []role{
		{command: "mcp-server-github", service: true, megabytes: 12},
		{command: "mcp-server-postgres", service: true, megabytes: 6},
		{command: "nohup", tool: true, forks: true, children: []role{{command: "node server.js", listens: true, megabytes: 16}}},
		{command: "npm test", tool: true, late: true, children: []role{
			{command: "node vitest --watch", megabytes: 64, load: 0.6, children: append(
				times(6, role{command: "node worker.js"}),
				times(3, role{command: "esbuild", zombie: true})...,
			)},
		}},
		{command: "node migrate.js", tool: true, late: true, megabytes: 20},
	}},
	{command: "codex", project: "src/web", branch: "checkout", says: agents.Idle, megabytes: 24, children: []role{
		{
			command: "npm run dev", tool: true,
			children: []role{{command: "node vite", stubborn: true, listens: true, megabytes: 32, load: 0.02}},
		},
		{command: "ssh-agent", tool: true},
	}},
	{command: "claude", project: "src/shop-login", branch: "fix-login", says: agents.Waiting, about: "Bash: npm publish", megabytes: 32, children: []role{
		{command: "mcp-server-github", service: true, megabytes: 8},
		{command: "mcp-server-fetch", service: true, megabytes: 8},
	}},
	{command: "claude", forks: true, children: []role{
		{
			command: "next dev", tool: true, listens: true, megabytes: 96, load: 0.02,
			children: []role{{command: "next-router-worker", megabytes: 24}},
		},
		{command: "mcp-server-playwright", megabytes: 16},
	}},
}
