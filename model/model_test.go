package model

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

type (
	process = proctable.Process
	scene   = []process
)

var (
	proc    = table.Process
	env     = table.Env
	session = table.Session
	builtin = catalog.New(nil, nil)
)

// given is Facts, with what a test answers to the questions of a build.
type given struct {
	Facts
	Status       func(*catalog.Kind, *process) Status
	Surroundings func(*process) proctable.Surroundings
	HungUp       func(pid, fd int) bool
	TalksTo      func(pid, other int) bool
	Consoles     map[string]proctable.ID
}

func (g given) answer(q Question) any {
	switch q := q.(type) {
	case StatusOf:
		if g.Status != nil {
			return g.Status(q.Kind, g.Snapshot.Find(q.Process.PID))
		}
	case SurroundingsOf:
		if g.Surroundings != nil {
			return g.Surroundings(g.Snapshot.Find(q.Process.PID))
		}
	case HasHungUp:
		return g.HungUp != nil && g.HungUp(q.Process.PID, q.FD)
	case TalksTo:
		return g.TalksTo != nil && g.TalksTo(q.Process.PID, q.Other.PID)
	case ConsolesOf:
		return g.Consoles
	}
	return nil
}

func build(g given, processes ...process) *Forest {
	if g.Snapshot == nil {
		g.Snapshot = table.Snapshot(processes...)
	}
	g.Catalog, g.Readings = builtin, &Readings{}
	f := Build(g.Facts)
	for g.Readings.Answer(g.answer) {
		f = Build(g.Facts)
	}
	return f
}

func since(d time.Duration) given { return given{Facts: Facts{Since: &d}} }

func exe(path string) table.Option { return func(p *process) { p.Exe = path } }

func argv(words ...string) table.Option { return func(p *process) { p.Argv = words } }

func namespace(n uint64) table.Option { return func(p *process) { p.Namespace = n } }

func stdin(link string) table.Option { return func(p *process) { p.Stdin = link } }

func environUnread(p *process) { p.EnvironUnread = true }

func onTerminal(p *process) { p.Terminal = true }

// standing says whose a process is, and why.
func standing(n *Node) string {
	a := n.Agent
	switch {
	case a == nil:
		return "stranger"
	case n.Spared != nil:
		return "spared"
	case a.Gone:
		return "leftover " + n.Evidence.String()
	case a.Core == nil:
		return "apart"
	}
	return strings.TrimSpace(fmt.Sprint(a.ID.PID, " ", n.Evidence))
}

func TestVerdict(t *testing.T) {
	agent := proc(10, 1, "claude")
	restricted := table.Snapshot(agent)
	restricted.Restricted = "hidepid"
	churning := table.Snapshot(agent)
	churning.Churn = true
	asking := table.Snapshot(agent, proc(20, 10, "sh"), proc(21, 20, "agtree"))
	asking.Self = 21
	root := given{Facts: Facts{Roots: []proctable.ID{{PID: 10, Start: 10}}}}
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  Verdict
	}{
		"a start equal to the truncated turn start": {since(209 * time.Millisecond), scene{agent, proc(20, 10, "x")}, Live},
		"a start one tick earlier":                  {since(210 * time.Millisecond), scene{agent, proc(20, 10, "x")}, Settled},
		"the agent and its launcher never count":    {since(0), scene{proc(9, 1, "npx claude"), proc(10, 9, "claude")}, Settled},
		"a zombie never counts":                     {since(0), scene{agent, proc(20, 10, "x", table.Zombie)}, Settled},
		"a zombie's thread does":                    {since(0), scene{agent, proc(20, 10, "x", table.Zombie, func(p *process) { p.Threads = 2 })}, Live},
		"a service never counts":                    {since(0), scene{agent, proc(20, 10, "npx x", stdin("pipe:[1]")), proc(21, 20, "x")}, Settled},
		"what a service starts does":                {since(0), scene{agent, proc(20, 10, "x", stdin("pipe:[1]")), proc(21, 20, "y")}, Live},
		"a piped tool is no service":                {since(0), scene{agent, proc(20, 10, "x", stdin("pipe:[1]"), session(20))}, Live},
		"a suspect counts":                          {since(0), scene{agent, proc(20, 1, "x", env("CLAUDECODE=1"))}, Live},
		"a nested agent counts":                     {since(0), scene{agent, proc(20, 10, "codex")}, Live},
		"the asker and its ancestors never count":   {given{Facts: Facts{Snapshot: asking}}, nil, Settled},
		"a zombie root":                             {root, scene{proc(10, 1, "x", table.Zombie)}, Unknown},
		"a restricted snapshot":                     {given{Facts: Facts{Snapshot: restricted}}, nil, Unknown},
		"a stranger that cannot be read":            {given{}, scene{agent, proc(20, 1, "x", func(p *process) { p.Stuck = true })}, Unknown},
		"an orphan whose environment is unreadable": {given{}, scene{agent, proc(20, 1, "x", environUnread)}, Unknown},
		"such an orphan from before the turn":       {since(time.Second), scene{agent, proc(20, 1, "x", environUnread)}, Settled},
		"such an orphan of another user":            {given{}, scene{agent, proc(20, 1, "x", environUnread, func(p *process) { p.UID = 7 })}, Settled},
		"an agent that cannot be read":              {given{}, scene{proc(10, 1, "claude", func(p *process) { p.Details = &proctable.Details{UID: -1, Stuck: true} })}, Unknown},
		"a scan that did not converge":              {given{Facts: Facts{Snapshot: churning}}, nil, Unknown},
		"a cycle of parents ends":                   {root, scene{proc(10, 11, "x"), proc(11, 10, "y", table.Start(10))}, Live},
		"a child is never older than its parent":    {since(0), scene{agent, proc(20, 10, "x", table.Start(5))}, Settled},
		"the operator's mark": {
			given{Facts: Facts{Marks: map[proctable.ID]time.Duration{agent.ID: time.Second}}}, scene{agent, proc(20, 10, "x")}, Settled,
		},
	} {
		if a := build(c.facts, c.scene...).Node(10).AsAgent(); a.Verdict != c.want || a.Reason == "" {
			t.Errorf("%s: %s (%s), want %s", name, a.Verdict, a.Reason, c.want)
		}
	}
}

