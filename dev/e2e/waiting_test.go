package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"

	"github.com/agtree/agtree/dev/stage"
)

// scripted is an agent that runs each line that it is told.
type scripted struct {
	*stage.Stage
	name  string
	lines int
}

func scriptedGemini(s *stage.Stage) (a *scripted, command string) { return scriptedAs(s, "gemini") }

func scriptedAs(s *stage.Stage, kind string) (a *scripted, command string) {
	s.Must(syscall.Mkfifo(s.Home+"/"+kind+".in", 0o600))
	return &scripted{Stage: s, name: kind}, "sh " + s.Write(kind, `exec 9<>"$0.in"; while read -r line <&9; do eval "$line"; done`)
}

func (a *scripted) run(line string) {
	a.lines++
	done := fmt.Sprintf("%s/%s.%d", a.Home, a.name, a.lines)
	a.Write(a.name+".in", line+"\n: >"+done+"\n")
	a.Await(line, func() bool { return exists(done) })
}

func (a *scripted) says(want string) {
	a.Helper()
	a.Await("the status "+want, func() bool { return only(a.Stage, list(a.Stage).Agents).Status == want })
}

func TestWhoNeedsMe(t *testing.T) {
	const waiting = "waiting for you"
	scenes(t, map[string]func(*stage.Stage){
		"a title in tmux, the bell and w": func(s *stage.Stage) {
			s.Need("tmux")
			s.Write(".config/agtree/config.toml", "bell = true")
			s.Start(claude("first"))
			a, command := scriptedGemini(s)
			s.Must(exec.Command("tmux", "-u", "-S", s.Home+"/tmux", "-f", "/dev/null", "new", "-d", command).Run())
			t, rung := console(s), false
			t.Inspect(func(e *vt.Emulator) { e.SetCallbacks(vt.Callbacks{Bell: func() { rung = true }}) })
			a.run(`printf '\033]2;✦  Working (shop)\033\\'`)
			t.See(`gemini .*busy`)
			a.run(`printf '\033]2;✋  Action Required (shop)\033\\'`)
			t.See(`1 asks`, `gemini .*◆ asks \d+s`)
			t.Type("w")
			t.See(`^│▌ .*gemini`)
			t.Inspect(func(*vt.Emulator) { equal(s, "whether it rang", rung, true) })
			s.Agtree("ls", "--json", "--where", "waiting").Want(0, `"pane": "%0"`)
		},
		"an agent is done until somebody types, and its pane shows but is not stored": func(s *stage.Stage) {
			s.Need("tmux")
			tmux := func(args ...string) {
				s.Must(exec.Command("tmux", append([]string{"-u", "-S", s.Home + "/tmux", "-f", "/dev/null"}, args...)...).Run())
			}
			a, _ := scriptedGemini(s)
			tmux("new", "-d", "bash "+s.Write("gemini", `exec 9<>"$0.in"; while read -r -u 9 line; do eval "$line"; done`)) // which keeps its stdin
			isDone := func() bool { return strings.Contains(s.Agtree("ls", "--json").Want(0).Stdout, `"done": true`) }
			a.run(`printf '\033]2;◇  Ready (shop)\033\\'`)
			a.says("idle")
			t := console(s)
			t.See(`gemini .* idle +○`) // with no age, since nobody saw that begin
			hook := func(event string) { a.run(fmt.Sprintf(`echo '{"hook_event_name": %q}' | agtree hook`, event)) }
			hook("AfterAgent")
			equal(s, "whether it is done before any prompt", isDone(), false)
			hook("BeforeAgent")
			hook("AfterAgent")
			a.run(`echo private-words`)
			t.See(`gemini .*✓ done`, `Its terminal.*\n.*private-words`)
			s.Agtree("status").Want(0, "1 done")
			s.Await("a key to be noted", func() bool { // which the kernel does only once in eight seconds
				tmux("send-keys", "Enter")
				a.run("read -r key")
				return !isDone()
			})
			t.Miss("1 done")
			t.Type("q")
			t.Exited()
			equal(s, "what is stored of it", s.Command("grep", "-r", "private-words", s.Home+"/.local").Run() != nil, true)
		},
		"a pane that is not the agent's terminal is not shown": func(s *stage.Stage) {
			s.Need("tmux")
			s.Must(exec.Command("tmux", "-S", s.Home+"/tmux", "-f", "/dev/null", "new", "-d", "echo of-another; sleep 600").Run())
			s.Terminal(80, 24, "TMUX="+s.Home+"/tmux,1,0", "TMUX_PANE=%0", "sh", s.Write("claude", "sleep 600"))
			t := console(s)
			t.See(`claude`)
			t.Type("\r")
			t.See(`Variables;`)
			equal(s, "whether it shows", strings.Contains(t.Screen(), "of-another"), false)
		},
		"a tmux that hangs delays no key": func(s *stage.Stage) {
			s.Write("bin/tmux", "#!/bin/sh\necho >$HOME/ran; exec sleep 60")
			s.Terminal(80, 24, "TMUX=/x,1,0", "TMUX_PANE=%1", "sh", s.Write("codex", "sleep 60"))
			t := s.Terminal(80, 24, "PATH="+s.Home+"/bin:"+os.Getenv("PATH"), "agtree")
			t.See(`codex`)
			s.Await("tmux to be asked", func() bool { return exists(s.Home + "/ran") })
			t.Type("?")
			t.See(`x +stop the selected tree`, `Legend`)
		},
		"hooks, and each way that a prompt ends": func(s *stage.Stage) {
			a, command := scriptedGemini(s)
			s.Begin(s.Command(strings.Fields(command)...))
			hook := func(event, more string) {
				a.run(fmt.Sprintf(`echo '{"hook_event_name": %q, "transcript_path": "%s/chat"%s}' | agtree hook`, event, s.Home, more))
			}
			ask := func() {
				hook("Notification", `, "notification_type": "ToolPermission"`)
				a.says(waiting)
			}
			hook("BeforeAgent", "")
			hook("Notification", `, "notification_type": "idle_prompt"`)
			a.says("busy")
			ask()
			hook("AfterTool", "")
			a.says("busy")
			ask()
			s.Await("a tool to end the wait", func() bool {
				a.run("sleep 60 &")
				return only(s, list(s).Agents).Status == "busy"
			})
			ask()
			s.Await("a refusal to end the wait", func() bool {
				s.Write("chat", "refused")
				return only(s, list(s).Agents).Status == ""
			})
			hook("AfterAgent", "")
			a.says("idle")
		},
		"hooks that cannot tell of a prompt never say busy": func(s *stage.Stage) {
			s.Write(".gemini/settings.json", `{"hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": "agtree hook --event start"}]}]}}`)
			a, command := scriptedGemini(s)
			s.Begin(s.Command(strings.Fields(command)...))
			a.run("agtree hook --event start </dev/null")
			got := only(s, list(s).Agents)
			equal(s, "the source and the status", got.TurnSource+" "+got.Status, "hook ")
		},
	})
}
