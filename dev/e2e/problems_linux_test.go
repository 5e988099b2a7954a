package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
)

type problem struct {
	Kind, Summary, Agent string
	Processes            []string
	Memory               int64 `json:"mem_bytes"`
	Safe                 bool
}

func (p problem) has(member program) bool {
	return slices.Contains(p.Processes, member.arg()+"@"+member.start)
}

// soon makes a job a problem after a second.
const soon = "stale_after = '1s'\nstuck_after = '1s'\n"

// prompt starts a turn, in the script of an agent.
const prompt = "sleep .1; agtree hook --event start </dev/null; sleep .1\n"

// server listens on a port that it writes to NAME.port, and never answers.
const server = listener + `open(os.environ["HOME"] + "/" + os.path.basename(sys.argv[0])[:-3] + ".port", "w").write(str(server.getsockname()[1]))
ready(); held = []
while True: held.append(server.accept())`

// clientOf waits for the answer of a server.
func clientOf(name string) string {
	return fmt.Sprintf(`until("%[1]s.pid"); c = socket.create_connection(("127.0.0.1", int(open(os.environ["HOME"] + "/%[1]s.port").read())))
ready(); c.recv(1)`, name)
}

// tools returns the lines of an agent's script that start a job for each Python program.
func tools(s *stage.Stage, codes map[string]string) (script string) {
	for name, code := range codes {
		script += "tool " + python(s, name, code) + "\n"
	}
	return script
}

func problemsNow(s *stage.Stage) []problem {
	var l struct{ Problems []problem }
	s.Agtree("ls", "--json").Want(0).JSON(&l)
	return l.Problems
}

// awaitProblem looks until a program has a problem of some kind.
func awaitProblem(s *stage.Stage, kind, name string) (found problem) {
	s.Helper()
	sick := awaitProgram(s, name)
	s.Await(name+" to be "+kind, func() bool {
		all := problemsNow(s)
		i := slices.IndexFunc(all, func(p problem) bool { return p.Kind == kind && p.has(sick) })
		if i >= 0 {
			found = all[i]
		}
		return i >= 0
	})
	return found
}

// findsOnly checks that one program has a problem, which says some words, and that its healthy look-alikes have none of that kind.
func findsOnly(s *stage.Stage, kind, sick, says string, healthy ...string) {
	s.Helper()
	for _, name := range healthy {
		awaitProgram(s, name)
	}
	problemsNow(s) // so that each has had a whole second once clean has watched for one
	found := awaitProblem(s, kind, sick)
	if !strings.Contains(found.Summary, says) || found.Memory == 0 {
		s.Fatalf("the problem is %+v, want one with a size that says %q", found, says)
	}
	var cleaned struct{ Problems []problem }
	s.Agtree("clean", "--dry-run", "--json").Want(0).JSON(&cleaned)
	for _, p := range cleaned.Problems {
		for _, name := range healthy {
			if p.Kind == kind && p.has(awaitProgram(s, name)) {
				s.Fatalf("%s is healthy, but: %s", name, p.Summary)
			}
		}
	}
}

// shellTool is a line of an agent's script that starts a shell's job.
func shellTool(name, script string) string {
	return fmt.Sprintf("tool bash -c 'echo $$ >%s.pid; %s'\n", name, script)
}

// codexWith starts a Codex whose script may call serve(NAME, ...) to start a copy of one stdio server.
func codexWith(s *stage.Stage, script string) {
	python(s, "docs-mcp", `ready(sys.stdin.readline().strip()); sys.stdin.read()`)
	detach(s, "exec "+pythonAs(s, "codex", "agent", `kept = []
def serve(name, *args, **options):
    kept.append(subprocess.Popen(["python3", os.path.abspath("docs-mcp.py"), *args], stdin=subprocess.PIPE, bufsize=0, **options))
    kept[-1].stdin.write(name.encode() + b"\n"); until(name + ".pid"); time.sleep(.02)
`+script+`
ready(); idle()`)+" app-server")
	awaitProgram(s, "agent")
}