func TestEachThreadHasItsOwnTurn(t *testing.T) {
	threads := map[string]Activity{"a": {Turn: Turn{time.Minute, SourceStatus}}, "b": {Turn: Turn{200 * time.Millisecond, SourceStatus}}}
	facts := given{Status: func(*catalog.Kind, *process) Status { return Status{Threads: threads} }}
	a := build(facts, proc(10, 1, "codex app-server --managed-daemon"),
		proc(30, 10, "x", env("CODEX_THREAD_ID=a")), proc(31, 10, "x", env("CODEX_THREAD_ID=b"))).Agents[0]
	if got := fmt.Sprint(a.Verdict, " ", a.Threads[0].Verdict, " ", a.Threads[1].Verdict); got != "live settled live" {
		t.Error(got)
	}
}

func TestRecognition(t *testing.T) {
	for want, processes := range map[string]scene{
		"claude": {
			proc(10, 1, "claude --resume"), proc(10, 1, "node /usr/lib/node_modules/@anthropic-ai/claude-code/cli.js"),
			proc(10, 1, "2.1.233", exe("/home/u/.local/share/claude/versions/2.1.233")),
			proc(10, 1, "cc", exe("/opt/claude-code/bin/claude.exe")), proc(10, 1, "node -r hook.js /usr/bin/claude"),
			proc(10, 1, "claude", func(p *process) { p.Details = &proctable.Details{Stuck: true} }),
		},
		"kilo":         {proc(10, 1, ".kilo --prompt x")},
		"pi":           {proc(10, 1, "pi")},
		"cline":        {proc(10, 1, "/n/.cline -i")},
		"continue":     {proc(10, 1, "node /usr/bin/cn")},
		"droid":        {proc(10, 1, "droid")},
		"auggie":       {proc(10, 1, "node /n/augment.mjs")},
		"kimi":         {proc(10, 1, "kimi-code")},
		"kiro":         {proc(10, 1, "kiro-cli chat")},
		"vibe":         {proc(10, 1, "python3 /u/bin/vibe")},
		"openhands":    {proc(10, 1, "python3 /u/bin/openhands-acp")},
		"copilot":      {proc(10, 1, "copilot --agent task")},
		"aider":        {proc(10, 1, "python3.12 /home/u/.local/bin/aider"), proc(10, 1, "python -u -m aider")},
		"amp":          {proc(10, 1, "node --no-warnings /n/@sourcegraph/amp/dist/main.js"), proc(10, 1, "node /usr/local/bin/amp")},
		"cursor-agent": {proc(10, 1, "agent --use-system-ca index.js", exe("/u/cursor-agent/versions/2026.1/node"))},
		"crush":        {proc(10, 1, "/usr/bin/crush")},
		"goose":        {proc(10, 1, "goose session"), proc(10, 1, "goose session -n fix")},
		"codex":        {proc(10, 1, "", argv("/My Tools/codex")), proc(10, 1, "codex-x86_64-unknown-linux-musl")},
		"codex-acp":    {proc(10, 1, "/z/codex-acp")},
		"claude-acp":   {proc(10, 1, "node /n/.bin/claude-code-acp")},
		"": {
			proc(10, 1, "vim claude"), proc(10, 1, "grep claude"), proc(10, 1, "node server.js claude"), proc(10, 1, "sh -c claude"),
			proc(10, 1, "node -e claude"), proc(10, 1, "node /home/u/claude/index.js"), proc(10, 1, "tail -f /home/u/codex"),
			proc(10, 1, "goose -dir db postgres up"), proc(10, 1, "copilot svc deploy"), proc(10, 1, "/usr/bin/amp notes.txt"),
			proc(10, 1, "", argv("npm exec claude")), proc(10, 1, "claude", func(p *process) { p.Forked = true }),
			proc(10, 1, "kilo notes.txt"), proc(10, 1, "pi 1000"), proc(10, 1, "rg x", exe("/opt/claude-code/bin/claude.exe"), env("CLAUDECODE=1")),
			proc(10, 1, "sleep 5", func(p *process) { p.Name = "claude" }),
		},
	} {
		for _, p := range processes {
			got := ""
			if a := build(given{}, p).Node(10).AsAgent(); a != nil {
				got = a.Kind
			}
			if got != want {
				t.Errorf("%q (%s) is %q, want %q", p.Argv, p.Exe, got, want)
			}
		}
	}
}

