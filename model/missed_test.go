package model

import (
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

func id(pid int) proctable.ID { return proctable.ID{PID: pid, Start: uint64(pid)} }

func tagged(pid int) table.Option { return func(p *process) { p.Tag = id(pid) } }

// remembering returns the facts of a second look, after this one.
func remembering(facts given, processes ...process) given {
	snapshot := table.Snapshot(processes...)
	snapshot.Now = 15 * table.Tick
	first := facts
	first.Snapshot, facts.Memory = snapshot, &Memory{}
	facts.Memory.Learn(build(first))
	return facts
}

func TestTags(t *testing.T) {
	agent := proc(10, 1, "claude", tagged(10))
	job := func(options ...table.Option) process { return proc(30, 1, "job", append(options, session(30))...) }
	daemon := proc(12, 10, "codex app-server --managed-daemon", tagged(10), session(12))
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  string
	}{
		"a lost environment":               {given{}, scene{agent, job(tagged(10))}, "10 tag"},
		"after a crash":                    {remembering(given{}, agent), scene{job(tagged(10))}, "leftover tag"},
		"a gone agent that nobody tagged":  {remembering(given{}, proc(10, 1, "claude")), scene{job(tagged(10))}, "stranger"},
		"from outside this namespace":      {given{}, scene{proc(10, 1, "sshd"), job(tagged(10))}, "stranger"},
		"from another time namespace":      {given{}, scene{agent, job(func(p *process) { p.Tag = proctable.ID{PID: 10, Start: 9} })}, "stranger"},
		"in a nested PID namespace":        {given{}, scene{agent, job(tagged(10), fromShell, namespace(7))}, "10 tag"},
		"an environment of its own":        {given{}, scene{agent, job(tagged(10), fromShell)}, "10 suspect"},
		"but in a member's session":        {given{}, scene{agent, proc(20, 10, "sh", session(20)), proc(30, 1, "job", session(20), tagged(10), fromShell)}, "10 group"},
		"another user":                     {given{}, scene{agent, job(tagged(10), func(p *process) { p.UID = 7 })}, "10 suspect"},
		"a shared program":                 {given{}, scene{agent, proc(30, 1, "sccache", tagged(10))}, "spared"},
		"a shared program has the tag too": {given{}, scene{agent, proc(20, 1, "pueued", tagged(10), session(20)), job(tagged(10))}, "10 suspect"},
		"or had it, and has exited":        {remembering(given{}, agent, proc(12, 10, "pueued", tagged(10))), scene{agent, job(tagged(10))}, "10 suspect"},
		"through another terminal":         {given{}, scene{proc(10, 1, "aider", tagged(10), fromShell), job(tagged(10), inTmux("b"))}, "10 suspect"},
		"an inner agent's tag":             {given{}, scene{agent, proc(20, 10, "gemini", tagged(20)), job(tagged(20), env("CLAUDE_PID=10"))}, "20 tag"},
		"an inner agent's marker":          {given{}, scene{agent, proc(20, 10, "opencode", tagged(20)), job(tagged(10), env("OPENCODE_PID=20"))}, "20 marker"},
		"an unrelated agent's marker":      {given{}, scene{agent, proc(20, 1, "opencode"), job(tagged(10), env("OPENCODE_PID=20"))}, "20 suspect"},
		"two of a kind that marks no pid":  {given{}, scene{proc(10, 1, "gemini"), proc(20, 1, "gemini"), job(tagged(10), env("GEMINI_CLI=1"), fromShell)}, "10 tag"},
		"a daemon passes its console's on": {
			given{}, scene{proc(10, 1, "codex", tagged(10)), daemon, proc(20, 12, "tool", env("CODEX_THREAD_ID=a"), tagged(10)), job(tagged(10), env("CODEX_THREAD_ID=a"))}, "12 marker",
		},
	} {
		if got := standings(build(c.facts, c.scene...), 30); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhoIsTagged(t *testing.T) {
	f := build(given{Facts: Facts{Roots: []proctable.ID{id(50)}}}, proc(10, 1, "claude"), proc(11, 10, "tool"), proc(12, 10, "tmux"), proc(13, 1, "x", env("CLAUDECODE=1")),
		proc(30, 1, "codex app-server --managed-daemon"), proc(40, 1, "unheard-of"), proc(41, 40, "x", env("OPENCODE_PID=40")), proc(50, 1, "root"))
	for n := range f.All() {
		got := n.ShouldCarryTag()
		if got {
			_, got = n.Agent.Tag()
		}
		if got != (n.PID == 10 || n.PID == 11) {
			t.Errorf("%s: tagged is %t", n.Command(), got)
		}
	}
}

func TestMuteOrphans(t *testing.T) {
	in := func(orphan proctable.Surroundings) given {
		return given{
			Status: func(*catalog.Kind, *process) Status { return Status{Cwd: "/src"} },
			Surroundings: func(p *process) proctable.Surroundings {
				if p.PID == 30 {
					return orphan
				}
				return proctable.Surroundings{Streams: [3]string{"/dev/null", map[int]string{20: "/tmp/out"}[p.PID]}}
			},
		}
	}
	agent, orphan := proc(10, 1, "claude"), proc(30, 1, "nginx:", session(30))
	here, away := in(proctable.Surroundings{Cwd: "/src/web"}), in(proctable.Surroundings{Cwd: "/src2", Streams: [3]string{"/dev/null"}})
	laterTurn := away
	laterTurn.Since = new(time.Minute)
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  string
	}{
		"in the agent's folder":        {here, scene{agent, orphan}, "10 suspect live"},
		"on a tool's output file":      {in(proctable.Surroundings{Streams: [3]string{"", "/tmp/out"}}), scene{agent, proc(20, 10, "sh"), orphan}, "10 suspect live"},
		"elsewhere":                    {away, scene{agent, orphan}, "stranger unknown"},
		"from an earlier turn":         {laterTurn, scene{agent, orphan}, "stranger settled"},
		"two agents in its folder":     {here, scene{agent, proc(11, 1, "claude"), orphan}, "stranger unknown"},
		"in another cgroup":            {in(proctable.Surroundings{Cwd: "/src", Cgroup: "x"}), scene{agent, orphan}, "stranger settled"},
		"with a shell behind it":       {here, scene{agent, proc(30, 1, "job", fromShell)}, "stranger settled"},
		"a stranger's child":           {here, scene{agent, proc(5, 1, "cron"), proc(30, 5, "job", session(30))}, "stranger settled"},
		"but with an untagged member":  {remembering(here, proc(10, 1, "claude", tagged(10))), scene{agent, proc(12, 10, "helper"), orphan}, "10 suspect live"},
		"with a tag that it passed on": {here, scene{proc(5, 1, "gemini"), proc(10, 5, "claude", tagged(5)), proc(30, 1, "nginx:", tagged(5))}, "5 tag unknown"},
		"beside a contained agent":     {here, scene{proc(9, 1, KeeperProgram+" 8@8"), proc(10, 9, "claude"), orphan}, "stranger settled"},
		"born after the tag":           {remembering(here, proc(10, 1, "claude", tagged(10))), scene{agent, orphan}, "stranger settled"},
	} {
		f := build(c.facts, c.scene...)
		if got := standings(f, 30) + " " + string(f.Node(10).Agent.Verdict); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
	facts := here
	facts.Memory = &Memory{}
	facts.Memory.Learn(build(facts, agent, orphan))
	if got := standings(build(facts, orphan), 30); got != "leftover suspect" {
		t.Errorf("once its agent is gone, it is %s", got)
	}
}

func TestAbandoned(t *testing.T) {
	dead := func(stream int) given { return given{HungUp: func(_, fd int) bool { return fd == stream }} }
	gone, lost := env("CLAUDE_PID=5"), func(p *proctable.Process) { p.LostTerminal = true }
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  bool
	}{
		"headless":                      {dead(2), scene{proc(30, 1, "claude")}, false},
		"its terminal has hung up":      {dead(0), scene{proc(30, 1, "claude", stdin("/dev/pts/1"))}, true},
		"a Mac's has":                   {given{}, scene{proc(30, 1, "claude", lost)}, true},
		"but it never read that":        {given{}, scene{proc(30, 1, "claude", lost, stdin("/dev/null"))}, false},
		"its prompt came on a pipe":     {dead(0), scene{proc(30, 1, "claude", stdin("pipe:[1]"))}, false},
		"an adapter with no editor":     {dead(1), scene{proc(30, 1, "codex-acp", stdin("pipe:[1]"), onTerminal)}, true},
		"it has a terminal":             {dead(1), scene{proc(30, 1, "claude", onTerminal)}, false},
		"a shared daemon":               {dead(1), scene{proc(30, 1, "codex app-server --managed-daemon")}, false},
		"its parent agent is gone":      {given{}, scene{proc(30, 1, "gemini", gone)}, true},
		"below a gone agent's tmux":     {given{}, scene{proc(20, 1, "tmux", gone), proc(30, 20, "gemini", gone)}, false},
		"below a gone agent's leftover": {given{}, scene{proc(20, 1, "worker", gone), proc(30, 20, "gemini", gone)}, true},
	} {
		if why := build(c.facts, c.scene...).Node(30).AsAgent().Abandoned; (why != "") != c.want {
			t.Errorf("%s: got %q", name, why)
		}
	}
}

func TestAServicesHelpers(t *testing.T) {
	server := proc(20, 10, "lsp", stdin("pipe:[1]"))
	for name, c := range map[string]struct {
		child process
		want  Mark
	}{
		"started at once, on a pipe": {proc(30, 20, "helper", stdin("pipe:[2]")), MarkService},
		"started later":              {proc(30, 20, "helper", stdin("pipe:[2]"), table.Start(2000)), MarkLive},
		"on the server's own stdin":  {proc(30, 20, "job", stdin("pipe:[1]")), MarkLive},
		"at the end of a pipeline":   {proc(30, 10, "tool", stdin("pipe:[2]"), func(p *process) { p.PGID = 29 }), MarkLive},
	} {
		if got := build(given{}, proc(10, 1, "claude"), server, c.child).Node(30).Mark; got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
