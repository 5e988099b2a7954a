package demo

import (
	"time"

	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

const minute, hour = time.Minute, time.Hour

// role is one stand-in process. Its age, size and load are made up, so that the demo costs the machine little.
type role struct {
	command  string
	children []role
	// age is its parent's unless it is set.
	age       time.Duration
	megabytes int64
	// grows is how many megabytes it gains in a second, and load is the share of a core that it has at its peak.
	grows int64
	load  float64
	// printed is an agent's terminal, or a job's output.
	printed string
	// trouble, if set, gives its job the facts that only a long watch or a machine in trouble would show.
	trouble func(*problems.Job)
	*agent

	// tool gives it a session of its own, and service a pipe for stdin. Nobody reads the output of one that is unheard.
	tool, service, unheard bool
	// forks makes it start its children and exit, which leaves them detached.
	forks bool
	// dials connects it to its parent's port.
	listens, dials   bool
	zombie, stubborn bool
}

// agent is what a stand-in agent says of itself.
type agent struct {
	project, branch, says, about string
	// prompted and said are how long before the demo its turn began, and it began to say that.
	prompted, said time.Duration
	isDone         bool
}

func times(n int, r role) (roles []role) {
	for range n {
		roles = append(roles, r)
	}
	return roles
}

var cast = []role{
	{
		command: "claude", age: 3 * hour, megabytes: 410, load: 0.08, printed: claudeAsking,
		agent: &agent{
			project: "src/shop-login", branch: "fix-login", prompted: 11 * minute, said: 6 * minute,
			says: agents.Waiting, about: "Bash: npm publish --access public --tag next",
		},
		children: []role{
			{command: "mcp-server-github", service: true, megabytes: 84},
			{command: "mcp-server-fetch", service: true, megabytes: 61},
			{command: "storybook dev", tool: true, listens: true, age: 2 * hour, megabytes: 640, trouble: isQuietFor(47 * minute)},
		},
	},
	{
		command: "claude", age: 2 * hour, megabytes: 520, load: 0.2, printed: claudeBusy,
		agent: &agent{project: "src/shop", branch: "main", prompted: 14 * minute, said: 14 * minute, says: agents.Busy},
		children: append(times(3, role{command: "docs-mcp", service: true, megabytes: 150, trouble: isQuietFor(hour)}),
			role{
				command: "node migrate.js", tool: true, age: 10 * minute, megabytes: 72,
				printed: migrateOutput, trouble: isQuietFor(9 * minute),
			},
			role{command: "npm test", tool: true, age: 2 * minute, megabytes: 45, children: []role{{
				command: "node vitest --run", megabytes: 380, load: 0.7, printed: vitestOutput,
				children: append(
					times(6, role{command: "node worker.js", megabytes: 58, load: 0.25}),
					times(3, role{command: "esbuild", zombie: true})...,
				),
			}}},
			role{command: "python3 embed.py", tool: true, age: minute, megabytes: 1400, grows: 24, load: 0.9, trouble: runsAway},
		),
	},
	{
		command: "codex", age: 95 * minute, megabytes: 130, load: 0.01, printed: codexDone,
		agent: &agent{project: "src/web", branch: "checkout", prompted: 8 * minute, said: 3 * minute, says: agents.Idle, isDone: true},
		children: []role{
			{command: "npm run dev", tool: true, age: 80 * minute, megabytes: 48, children: []role{{
				command: "node vite", stubborn: true, listens: true, megabytes: 290, load: 0.04, printed: viteOutput,
				children: []role{{command: "esbuild --service", dials: true, megabytes: 22, load: 0.01}},
			}}},
			{command: "ssh-agent", tool: true, age: 70 * minute, megabytes: 2},
		},
	},
	{
		command: "gemini", age: 75 * minute, megabytes: 340, trouble: func(j *problems.Job) { j.IsOutdated = true },
		agent: &agent{project: "src/api", branch: "rate-limit", prompted: 25 * minute, said: 21 * minute, says: agents.Idle},
		children: []role{
			{command: "wait-for-ci.sh", tool: true, age: 65 * minute, megabytes: 4, load: 0.01, trouble: polls},
			{command: "cargo watch", tool: true, age: 50 * minute, megabytes: 210, load: 1, trouble: spins},
			{command: "uvicorn app:api", tool: true, listens: true, age: 40 * minute, megabytes: 120, load: 0.02, trouble: hoards},
		},
	},
	{
		command: "aider", age: 70 * minute, megabytes: 260, unheard: true,
		agent: &agent{project: "src/docs", branch: "main", prompted: 68 * minute},
	},
	{command: "claude", age: 5 * hour, forks: true, children: []role{
		{
			command: "next dev", tool: true, listens: true, megabytes: 870, trouble: isQuietFor(4 * hour),
			children: []role{{command: "next-router-worker", megabytes: 230}},
		},
		{command: "node preview.js", tool: true, listens: true, megabytes: 140, trouble: hasLostFolder},
	}},
	{command: "postgres", age: 9 * hour, megabytes: 96, listens: true, load: 0.01},
}

func isQuietFor(long time.Duration) func(*problems.Job) {
	return func(j *problems.Job) { j.Quiet, j.Seen = long+j.Seen, j.Age }
}

func polls(j *problems.Job) { j.Polling, j.PollEvery = j.Age, 2*time.Second }

func spins(j *problems.Job) { j.Spinning = 38 * minute }

func hoards(j *problems.Job) {
	j.Hoards = []problems.Hoard{{Of: problems.Output, Amount: 3 << 30, File: "/tmp/api.log"}}
}

func hasLostFolder(j *problems.Job) {
	isQuietFor(4 * hour)(j)
	j.RemovedFolder = "~/src/shop-cart"
}

func runsAway(j *problems.Job) {
	j.Role = problems.Runaway
	j.Shortage = &view.Shortage{Available: 900 << 20, Total: machineMemory, Grown: 720 << 20, GrownMillis: 30_000, PerSecond: 24 << 20}
}