func TestEachKindOfProblem(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"leftover": func(s *stage.Stage) {
			left(s, "left", "ready(); idle()")
			s.Agtree("keep", left(s, "kept", "ready(); idle()").arg()).Want(0)
			leftBehind(s, "exec "+pythonAs(s, "ssh-agent", "shared", "ready(); idle()"))
			users(s, "users", "ready(); idle()")
			findsOnly(s, "leftover", "left", "left.py was left by claude", "kept", "shared", "users")
		},
		"abandoned": func(s *stage.Stage) {
			detach(s, pythonAs(s, "claude", "unread", "ready(); idle()")+" | :")
			detach(s, pythonAs(s, "claude", "read", "ready(); idle()")+" | cat")
			findsOnly(s, "abandoned", "unread", "is abandoned: nothing reads its output", "read")
		},
		"stale": func(s *stage.Stage) {
			configure(s, soon)
			earlier := tools(s, map[string]string{
				"unused": server, "used": server, "working": every("", `open("log", "a").write("x")`), "backup": "ready(); time.sleep(3600)",
			})
			scriptedAgent(s, earlier+prompt+tools(s, map[string]string{"recent": server}))
			users(s, "browser", clientOf("used"))
			findsOnly(s, "stale", "unused", "has no client", "used", "working", "backup", "recent")
		},
		"duplicate": func(s *stage.Stage) {
			configure(s, soon)
			s.Write("web/file", "")
			codexWith(s, `serve("elsewhere", cwd="web"); serve("argued", "--other"); serve("token", env={**os.environ, "TOKEN": "b"})
serve("oldest"); serve("older"); serve("newest")`)
			findsOnly(s, "duplicate", "oldest", "2 older copies of python3 docs-mcp.py", "elsewhere", "argued", "token", "newest")
			stop(s, 0, quick, "--where", "is:duplicate")
			awaitProgram(s, "older").wantGone()
			awaitProgram(s, "newest").wantRunning()
		},
		"each open thread needs a copy": func(s *stage.Stage) {
			configure(s, soon)
			codexWith(s, `logs = [open(f"rollout-2026-01a2ab8f-04e7-7cf2-aaee-8c0bbebf351{i}.jsonl", "w") for i in range(2)]
serve("oldest"); serve("older"); serve("newest")`)
			findsOnly(s, "duplicate", "oldest", "1 older copy of", "older", "newest")
		},
		"stuck": func(s *stage.Stage) {
			configure(s, "stuck_after = '1s'\n")
			users(s, "database", server)
			python(s, "inner", clientOf("database"))
			scriptedAgent(s, tools(s, map[string]string{
				"hung":     `ready(); subprocess.run(["python3", "inner.py"])`,
				"serving":  server,
				"printing": "ready()\nwhile True: print('ok', flush=True); time.sleep(.2)",
				"udp":      `u = socket.socket(type=socket.SOCK_DGRAM); u.bind(("127.0.0.1", 0)); ready(); u.recv(1)`,
				"watching": `import ctypes; fd = ctypes.CDLL(None).inotify_init(); ready(); os.read(fd, 999)`,
			})+shellTool("sleeping", "exec sleep 600")+
				"detached bash -c '"+python(s, "piped", server)+" | "+python(s, "tee", "ready(); sys.stdin.read()")+" &'")
			awaitProgram(s, "inner")
			cause := fmt.Sprintf("for python3 database.py (pid %d) on :", awaitProgram(s, "database").pid)
			findsOnly(s, "stuck", "hung", cause, "serving", "printing", "udp", "watching", "sleeping", "tee")
		},
		"a bare sleep is stuck once it would be stale": func(s *stage.Stage) {
			configure(s, soon)
			scriptedAgent(s, shellTool("sleeping", "exec sleep 600")+"mkfifo orders; setsid bash <>orders & echo 'echo $$ >shell.pid' >orders")
			findsOnly(s, "stuck", "sleeping", "for a timer", "shell")
		},
		"polling": func(s *stage.Stage) {
			configure(s, soon)
			s.Write("wait.sh", "echo $$ >file.pid\nwhile true; do\n  test -e ready && break\n  sleep 0.2\ndone\n")
			scriptedAgent(s, shellTool("waiting", "until test -e ready; do echo waiting; sleep 0.2; done")+"tool sh wait.sh\n"+
				shellTool("working", "while true; do date >>log; sleep 0.2; done")+
				shellTool("past", "until true; do sleep 0.2; done; sleep 600; :"))
			findsOnly(s, "polling", "waiting", "has checked every 200ms for", "working", "past")
			awaitProblem(s, "polling", "file")
		},
		"a loop whose check writes to a disk is at work": func(s *stage.Stage) {
			configure(s, "stuck_after = '3s'\n")
			var disk unix.Statfs_t
			if s.Must(unix.Statfs(s.Home, &disk)); disk.Type == unix.TMPFS_MAGIC {
				s.Skipf("the kernel counts no writes to a tmpfs")
			}
			scriptedAgent(s, shellTool("working", `while cp agent.sh copy$RANDOM; do sleep 0.2; done`)+
				shellTool("waiting", "exec >out; while ls; do sleep 0.2; done"))
			findsOnly(s, "polling", "waiting", "has checked", "working")
		},
		"spinning": func(s *stage.Stage) {
			configure(s, soon)
			const spin = "os.nice(5); ready()\nwhile True: pass"
			earlier := tools(s, map[string]string{
				"spinner": spin, "writer": "os.nice(19); ready()\nwhile True: print(flush=True)",
				"light": "ready()\nwhile True: sum(range(20000)); time.sleep(.2)",
			})
			scriptedAgent(s, earlier+prompt+tools(s, map[string]string{"recent": spin}))
			findsOnly(s, "spinning", "spinner", "and written nothing", "writer", "light", "recent")
		},
		"deleted": func(s *stage.Stage) {
			in := func(folder string) string { return fmt.Sprintf("os.mkdir(%q); os.chdir(%[1]q); ready()\n", folder) }
			scriptedAgent(s, tools(s, map[string]string{
				"lost":  in("tree") + `os.rmdir("../tree"); os.mkdir("../tree"); idle()`,
				"moved": in("old") + `os.rename("../old", "../new"); idle()`,
				"named": in("notes (deleted)") + "idle()",
			}))
			findsOnly(s, "deleted", "lost", "~/tree has been removed and made anew", "moved", "named")
		},
		"outdated": func(s *stage.Stage) {
			for _, name := range []string{"replaced", "same"} {
				s.Write(name+"/script", "echo $$ >"+name+".pid; sleep 600; :")
				detach(s, fmt.Sprintf("cp %s %s/claude; exec %[2]s/claude %[2]s/script", s.Program("bash"), name))
				awaitProgram(s, name)
			}
			s.Must(s.Command("sh", "-c", "cp same/claude next; mv next replaced/claude; chmod 700 same/claude").Run())
			findsOnly(s, "outdated", "replaced", "has since been replaced", "same")
			for _, where := range []string{"is:outdated", "is:problem"} {
				equal(s, "what "+where+" takes", len(stop(s, 0, quick, "--where", where).Processes), 0)
			}
			stop(s, 0, quick, "--where", "agent is:outdated")
			awaitProgram(s, "replaced").wantGone()
			awaitProgram(s, "same").wantRunning()
		},
		"an outdated script": func(s *stage.Stage) {
			for _, name := range []string{"replaced", "same"} {
				detach(s, "exec python3 "+s.Write(name+"/gemini", pythonPrelude+"ready('"+name+"'); idle()"))
				awaitProgram(s, name)
			}
			s.Must(os.RemoveAll(s.Home + "/replaced"))
			findsOnly(s, "outdated", "replaced", "or removed", "same")
		},
		"hoarding a disk": func(s *stage.Stage) {
			scriptedAgent(s, tools(s, map[string]string{
				"hoarder": `f = open("big", "w"); os.unlink("big"); os.posix_fallocate(f.fileno(), 0, 1100 << 20); ready(); idle()`,
				"sparse":  `f = open("holes", "w"); os.unlink("holes"); f.truncate(5 << 30); ready(); idle()`,
			}))
			findsOnly(s, "hoarding", "hoarder", "holds 1.1G in deleted files", "sparse")
			s.Agtree("stop", "--yes", "--where", "is:hoarding").Want(0, "1.1G on disk")
		},
		"hoarding zombies": func(s *stage.Stage) {
			neglect := func(count int) string {
				return fmt.Sprintf("for _ in range(%d): os.fork() or os._exit(0)\nready(); idle()", count)
			}
			scriptedAgent(s, tools(s, map[string]string{"many": neglect(100), "few": neglect(20)}))
			findsOnly(s, "hoarding", "many", "holds 100 zombies", "few")
		},
	})
}

