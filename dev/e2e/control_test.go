package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
)

func stateOf(s *stage.Stage, name string) string { return stage.Stat(s.PID(name), 3) }

func awaitPaused(s *stage.Stage, paused bool, names ...string) {
	s.Helper()
	for _, name := range names {
		s.Await(fmt.Sprint(name, " to be paused: ", paused), func() bool { return (stateOf(s, name) == "T") == paused })
	}
}

const f8, f9 = "\x1b[19~", "\x1b[20~"

func TestControl(t *testing.T) {
	onTerminal := func(p proc) proc { return with(p, func(p *proc) { p.Terminal = true }) }
	scenes(t, map[string]func(*stage.Stage){
		"pause leaves a foreground core, and what a stop would": func(s *stage.Stage) {
			s.Start(witness("bystander", onTerminal(stubborn(claude("agent", session(proc{Name: "tool"}), orphan(session(proc{Name: "job"})), running(witness("shared"), "ssh-agent"))))))
			s.Agtree("pause", "-n", s.Arg("agent")).Want(0, "Would pause", "2 processes")
			equal(s, "the tool's state", stateOf(s, "tool") != "T", true)
			s.Agtree("pause", s.Arg("agent")).Want(0, "2 processes paused", "foreground job")
			awaitPaused(s, true, "tool", "job")
			s.Untouched("agent", "shared", "bystander")
			s.Agtree("resume", "--where", "paused").Want(0, "2 processes resumed")
			awaitPaused(s, false, "tool", "job")
			s.Agtree("log").Want(0, "SIGSTOP", "SIGCONT")
		},
		"a headless core is paused": func(s *stage.Stage) {
			s.Start(claude("agent"))
			s.Agtree("pause", s.Arg("agent")).Want(0)
			awaitPaused(s, true, "agent")
			console(s).See(`claude .*‖ paused`)
			s.Agtree("status").Want(0, "1 paused")
		},
		"a signal is refused for a target that names several": func(s *stage.Stage) {
			s.Must(s.Command("CLAUDE_PID=999", "sh", "-c", "sleep 61 & sleep 62 &").Run())
			s.Await("both to start", func() bool { return strings.Count(s.Agtree("ls").Stdout, "sleep 6") == 2 })
			s.Agtree("signal", "KILL", "leftovers:999").Want(3, "one process")
			s.Agtree("ls").Want(0, "sleep 61", "sleep 62")
			s.Agtree("__complete", "stop", "left").Want(0, "leftovers:999")
		},
		"pause takes a pid file": func(s *stage.Stage) {
			s.Start(claude("agent"))
			s.Write("pid", s.Arg("agent"))
			s.Agtree("pause", "--pidfile", "pid").Want(0)
			awaitPaused(s, true, "agent")
		},
		"one signal goes to one process": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", witness("tool", witness("child")))))
			s.Agtree("signal", "hup", s.Arg("tool")).Want(0, "1 process signalled")
			equal(s, "its signals", fmt.Sprint(s.Signals("tool")), "[SIGHUP]")
			for _, args := range [][]string{{"signal", "KILL", "1"}, {"signal", "9", "-1"}, {"pause", "0"}, {"pause", strconv.Itoa(os.Getpid())}, {"renice", "+1", "1"}, {"pause", "--readonly", s.Arg("tool")}, {"signal", "HUP", s.Arg("tool") + "@1"}} {
				s.Agtree(args...).Want(3)
			}
			s.Agtree("signal", "0", s.Arg("child")).Want(2, "not a signal")
			s.Untouched("agent", "child")
		},
		"the console's keys": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first", witness("tool"))))
			t.Type(f8)
			t.See(`2 processes reniced`, `tool +nice 1`)
			t.Type("j" + f9)
			t.See(`│▌ +Stop the tree`, `SIGKILL`)
			t.Type("1\r")
			t.See(`1 process signalled`)
			equal(s, "its signals", fmt.Sprint(s.Signals("tool")), "[SIGHUP]")
			t.Type("z")
			t.See(`tool .*‖ paused`)
			t.Type("kjz") // other keys, or it would be a held one
			t.See(`1 process resumed`)
			t.Type("\x1b[24~")
			t.See(`f12 does nothing`)
			s.Untouched("first", "second")
			equal(s, "the other's niceness", stage.Stat(s.PID("second"), 19), stage.Stat(os.Getpid(), 19))
		},
		"--readonly refuses them": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first")), "--readonly")
			for key, done := range map[string]string{"z": "paused", f8: "reniced", f9: "signalled"} {
				t.Type(key)
				t.See(`Nothing was ` + done + `: this console is read-only`)
			}
			s.Untouched("first")
		},
		"the menu stops only this turn's work": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first", witness("old"), cued(proc{Name: "new"}))))
			nextTick()
			t.Type("m")
			t.See(`claude .*settled`)
			s.Cue("first", "new")
			t.See(`new .*live`)
			t.Type(f9 + "j\r")
			t.See(`Stopped this turn's work`)
			s.Gone("new")
			s.Untouched("old", "second")
		},
		"one key selects every match": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first", proc{Name: "job-a", Children: []proc{witness("keep")}}, proc{Name: "job-b"}, witness("other"))))
			t.Type("/claude\r")
			t.See(`other`)
			t.Miss(`codex`)
			t.Type("/\x15job !keep\rAx")
			t.See(`Stopped .* 2 processes ended`)
			s.Untouched("first", "second", "other", "keep")
		},
		"a flat list has the worst hog first, whoever's it is": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			s.Begin(s.Command("sh", "-c", "while :; do :; done"))
			t.Type("t")
			t.See(`COMMAND.*\n.*\$ while :`, `0 [■·]+ +\d+%`, `load \d`)
			s.Await("ls to agree", func() bool {
				return strings.Contains(strings.Split(s.Agtree("ls", "--all", "--flat", "--sort", "cpu").Want(0).Stdout, "\n")[1], "while :")
			})
		},
		"the terminal is asked for its colour before a frame invites a key": func(s *stage.Stage) {
			t, shown := s.NewTerminal(80, 24, "agtree"), "no query"
			t.Inspect(func(e *vt.Emulator) {
				e.RegisterOscHandler(11, func([]byte) bool { shown = strings.TrimSpace(e.String()); return false })
			})
			t.Begin()
			t.See(`No agent`)
			equal(s, "the screen at the query", shown, "")
		},
		"Ctrl-Z suspends it": func(s *stage.Stage) {
			s.Need("bash")
			t := s.Terminal(80, 24, "bash", "--norc", "-i")
			t.Type("agtree\r")
			t.See(`No agent`)
			t.Type("\x1a")
			t.See(`Stopped +agtree`)
			t.Type("fg\r")
			t.See(`No agent`)
			t.Type("?")
			t.See(`Legend`)
		},
	})
}

