package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/view/problems"
)

// pastCountdown is longer than the countdown before a stop.
const pastCountdown = 2 * time.Second

// awaitPastCountdown returns once the console shows an agent that has taken longer than a countdown to start, and has stopped nothing.
// It types nothing, since a key would call a countdown off.
func awaitPastCountdown(s *stage.Stage, t *stage.Terminal) {
	s.Helper()
	lateAgent := fmt.Sprintf("sleep %g; exec perl %s", pastCountdown.Seconds(), s.Write("aider", "sleep 600"))
	s.Begin(s.Command("sh", "-c", lateAgent))
	t.See(`aider `)
	s.Agtree("log", "--json").Want(0, `"stops": []`)
}

func console(s *stage.Stage, args ...string) *stage.Terminal {
	return s.Terminal(120, 32, append([]string{"agtree", "--interval", "100ms"}, args...)...)
}

// twoAgents starts "first", which is selected, and "second", which must come to no harm.
func twoAgents(s *stage.Stage, first proc, args ...string) *stage.Terminal {
	s.Start(first)
	nextTick()
	s.Start(running(witness("second"), "codex"))
	t := console(s, args...)
	t.See(`^│▌ .*claude`, `codex`)
	return t
}

func TestConsole(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"one x stops one tree": func(s *stage.Stage) {
			s.Start(witness("bystander"), claude("agent", session(proc{Name: "tool", Children: []proc{{Name: "dead", Zombie: true}}}), orphan(proc{Name: "job"})))
			t := console(s)
			t.See(`claude .*● live`, `tool .*● live`, `✝ zombie`, `job +detached`, `x stops 3 processes`)
			t.Type("x")
			t.See(`Stopping claude \d+ in`, `✓ Stopped claude`, `claude .*✓ exited`)
			s.Gone("agent", "tool", "job")
			s.Untouched("bystander")
			t.Type("L")
			t.See(`Past stops`, `exited +\d+ +tool +SIGTERM`)
			t.Type("q")
			equal(s, "the exit code", t.Exited().ExitStatus(), 0)
		},
		"a slow tmux holds up no command, and is still known to be there": func(s *stage.Stage) {
			s.Must(os.Chmod(s.Write("bin/tmux", "#!/bin/sh\necho \"$TMUX $*\" >>\"$HOME/asked\"; exec sleep 600\n"), 0o700))
			inTmux := []string{"env", "PATH=" + s.Home + "/bin:" + os.Getenv("PATH"), "TMUX=/no/server,1,0", "TERM=tmux-256color", "agtree"}
			s.Terminal(80, 24, append(inTmux, "--version")...).See(`agtree 0\.`)
			s.Terminal(80, 24, append(inTmux, "run", "--", "printenv", "TMUX")...).See(`/no/server,1,0`)
			wantFile(s, "asked", false)
		},
		"with no agent it says what to do": func(s *stage.Stage) {
			console(s).See(`No agent is running`, `agtree demo`)
			s.Agtree("--version").Want(0, "agtree 0.")
		},
		"typing exit, pasting x and clicking stop nothing": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first")), "--mouse")
			t.Type("exit\r\rtg") // its t opens the processes, and the next leads back
			t.Type("\x1b[200~x\x1b[201~\x1b[200~Xy\x1b[201~\x1b[<0;10;7M\x1b[<0;10;7m")
			t.See(`^│▌ .*codex`)
			awaitPastCountdown(s, t)
			s.Untouched("first", "second")
		},
		"a held x stops one tree": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			for until := time.Now().Add(2 * pastCountdown); time.Now().Before(until); time.Sleep(30 * time.Millisecond) {
				t.Type("x")
			}
			s.AwaitGone("first")
			s.Untouched("second")
		},
		"x after the selected agent has exited stops nothing": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			s.Kill("first")
			t.See(`^│▌ .*claude .*exited`)
			t.Type("x")
			t.See(`Nothing was stopped`)
			awaitPastCountdown(s, t)
			s.Untouched("second")
		},
		"the agent's pid changes hands during the countdown": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			s.Start(proc{Name: "squatter", Children: []proc{with(stubborn(claude("stranger")), func(p *proc) { p.Squat = s.PID("first") })}})
			t.Type("p")
			t.See(`paused`)
			s.Kill("first")
			s.PID("stranger")
			t.Type("x")
			t.See(`has exited already`)
			s.Untouched("second", "stranger")
		},
		"the target becomes a shared program while the console asks": func(s *stage.Stage) {
			s.Must(os.Symlink(s.Program("actor"), s.Home+"/ssh-agent"))
			s.Write("tool", "read line <go; exec ./ssh-agent")
			s.Must(syscall.Mkfifo(s.Home+"/go", 0o600))
			s.Begin(s.Command(s.Play(witness("daemon")), "sh", s.Write("claude", "sh tool; sleep 100")))
			s.Write(".config/agtree/config.toml", "confirm = true")
			t := console(s)
			t.See(`sh tool`)
			t.Type("jx")
			t.See(`Stop sh tool .*\? y/n`)
			s.Write("go", "\n")
			s.PID("daemon")
			t.Type("y")
			t.See(`Nothing was stopped: it has changed, and now this is spared`)
			s.Untouched("daemon")
		},
		"a paste after a suspend stops nothing": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first")))
			pastes := false
			t.Inspect(func(e *vt.Emulator) {
				e.SetCallbacks(vt.Callbacks{EnableMode: func(mode ansi.Mode) { pastes = pastes || mode == ansi.ModeBracketedPaste }})
				_, _ = e.WriteString(ansi.ResetModeBracketedPaste) // as the shell does meanwhile
			})
			s.Must(t.Process.Signal(syscall.SIGSTOP))
			s.Must(t.Process.Signal(syscall.SIGCONT))
			s.Await("pastes to be bracketed again", func() (again bool) {
				t.Inspect(func(*vt.Emulator) { again = pastes })
				return again
			})
			t.See(`^│▌ .*claude`)
		},
		"rows move between selecting and pressing": func(s *stage.Stage) {
			s.Start(stubborn(claude("first", cued(witness("one")), cued(witness("two")))))
			nextTick()
			s.Start(running(proc{Name: "second"}, "codex"))
			t := console(s)
			t.See(`codex`)
			t.Type("j")
			t.See(`^│▌ .*codex`)
			s.Signal("first", syscall.SIGUSR1)
			t.See(`one`, `two`)
			t.Type("x")
			s.AwaitGone("second")
			s.Untouched("first", "one", "two")
		},
		"a begun ladder finishes after the terminal is closed": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "grace = '1s'\nkill_grace = '100ms'\nconfirm = true")
			t := twoAgents(s, stubborn(claude("first", witness("tool"))))
			t.Type("x")
			t.See(`\? y/n`)
			t.Type("y")
			awaitTerm(s, "first")
			t.HangUp()
			t.Exited()
			s.Gone("first", "tool")
			s.Untouched("second")
		},
		"ssh drops during the countdown, and no SIGHUP comes": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent")))
			t := s.Terminal(120, 32, "sh", "-c", "trap '' HUP; agtree; touch exited")
			t.See(`x stops`)
			t.Type("x")
			t.See(`Stopping`)
			t.HangUp()
			t.Exited()
			s.Untouched("agent")
		},
		"X forces a stop under way, and quitting waits for it": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "grace = '1m'")
			t := twoAgents(s, stubborn(claude("first")))
			t.Type("x")
			t.See(`◐ cancel`, `claude .*◐ stopping`)
			t.Type("q")
			t.See(`Quitting once`)
			t.Type("X")
			t.Exited()
			s.Gone("first")
			s.Untouched("second")
		},
		"several are selected, and a stranger needs a yes": func(s *stage.Stage) {
			s.Start(proc{Name: "loner"}, stubborn(claude("agent", proc{Name: "tool-a"}, proc{Name: "tool-b"}, witness("other"))))
			t := console(s)
			t.See(`tool-b`)
			t.Type("/tool-\r  x")
			t.See(`Stopped tool-a`)
			t.Type("a/\x15loner\r")
			t.See(`^│▌ .*loner`)
			t.Type("x")
			t.See(`belongs to no agent\.`)
			t.Type("y")
			s.AwaitGone("tool-a", "tool-b", "loner")
			s.Untouched("agent", "other")
		},
		"a job's output shows unasked, and its plan has the name of its program": func(s *stage.Stage) {
			s.Begin(s.Command("sh", s.Write("claude", `sh -c 'echo compiled; sleep 600; :' >out.log; :`)))
			t := console(s)
			t.See(`sleep 600`)
			t.Type("j")
			t.See(`Its output.*\n.*compiled`, `x stops .* sleep \(pid \d+\) under pid \d+`)
		},
		"a port has its address, its agent and its client": func(s *stage.Stage) {
			s.Need("python3")
			server := s.Write("server.py", `import socket, time
s = socket.create_server(("127.0.0.2", 4173)); open("listening", "w"); held = s.accept(); time.sleep(600)`)
			s.Begin(s.Command("sh", s.Write("claude", "python3 "+server+"; :")))
			s.Await("the server", func() bool { return exists(s.Home + "/listening") })
			client := s.Write("client.py", `import socket, time; c = socket.create_connection(("127.0.0.2", 4173)); time.sleep(600)`)
			s.Begin(s.Command("python3", client))
			t := s.Terminal(180, 30, "agtree", "--interval", "100ms")
			t.See(`Ports 1`)
			t.Type("3")
			t.See(`:4173 +127\.0\.0\.2 +python3 server.py +claude .* live`, `clients python3 client.py \(pid \d+\)`)
			t.Inspect(func(e *vt.Emulator) {
				equal(s, "its link", strings.Contains(fmt.Sprint(e.CellAt(4, 4).Link), "http://127.0.0.2:4173"), true)
			})
		},
		"--readonly": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first")), "--readonly")
			t.Type("Xyx")
			t.See(`Nothing was stopped: this console is read-only`)
			awaitPastCountdown(s, t)
			s.Untouched("first", "second")
		},
		"m marks a turn, and unmarks it": func(s *stage.Stage) {
			t := twoAgents(s, claude("first", proc{Name: "tool"}))
			t.See(`claude .*live`)
			t.Type("m")
			t.See(`claude .*settled`, `Marked a turn start`)
			t.Type("m")
			t.See(`claude .*live`)
		},
		"hundreds of like helpers are one row": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "helper", Sleepers: 300}))
			console(s).See(`helper ×300 +● live .* [\d.]+[MG] `)
		},
		"the window shrinks to nothing": func(s *stage.Stage) {
			t := twoAgents(s, stubborn(claude("first")))
			t.Resize(0, 0)
			t.Resize(1, 1)
			t.Resize(30, 6)
			t.See(`keys are off`)
			t.Type("x")
			t.See(`Nothing\s+was\s+stopped`)
			t.Resize(80, 24)
			t.See(`^│▌ .*claude`, `q quit`)
			awaitPastCountdown(s, t)
			s.Untouched("first")
		},
		"without UTF-8 it draws in ASCII": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}))
			t := s.Terminal(80, 24, "LANG=C", "NO_COLOR=1", "agtree")
			t.See("`- tool +\\* live", `q quit`)
			equal(s, "whether all is ASCII", strings.ContainsFunc(t.Screen(), func(r rune) bool { return r > '~' }), false)
		},
		"o goes to the agent's tmux pane": func(s *stage.Stage) {
			s.Need("tmux")
			tmux := func(args ...string) string {
				out, err := exec.Command("tmux", append([]string{"-S", s.Home + "/tmux", "-f", "/dev/null"}, args...)...).Output()
				s.Must(err)
				return string(out)
			}
			tmux("new", "-d", "-n", "agent", "sh "+s.Write("claude", "sleep 100"), ";", "new-window", "-n", "other", "sleep 100")
			t := console(s)
			t.See(`^│▌ .*claude`)
			t.Type("o")
			t.See(`Selected pane %0`)
			equal(s, "the window", tmux("display", "-p", "#W"), "agent\n")
		},
		"the demo shows only its own, and ends with its processes": func(s *stage.Stage) {
			s.Start(running(witness("real"), "opencode"), proc{Name: "parent", Children: []proc{{Name: "dead", Zombie: true}}})
			before := len(stage.PIDs())
			t := s.Terminal(200, 60, "agtree", "demo", "--all")
			t.See(`Agents 5`, `claude .*live`, `claude .*asks.*settled`, `1 done`, `zombie`, `leftover`)
			equal(s, "whether it shows the real agent", strings.Contains(t.Screen(), "opencode"), false)
			t.Type("2")
			for _, kind := range problems.Kinds {
				t.See(`▲ ` + kind.Name + ` .*` + kind.Help)
			}
			t.Type("1\t\tx")
			t.See(`◐ TERM`, `✓ Stopped codex .* 1 by SIGKILL`)
			s.Must(t.Process.Kill())
			s.Await("the stand-ins to end", func() bool { return len(stage.PIDs()) == before })
			s.Untouched("real")
			equal(s, "whether it stored anything", exists(s.Home+"/.local"), false)
		},
	})
}
