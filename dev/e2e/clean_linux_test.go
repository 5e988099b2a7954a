package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

func portOf(s *stage.Stage, name string) string {
	port, err := os.ReadFile(s.Home + "/" + name + ".port")
	s.Must(err)
	return ":" + string(port)
}

func TestClean(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"with no history it takes only what provably serves nobody": func(s *stage.Stage) {
			unused := left(s, "unused", server)
			leftBehind(s, "exec < <(:); exec "+python(s, "docs-mcp", "ready(); idle()"))
			unreachable := awaitProgram(s, "docs-mcp")
			wanted := []program{
				left(s, "used", server), left(s, "job", "ready(); idle()"), left(s, "paused", server),
				left(s, "working", every("", `open("log", "a").write("x")`)),
				left(s, "feeding", `os.mkfifo("feed"); ready(); feed = open("feed", "w"); `+server),
			}
			users(s, "browser", clientOf("used"))
			left(s, "eating", `feed = open("feed"); until("feeding.port"); `+every("", `open("log", "a").write("x")`))
			leftBehind(s, "exec < <(:); exec "+python(s, "paused-mcp", "ready(); idle()"))
			wanted = append(wanted, awaitProgram(s, "paused-mcp"))
			s.Agtree("pause", wanted[2].arg(), wanted[5].arg()).Want(0)
			leftBehind(s, "echo $$ >script.pid; "+python(s, "tested", server)+" & sleep 600; echo done")
			wanted = append(wanted, awaitProgram(s, "script"), awaitProgram(s, "tested"))

			s.Agtree("clean", "--dry-run").Want(0, "[x]", "[ ]", "and has a client")
			s.Agtree("clean").Want(2, "[x]", "add --yes")
			unused.wantRunning()
			output := strings.TrimSpace(s.Agtree("clean", "--yes").Want(0).Stdout)
			last := output[strings.LastIndex(output, "\n")+1:]
			equal(s, "whether it ends with what was freed: "+last, strings.HasPrefix(last, "Stopped 2 processes. Freed "), true)
			equal(s, "whether that has the port", strings.Contains(last, " of memory, "+portOf(s, "unused")), true)
			unused.wantGone()
			unreachable.wantGone()
			for _, p := range wanted {
				equal(s, "whether "+p.name+" runs", p.runs(), true)
			}
			s.Agtree("clean", "--yes").Want(0, "Nothing is safe")
			s.Agtree("log").Want(0, "By clean")
		},
		"this turn's server is not safe, even in a removed folder": func(s *stage.Stage) {
			const leave = `import tempfile; d = tempfile.mkdtemp(); os.chdir(d); ready(); os.rmdir(d); ready = lambda: 0` + "\n"
			scriptedAgent(s, tools(s, map[string]string{"old": leave + server})+prompt+tools(s, map[string]string{"recent": leave + server}))
			old := awaitProgram(s, "old")
			awaitProblem(s, "deleted", "recent")
			s.Agtree("clean", "--yes").Want(0, "Stopped 1 process")
			old.wantGone()
			awaitProgram(s, "recent").wantRunning()
		},
		"the job that asks is no problem": func(s *stage.Stage) {
			s.Begin(s.Command("CLAUDE_PID=4000000", "sh", "-c", "agtree ls; agtree clean; :"))().Want(0, "leftover", "No problem was found")
		},
		"a filter narrows it, and the JSON is a report": func(s *stage.Stage) {
			first, second := left(s, "first", server), left(s, "second", server)
			var r struct {
				report
				Problems []problem
			}
			s.Agtree("clean", "--yes", "--json", "--where", "!second").Want(0).JSON(&r)
			equal(s, "the outcome", fmt.Sprint(r.Outcome, len(r.Problems), len(r.FreedPorts), r.Problems[0].Safe), "stopped1 1 true")
			first.wantGone()
			second.wantRunning()
			s.Agtree("clean", "--where", "is:stuck").Want(0, "No problem matches")
			s.Agtree("clean", "--where", "is:slow").Want(2, "is:stuck")
		},
		"on a terminal the user ticks, and confirms once": func(s *stage.Stage) {
			safe := left(s, "safe", "ballast = b'x' * (50 << 20)\n"+server)
			job := left(s, "job", "ready(); idle()")
			t := s.Terminal(120, 30, "agtree", "clean")
			t.See(`1 \[x\].*safe.py`, `2 \[ \].*job.py`, `\[y/N`)
			t.Type("3\r")
			t.See(`no number or range from 1 to 2`)
			t.Type("1-2\r")
			t.See(`1 \[ \].*safe.py.*\n2 \[x\].*job.py.*\nStop what`)
			t.Type("y\r")
			t.See(`Stopped 1 process. Freed`)
			job.wantGone()
			safe.wantRunning()

			t = s.Terminal(120, 30, "agtree", "clean")
			t.See(`\[y/N`)
			t.Type("\r")
			equal(s, "the exit code", t.Exited().ExitStatus(), 1)
			safe.wantRunning()
		},
		"what comes into use before the answer is left": func(s *stage.Stage) {
			wanted := left(s, "wanted", server)
			t := s.Terminal(120, 30, "agtree", "clean")
			t.See(`\[x\]`, `\[y/N`)
			users(s, "browser", strings.Replace(clientOf("wanted"), "ready(); c.recv(1)", "c.close(); ready()", 1))
			t.Type("y\r")
			t.See(`has come into use`)
			equal(s, "the exit code", t.Exited().ExitStatus(), 3)
			wanted.wantRunning()
		},
		"it works on another host": func(s *stage.Stage) {
			configure(s, host("far", "exec agtree serve"), host("dead", "exit 1"))
			unused := left(s, "unused", server)
			s.Agtree("ls", "--json", "--host", "far").Want(0, `"kind": "leftover"`)
			s.Agtree("clean", "--yes", "--host", "far", "--host", "dead").Want(2, "far: python3 unused.py", "host dead did not answer", "Freed")
			unused.wantGone()
		},
		"a deleted file that another process has open frees no disk": func(s *stage.Stage) {
			s.Write("big", strings.Repeat("x", 3<<20))
			const hold = `f = open("big"); ready(); idle()`
			first, second := left(s, "first", hold), left(s, "second", hold)
			s.Must(os.Remove(s.Home + "/big"))
			equal(s, "whether it claims any", strings.Contains(s.Agtree("stop", "--yes", first.arg()).Want(0).Stdout, "on disk"), false)
			s.Agtree("stop", "--yes", second.arg()).Want(0, "3.0M on disk")
		},
	})
}