func TestWhere(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"it narrows a target, and takes an agent only by an agent word": func(s *stage.Stage) {
			s.Start(witness("job-stranger"), stubborn(claude("other", witness("job-theirs"))),
				stubborn(claude("agent", proc{Name: "job", Children: []proc{running(witness("inner"), "codex")}}, running(witness("shared"), "ssh-agent"))))
			stop(s, 0, quick, s.Arg("agent"), "--where", "live")
			s.Gone("job")
			s.Agtree("stop", "-y", "--where", "claude").Want(0, "nothing to stop")
			s.Agtree("stop", "-y", s.Arg("agent"), "--where", " ").Want(2, "no word")
			s.Agtree("stop", "-y", "--where", "age:1h").Want(2, "no field")
			s.Agtree("stop", "-y", "--where", "mine").Want(3, "no agent")
			s.Untouched("agent", "inner", "shared", "other", "job-theirs", "job-stranger")
			stop(s, 0, quick, "--where", "agent kind:codex")
			s.Gone("inner")
		},
		"an agent frees its own port": func(s *stage.Stage) {
			s.Start(claude("other", with(witness("theirs"), func(p *proc) { p.Listen = "127.0.0.1:3001" })))
			a, command := scriptedGemini(s)
			s.Begin(s.Command(strings.Fields(command)...))
			a.run(fmt.Sprintf("env '%s' actor &", s.Play(proc{Name: "server", Listen: "127.0.0.1:3000"})))
			pid := s.PID("server")
			a.run("agtree stop -y --where 'mine :3001'; agtree stop -y --where 'mine :3000'; wait")
			equal(s, "the server's state", stage.Stat(pid, 3), "")
			s.Untouched("theirs")
		},
		"leftovers of an agent that was never seen go by their own folder": func(s *stage.Stage) {
			s.Write("here/x", "")
			s.Must(s.Command("CLAUDE_PID=999", "sh", "-c", "sleep 61 & cd here; sleep 62 &").Run())
			s.Await("both to start", func() bool { return strings.Count(s.Agtree("ls").Stdout, "sleep 6") == 2 })
			s.Agtree("stop", "-n", "--leftovers", "--where", "dir:here").Want(0, "sleep 62", "1 process")
		},
		"quiet is remembered from run to run": func(s *stage.Stage) {
			s.Must(s.Command("CLAUDE_PID=999", "sh", "-c", "sleep 61 & (while :; do echo; sleep .2; done) >/dev/null &").Run())
			s.Await("the sleeper to be quiet", func() bool { return strings.Contains(s.Agtree("ls", "--where", "quiet:1s").Stdout, "sleep 61") })
			s.Agtree("stop", "-n", "--where", "quiet:1s").Want(0, "sleep 61", "1 process")
		},
		"it is completed": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}))
			s.Agtree("__complete", "keep", "").Want(0, s.Arg("tool")+"\ttool")
			s.Agtree("__complete", "wait", "--until", "idle,").Want(0, "idle,gone")
			s.Agtree("__complete", "stop", "--pidfile", "").Want(0, "ShellCompDirectiveDefault")
			s.Agtree("wait", s.Arg("agent"), "--timeout", "10ms").Want(1, "a hook can mend")
			s.Agtree("__complete", "stop", "--where", "live !ab").Want(0, "live !abandoned")
			s.Agtree("__complete", "ls", "--where", "kind:").Want(0, "kind:claude")
		},
	})
}
