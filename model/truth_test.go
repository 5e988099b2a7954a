package model

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// withPlaces gives a process a shell's environment, which has these variables.
func withPlaces(entries ...string) table.Option {
	return func(p *process) { p.HasPWD, p.Places = true, proctable.Vars(strings.Join(entries, "\x00")+"\x00") }
}

func inAgentsGroup(p *process) { p.PGID = 10 }

func ofUser(uid int) table.Option { return func(p *process) { p.UID = uid } }

// inFolder has every agent work in /src, and every other process in a folder.
func inFolder(folder string) given {
	return given{
		Status:       func(*catalog.Kind, *process) Status { return Status{Cwd: "/src"} },
		Surroundings: func(*process) proctable.Surroundings { return proctable.Surroundings{Cwd: folder} },
	}
}

func TestWhatMayBeAnAgentsIsAtLeastShown(t *testing.T) {
	home, marked := withPlaces("HOME=/home/u"), env("CLAUDE_PID=10")
	claude, aider := proc(10, 1, "claude", inAgentsGroup, home), proc(10, 1, "aider", home)
	orphan := func(options ...table.Option) process {
		return proc(30, 1, "server", append([]table.Option{session(29), home}, options...)...)
	}
	tmux := proc(5, 1, "tmux", session(5))
	pane := func(command string) process { return proc(30, 5, command, session(30), onTerminal, home) }
	here, away, laterTurn := inFolder("/src/web"), inFolder("/elsewhere"), inFolder("/src")
	laterTurn.Since = new(time.Minute)
	failedEngine := given{Facts: Facts{Engines: Engines{Notes: []string{"Docker could not be asked"}}}}
	for name, c := range map[string]struct {
		facts given
		scene scene
		want  string
	}{
		"an orphan in the agent's group":          {away, scene{claude, orphan(session(2), inAgentsGroup)}, "10 suspect live"},
		"the rest of the agent's pipeline":        {here, scene{proc(9, 1, "bash"), proc(10, 9, "claude", inAgentsGroup), proc(30, 9, "tee", inAgentsGroup, home)}, "stranger settled"},
		"in the folder of one that marks nothing": {here, scene{aider, orphan()}, "10 suspect live"},
		"outside that folder":                     {away, scene{aider, orphan()}, "stranger settled"},
		"in the folder of two such":               {here, scene{aider, proc(11, 1, "aider", home), orphan()}, "stranger unknown"},
		"in the folder of one that marks":         {here, scene{claude, orphan()}, "stranger settled"},
		"there, after env -i and a shell":         {here, scene{claude, orphan(withPlaces())}, "10 suspect live"},

		"marked, and another user's":            {away, scene{claude, orphan(marked, ofUser(7))}, "stranger unknown"},
		"another user's, marked by a stranger":  {away, scene{claude, orphan(env("CLAUDE_PID=5"), ofUser(7)), tmux}, "stranger settled"},
		"a container engine that fails":         {failedEngine, scene{claude, orphan()}, "stranger unknown"},
		"a pane's command in the agent's turn":  {here, scene{tmux, claude, pane("make test")}, "stranger unknown"},
		"a pane's command in another folder":    {away, scene{tmux, claude, pane("make test")}, "stranger settled"},
		"a pane's command from an earlier turn": {laterTurn, scene{tmux, claude, pane("make test")}, "stranger settled"},
		"a pane's shell":                        {here, scene{tmux, claude, pane("bash"), proc(31, 30, "make", session(30), onTerminal)}, "stranger settled"},
		"a pane's editor":                       {here, scene{tmux, claude, pane("sh -c vim"), proc(31, 30, "vim", session(30), onTerminal)}, "stranger settled"},
		"tmux run-shell":                        {here, scene{tmux, claude, proc(30, 5, "make test", home)}, "stranger unknown"},
		"a pane's agtree":                       {here, scene{tmux, claude, pane("agtree")}, "stranger settled"},

		"marked, below a stranger's session leader": {away, scene{claude, proc(29, 1, "sshd", session(29), home), orphan(marked)}, "10 suspect live"},
		"marked, below a member that leads":         {away, scene{claude, proc(29, 10, "sh", session(29)), orphan(marked)}, "10 marker live"},
		"marked, in a session older than the agent": {away, scene{claude, proc(8, 1, "bash", session(8)), orphan(marked, session(8))}, "10 marker live"},
		"marked, from another window":               {away, scene{claude, orphan(marked, withPlaces("HOME=/home/u", "WINDOWID=7"))}, "10 suspect live"},
		"marked, from a job manager":                {away, scene{claude, orphan(marked, withPlaces("HOME=/home/u", "pm_id=0"))}, "10 suspect live"},
		"marked, from the agent's window": {
			away, scene{proc(10, 1, "claude", withPlaces("WINDOWID=7", "TMUX=a")), orphan(marked, withPlaces("WINDOWID=7"))}, "10 marker live",
		},
	} {
		f := build(c.facts, c.scene...)
		if got := fmt.Sprint(standing(f.Node(30)), " ", f.Node(10).Agent.Verdict); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnAgentThatIsPID1(t *testing.T) {
	facts := given{TalksTo: func(pid, _ int) bool { return pid == 23 }}
	f := build(facts, proc(1, 0, "claude", session(1)),
		proc(20, 1, "users-job", session(20), fromShell), proc(21, 1, "tool", session(21), env("CLAUDE_PID=1")), proc(22, 1, "helper", session(1)),
		proc(23, 1, "server", session(23), stdin("pipe:[1]")), proc(24, 1, "orphan-of-tool", session(21)), proc(25, 20, "its-child", session(20)))
	if got, want := standings(f, 20, 21, 22, 23, 24, 25), "1 suspect, 1 child, 1 child, 1 child, 1 child, 1 suspect"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAServiceCanStillBeSpokenTo(t *testing.T) {
	facts := given{HungUp: func(pid, _ int) bool { return pid == 21 }}
	f := build(facts, proc(10, 1, "claude"), proc(20, 10, "server", stdin("pipe:[1]")), proc(21, 10, "hook", stdin("socket:[2]")),
		proc(22, 10, "socat UNIX-LISTEN:/tmp/claude-http-1f.sock,fork TCP:localhost:1"), proc(23, 10, "socat UNIX-LISTEN:/tmp/db.sock TCP:localhost:1"))
	if got := fmt.Sprint(f.Node(20).Mark, f.Node(21).Mark, f.Node(22).Mark, f.Node(23).Mark); got != "service live service live" {
		t.Errorf("got %s", got)
	}
}

func TestAGlimpseIsNotTheLastWord(t *testing.T) {
	agent := proc(10, 1, "claude", tagged(10))
	fork := proc(12, 1, "claude", session(12), tagged(10), fromShell, func(p *process) { p.Forked = true })
	for marker, want := range map[string]string{"CLAUDE_PID=10": "10 marker", "CLAUDECODE=1": "10 suspect"} {
		execed := proc(12, 1, "server", session(12), tagged(10), fromShell, env(marker))
		if got := standings(build(remembering(given{}, agent, fork), agent, execed), 12); got != want {
			t.Errorf("with %s: got %s, want %s", marker, got, want)
		}
	}
	contained := proc(12, 1, "server", session(12), namespace(7), env("CLAUDECODE=1"))
	facts := remembering(given{}, proc(10, 1, "claude", namespace(7)), contained)
	if got := standings(build(facts, contained), 12); got != "leftover suspect" {
		t.Errorf("a suspect in a container, once its agent has gone, is %s", got)
	}
}

func TestAClientIsNotItsDaemon(t *testing.T) {
	for command, isSpared := range map[string]bool{
		"adb -L tcp:5037 fork-server server": true, "adb -s x logcat": false, "sccache": true, "sccache rustc lib.rs": false,
		"watchman --foreground --logfile=x": true, "watchman -j -p": false, "watchman watch .": false, "clickhouse server": true, "clickhouse client": false,
		"ssh -4fNTqL 80:h:80 h": true, "ssh -oStrictHostKeyChecking=no -lRob h": false, "ssh -fMN h": true, "ssh -iMy.key h": false,
	} {
		f := build(given{}, proc(10, 1, "claude"), proc(20, 1, command, session(20), env("CLAUDE_PID=10")))
		if got := f.Node(20).Spared != nil; got != isSpared {
			t.Errorf("%s: spared is %t", command, got)
		}
	}
}

func TestOnlyTheUsersOwnCommandLoops(t *testing.T) {
	const setUp = "source snap.sh && while read x; do :; done && eval "
	for command, loops := range map[string]bool{`'npm run dev'`: false, `'while :; do node x; done'`: true} {
		if n := build(given{}, proc(20, 1, "bash", argv("bash", "-c", setUp+command))).Node(20); n.Loops() != loops {
			t.Errorf("%s: loops is %t", command, n.Loops())
		}
	}
}

func TestAJobFromJustBeforeATerminalIsTheAgents(t *testing.T) {
	marked, sameTick := env("CLAUDE_PID=10"), table.Start(20)
	f := build(given{}, proc(10, 1, "claude"),
		proc(20, 1, "before", session(20), marked), proc(21, 1, "tmux", session(21), marked, sameTick), proc(22, 1, "after", session(22), marked, sameTick))
	if got := standings(f, 20, 22); got != "10 marker, 10 suspect" {
		t.Errorf("got %s", got)
	}
}