func TestChains(t *testing.T) {
	const binary = "/n/claude.exe"
	for want, processes := range map[string]scene{
		"claude 12 [10 11]":                {proc(10, 1, "", argv("npm exec @anthropic-ai/claude-code")), proc(11, 10, "sh -c claude"), proc(12, 11, "claude")},
		"codex 11 [10]":                    {proc(10, 1, "node /bin/codex"), proc(11, 10, "/v/codex")},
		"claude 11 []":                     {proc(10, 1, "sh -c claude;date"), proc(11, 10, "claude")},
		"claude 12 []":                     {proc(10, 1, "npx tool"), proc(11, 10, "other"), proc(12, 10, "claude")},
		"claude 10 []":                     {proc(10, 1, "claude", exe(binary)), proc(11, 10, "rg pattern", exe(binary))},
		"codex 10 []":                      {proc(10, 1, "codex", namespace(1)), proc(11, 10, "bwrap"), proc(12, 11, "codex", namespace(2))},
		"claude 10 [], claude 11 [] in 10": {proc(10, 1, "claude"), proc(11, 10, "claude -p", env("CLAUDE_PID=10"))},
		"claude 10 [], codex 20 [] in 10":  {proc(10, 1, "claude"), proc(20, 1, "codex", env("CLAUDE_PID=10"))},
		"claude 10 [], codex 21 []":        {proc(10, 1, "claude"), proc(20, 1, "tmux", env("CLAUDE_PID=10")), proc(21, 20, "codex")},
		"claude 12 [10 11], codex 13 [] in 12": {
			proc(10, 1, "agtree run"), proc(11, 10, KeeperProgram+" 10@10"), proc(12, 11, "claude"), proc(13, 11, "codex"),
		},
	} {
		var got []string
		for _, a := range build(given{}, processes...).Agents {
			launchers := []int{}
			for _, n := range a.Launchers {
				launchers = append(launchers, n.PID)
			}
			if got = append(got, fmt.Sprint(a.Kind, " ", a.ID.PID, " ", launchers)); a.Parent != nil {
				got[len(got)-1] += fmt.Sprint(" in ", a.Parent.ID.PID)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// Each case is about pid 50.
func TestEvidence(t *testing.T) {
	agent, tool, marked := proc(10, 2, "claude"), proc(20, 10, "sh", session(20)), env("CLAUDE_PID=10")
	for name, c := range map[string]struct {
		scene scene
		want  string
	}{
		"a marker":                      {scene{agent, proc(50, 1, "x", marked)}, "10 marker"},
		"a marker, but older":           {scene{agent, proc(50, 1, "x", marked, table.Start(9))}, "leftover marker"},
		"a marker, but another user's":  {scene{agent, proc(50, 1, "x", marked, func(p *process) { p.UID = 7 })}, "stranger"},
		"a marker in another namespace": {scene{agent, proc(50, 1, "x", marked, namespace(9))}, "stranger"},
		"a marker that came in with pid 1": {
			scene{proc(1, 0, "init", env("CLAUDE_PID=10", "CLAUDECODE=1")), agent, proc(50, 1, "x", env("CLAUDE_PID=10"))}, "stranger",
		},
		"a marker, under a parent that is not seen": {scene{agent, proc(50, 49, "x", marked)}, "10 suspect"},
		"an orphan in a spared daemon's session":    {scene{agent, proc(40, 1, "sccache", marked, session(40)), proc(50, 1, "x", marked, session(40))}, "10 suspect"},
		"a marker for a living stranger":            {scene{proc(10, 1, "x"), proc(50, 1, "x", env("CLAUDE_PID=10", "CLAUDECODE=1"))}, "stranger"},
		"a marker for a zombie":                     {scene{proc(10, 1, "claude", table.Zombie), proc(50, 1, "x", marked)}, "leftover marker"},
		"the inner of two markers": {
			scene{agent, proc(30, 10, "opencode"), proc(50, 1, "x", env("CLAUDE_PID=10", "OPENCODE_PID=30"))}, "30 marker",
		},
		"a session that a child shows": {
			scene{agent, proc(20, 10, "x", env("CLAUDE_CODE_SESSION_ID=s")), proc(50, 1, "x", env("CLAUDE_CODE_SESSION_ID=s"))}, "10 marker",
		},
		"a session that could be its":  {scene{agent, proc(50, 1, "x", env("CLAUDE_CODE_SESSION_ID=s"))}, "10 suspect"},
		"a kind, with one older agent": {scene{agent, proc(50, 1, "x", env("CLAUDECODE=1"))}, "10 suspect"},
		"a kind, with two":             {scene{agent, proc(11, 2, "claude"), proc(50, 1, "x", env("CLAUDECODE=1"))}, "apart"},
		"a kind, with none":            {scene{proc(60, 2, "claude"), proc(50, 1, "x", env("CLAUDECODE=1"))}, "leftover suspect"},
		"a kind, but no orphan":        {scene{agent, proc(40, 1, "bash"), proc(50, 40, "x", env("CLAUDECODE=1"))}, "stranger"},
		"a kind with another value":    {scene{proc(50, 1, "x", env("AGENT=1"))}, "stranger"},
		"a tool's session":             {scene{agent, tool, proc(50, 1, "x", session(20))}, "10 group"},
		"a session with no leader":     {scene{agent, proc(21, 1, "x", marked, session(20)), proc(50, 1, "x", session(20))}, "10 group"},
		"the agent's own session":      {scene{agent, proc(20, 10, "x"), proc(50, 1, "x")}, "stranger"},
		"a stranger's session": {
			scene{agent, proc(30, 1, "bash", session(30)), proc(31, 30, "x", marked, session(30)), proc(50, 30, "x", session(30))}, "stranger",
		},
		"a session older than the agent": {
			scene{agent, proc(6, 1, "x", session(5)), proc(21, 1, "x", marked, session(5)), proc(50, 1, "x", session(5))}, "stranger",
		},
		"the closed terminal of a gone agent": {scene{proc(21, 1, "x", marked, session(5)), proc(50, 1, "nohup", session(5))}, "stranger"},
		"a detached interactive shell": {
			scene{agent, proc(50, 1, "script", marked), proc(51, 50, "bash -i", session(51), onTerminal)}, "10 suspect",
		},
		"a client of the user's own terminal": {scene{agent, proc(5, 1, "kitty"), proc(50, 5, "top", marked)}, "10 suspect"},
		"an orphan older than a tmux":         {scene{agent, proc(50, 1, "x", marked), proc(60, 1, "tmux", marked)}, "10 marker"},
		"an orphan younger than a tmux":       {scene{agent, proc(40, 1, "tmux", marked), proc(50, 1, "x", marked)}, "10 suspect"},
		"spared beats suspect":                {scene{agent, proc(50, 1, "gpg-agent", env("CLAUDECODE=1"))}, "spared"},
		"a tmux above the agent":              {scene{proc(2, 1, "tmux"), agent, proc(50, 10, "x")}, "10 child"},
		"a windowed browser's helper":         {scene{agent, proc(40, 10, "chrome"), proc(50, 40, "chrome --type=gpu")}, "spared"},
		"a headless browser's helper":         {scene{agent, proc(40, 10, "chrome --headless=new"), proc(50, 40, "chrome --type=gpu")}, "10 child"},
		"a database in the foreground":        {scene{agent, proc(50, 10, "postgres")}, "10 child"},
		"a database that has detached":        {scene{agent, proc(50, 1, "postgres", marked)}, "spared"},
		"an ssh master":                       {scene{agent, proc(50, 1, "", argv("ssh: /run/socket [mux]"), marked)}, "spared"},
		"a plain ssh":                         {scene{agent, proc(50, 10, "ssh -N host")}, "10 child"},
	} {
		n := build(given{}, c.scene...).Node(50)
		if got := standing(n); got != c.want || n.Why() == "" {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

// Each case is about pid 50, in the second of two snapshots.
func TestMemory(t *testing.T) {
	agent, tmux, child := proc(10, 2, "claude"), proc(40, 1, "tmux", env("CLAUDE_PID=10")), proc(50, 10, "x")
	orphan := proc(50, 1, "x")
	for name, c := range map[string]struct {
		before, after scene
		want          string
	}{
		"an orphan":                  {scene{agent, child}, scene{agent, orphan}, "10 seen"},
		"its pid's next holder":      {scene{agent, child}, scene{agent, proc(50, 1, "x", table.Start(99))}, "stranger"},
		"its agent's pid's next":     {scene{agent, child}, scene{proc(10, 2, "claude", table.Start(99)), orphan}, "leftover seen"},
		"its agent is now no agent":  {scene{agent, child}, scene{proc(10, 2, "bash"), orphan}, "stranger"},
		"seen outside the tmux":      {scene{agent, tmux, child}, scene{agent, tmux, orphan}, "10 seen"},
		"seen inside the tmux":       {scene{agent, tmux, proc(50, 40, "x")}, scene{agent, orphan}, "10 suspect"},
		"in a session known as made": {scene{agent, proc(21, 10, "x", session(20))}, scene{proc(21, 1, "x", session(20)), proc(50, 1, "x", session(20))}, "leftover group"},
		"in the gone agent's own":    {scene{agent, proc(21, 10, "x")}, scene{proc(21, 1, "x"), orphan}, "stranger"},
	} {
		memory := &Memory{}
		memory.Learn(build(given{}, c.before...))
		if got := standing(build(given{Facts: Facts{Memory: memory}}, c.after...).Node(50)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestCommand(t *testing.T) {
	for want, words := range map[string][]string{
		"echo 'it' \"s\"":       {"bash", "-l", "-c", `source x && eval 'echo '"'"'it'"'"' "s"' < /dev/null && pwd`},
		"node vitest --watch":   {"/usr/bin/node", "--expose-gc", "/p/node_modules/.bin/vitest", "--watch"},
		"node server-github":    {"node", "/n/@modelcontextprotocol/server-github/dist/index.js"},
		"python -m http.server": {"/usr/bin/python", "-m", "http.server"},
	} {
		if got := build(given{}, proc(10, 1, "", argv(words...))).Node(10).Command(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// FuzzForest makes a table from bytes: whatever its shape, each member is under exactly one agent.
func FuzzForest(f *testing.F) {
	f.Add([]byte{0, 0, 0, 0, 0, 1, 9, 1, 1, 0, 0, 3, 1, 2, 5, 3, 5, 0, 0, 1, 4, 6, 0, 0, 1}, "node\x00-r\x00x\x00/bin/claude")
	f.Add([]byte{0, 9, 0, 0, 0, 1, 7, 0, 0, 0, 2, 0, 0, 0, 0, 2, 8, 3, 3, 3}, "sh\x00-c\x00a && eval 'b'\\")
	f.Fuzz(func(t *testing.T, shape []byte, words string) {
		commands := []string{"claude", "node /bin/gemini", "codex --managed-daemon", "tmux", "npx x", "sh -c x", "bash", KeeperProgram + " 2@0", "x", ""}
		var processes scene
		for pid := 2; len(shape) >= 5 && pid < 24; pid, shape = pid+1, shape[5:] {
			markers := []string{"", "CLAUDECODE=1", "GEMINI_CLI=1", "CODEX_THREAD_ID=t", "AGTREE_RUN=2@0", fmt.Sprint("CLAUDE_PID=", shape[2]/8)}
			p := proc(pid, int(shape[0]%24)+1, commands[int(shape[1])%len(commands)], onTerminal,
				env(markers[int(shape[2])%len(markers)]), session(int(shape[3]%24)), table.Start(uint64(shape[4]%4)+1))
			if p.Argv[0] == "" {
				p.Argv = strings.Split(words, "\x00")
			}
			if shape[4] > 240 {
				table.Zombie(&p)
			}
			processes = append(processes, p)
		}
		memory := &Memory{}
		for _, part := range []scene{processes, processes[len(processes)/3:]} {
			forest, met := build(given{Facts: Facts{Memory: memory}}, part...), map[*Node]int{}
			memory.Learn(forest)
			for _, a := range forest.Standing() {
				for n := range a.Members() {
					met[n]++
				}
			}
			for n := range forest.All() {
				if _, _, _ = n.Command(), n.Program(), n.Why(); met[n] != map[bool]int{true: 1}[n.Agent != nil] {
					t.Fatalf("pid %d, %s, is under %d agents", n.PID, standing(n), met[n])
				}
			}
		}
	})
}

func TestAForestIsSafeToShare(t *testing.T) {
	memory := &Memory{}
	f := build(given{Facts: Facts{Memory: memory}}, proc(10, 1, "claude"), proc(20, 1, "x", env("CLAUDE_PID=7")))
	var placers sync.WaitGroup
	for lane := range 4 {
		placers.Go(func() {
			for pid := 100; pid < 300; pid++ {
				p := proc(pid, 1, "x", env("CLAUDE_PID=7", fmt.Sprint("CLAUDE_CODE_SESSION_ID=", lane, pid)))
				if n, _ := f.Newcomers().Place(&p, &Readings{}); n.Agent != f.Leftovers[0] {
					t.Errorf("pid %d is %s", pid, standing(n))
				}
			}
		})
	}
	for range 200 {
		memory.Learn(f)
	}
	if placers.Wait(); len(f.Leftovers[0].Aliases()) != 1 || len(f.Leftovers[0].Detached) != 1 {
		t.Errorf("the forest changed: %+v", f.Leftovers[0])
	}
}

// Each scene is of processes that come after the agent, parents first.
func TestNewcomersAreJudgedAsASnapshotIs(t *testing.T) {
	marked := env("CLAUDE_PID=10")
	before := scene{proc(10, 1, "claude"), proc(20, 10, "sh", marked, session(20)), proc(21, 1, "sccache", marked, session(21))}
	for _, later := range []scene{
		{proc(50, 20, "x"), proc(51, 50, "y")},
		{proc(50, 21, "x", marked), proc(51, 50, "y", marked), proc(52, 1, "z", marked, session(21))},
		{proc(50, 1, "x", session(20)), proc(51, 1, "y", env("CLAUDECODE=1")), proc(52, 51, "z")},
		{proc(50, 1, "tmux", marked), proc(51, 1, "x", marked), proc(52, 50, "codex"), proc(53, 52, "y")},
		{proc(50, 1, "codex", marked), proc(51, 50, "x"), proc(52, 1, "opencode"), proc(53, 1, "y", env("OPENCODE_PID=52"))},
		{proc(50, 49, "x", marked), proc(51, 20, "y", func(p *process) { p.Details = &proctable.Details{Stuck: true} }), proc(52, 51, "z")},
	} {
		whole, newcomers := build(given{}, slices.Concat(before, later)...), build(given{}, before...).Newcomers()
		for _, p := range later {
			n, _ := newcomers.Place(&p, &Readings{})
			if newcomers.Remember(n); standing(n) != standing(whole.Node(p.PID)) {
				t.Errorf("%v: on sight it is %s, in a snapshot %s", p.Argv, standing(n), standing(whole.Node(p.PID)))
			}
		}
	}
}

func TestUnlessPathsRulesOutAnAgent(t *testing.T) {
	mine := catalog.New([]*catalog.Kind{{Name: "bot", Match: catalog.Match{Programs: []string{"bot"}, UnlessPaths: []string{"/games/"}}}}, nil)
	f := Build(Facts{Catalog: mine, Snapshot: table.Snapshot(proc(10, 1, "/usr/bin/bot"), proc(20, 1, "bot", exe("/usr/games/bot")))})
	if got := standings(f, 10, 20); got != "10, stranger" {
		t.Errorf("got %s", got)
	}
}