func TestWhereProblemsShow(t *testing.T) {
	hangs := func(s *stage.Stage, rules ...string) program {
		configure(s, append([]string{soon}, rules...)...)
		earlier := tools(s, map[string]string{"database": server})
		scriptedAgent(s, earlier+prompt+tools(s, map[string]string{"hung": clientOf("database")}))
		return awaitProgram(s, "hung")
	}
	scenes(t, map[string]func(*stage.Stage){
		"in ls, status and why": func(s *stage.Stage) {
			hung := hangs(s)
			awaitProblem(s, "stuck", "hung")
			equal(s, "the rows that say so", strings.Count(s.Agtree("ls").Want(0, "1 problem;").Stdout, "  stuck "), 2)
			s.Agtree("status").Want(0, "1 problem")
			s.Agtree("why", hung.arg()).Want(0, "problem   python3 hung.py has waited")
		},
		"in the console": func(s *stage.Stage) {
			hung := hangs(s)
			t := console(s)
			t.See(`Problems 1`, `hung.py +▲ stuck \d`, `has waited`)
			t.Type("\x1b[20~")
			t.See(`Stop what earlier turns left +1 process`)
			t.Type("jj\r")
			t.See(`in use by`)
			t.Type("y")
			awaitProgram(s, "database").awaitGone()
			awaitProgram(s, "agent").wantRunning()
			hung.awaitGone() // its answer has come
		},
		"in events and notices": func(s *stage.Stage) {
			hangs(s, "[[rule]]\nwhen = 'is:stuck'\ndo = 'run'\ncommand = ['sh', '-c', 'cat >heard']\n")
			w := startWatcher(s, "out")
			w.see(`"event":"problem"`, `"event":"rule"`)
			heard, _ := os.ReadFile(s.Home + "/heard")
			equal(s, "whether the rule was told why", strings.Contains(string(heard), "has waited"), true)
		},
		"a rule on is: leaves what any rule does": func(s *stage.Stage) {
			hung := hangs(s, rule("is:stuck", "stop"))
			startWatcher(s, "out").see("may be waiting for its answer")
			hung.wantRunning()
		},
		"the usual rule takes only idle jobs in a removed folder": func(s *stage.Stage) {
			s.Agtree("config", "add", "stuck").Want(0, "is:stuck")
			added := s.Agtree("config", "add", "deleted-folders").Want(0, `when = "is:deleted !service quiet:10m"`)
			equal(s, "whether it stops", strings.Contains(added.Stderr, `do = "stop"`), true)
			configure(s, rule("is:deleted !service quiet:1s", "stop"))
			const leave = `import tempfile; d = tempfile.mkdtemp(); os.chdir(d); ready(); os.rmdir(d)` + "\n"
			scriptedAgent(s, tools(s, map[string]string{"busy": leave + "while True: print(flush=True); time.sleep(.1)", "home": "ready(); idle()"})+
				"until [ -e busy.pid -a -e home.pid ]; do sleep .01; done\n"+tools(s, map[string]string{"idle": leave + "idle()"}))
			idle := awaitProgram(s, "idle")
			startWatcher(s, "out")
			idle.awaitGone()
			awaitProgram(s, "busy").wantRunning()
			awaitProgram(s, "home").wantRunning()
		},
	})
}
