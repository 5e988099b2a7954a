package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

const listensAt = `server = socket.create_server((sys.argv[1], 4141), family=socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET, reuse_port=True); ready(); idle()`

func TestReportsAreTrue(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"an address picks the listener that it would reach": func(s *stage.Stage) {
			exact := left(s, "exact", listensAt, "127.0.0.2")
			users(s, "wildcard", listensAt, "0.0.0.0")
			s.Agtree("why", ":4141").Want(0, "exact.py", "wildcard.py", "(agent: none)", "agtree stop "+exact.arg())
			s.Agtree("stop", "-n", "localhost:4141").Want(0, "Would stop python3 wildcard.py")
			stop(s, 0, patient, "http://127.0.0.2:4141/")
			exact.wantGone()
			awaitProgram(s, "wildcard").wantRunning()
		},
		"an IPv4 address does not reach a listener that is only for IPv6": func(s *stage.Stage) {
			users(s, "six", listensAt, "::")
			s.Agtree("stop", "-n", "127.0.0.1:4141").Want(1, "on another address")
			s.Agtree("stop", "-n", "[::1]:4141").Want(0, "six.py")
		},
		"a child whose input was shut down is work": func(s *stage.Stage) {
			s.Write("gemini", pythonPrelude+`ours, its = socket.socketpair(); subprocess.Popen(["sleep", "600"], stdin=its); ready()
until("sent"); ours.shutdown(socket.SHUT_WR); idle()`)
			s.Need("python3")
			detach(s, "exec python3 gemini")
			agent := awaitProgram(s, "gemini")
			s.Agtree("probe", agent.arg()).Want(0, "settled")
			s.Write("sent", "")
			s.Await("it to be live", func() bool { return only(s, list(s).Agents).Verdict == "live" })
		},
		"a job in a script's loop comes with a warning": func(s *stage.Stage) {
			s.Write("loop.sh", "while :; do "+python(s, "worker", "ready(); idle()")+"; done")
			scriptedAgent(s, "tool sh loop.sh")
			s.Agtree("stop", "--yes", awaitProgram(s, "worker").arg()).Want(0, "sh loop.sh", "ends that too")
		},
		"a file in shared memory is not freed, and an anonymous mapping is": func(s *stage.Stage) {
			s.Must(os.Mkdir(s.Home+"/shm", 0o700))
			s.Must(syscall.Mount("none", s.Home+"/shm", "tmpfs", 0, ""))
			defer func() { s.Must(syscall.Unmount(s.Home+"/shm", syscall.MNT_DETACH)) }()
			const fill = "; import mmap; m = mmap.mmap(f, 60 << 20)\nfor _ in range(60): m.write(b'x' * (1 << 20))\nready(); idle()"
			named := left(s, "named", `f = os.open("shm/batch", os.O_CREAT | os.O_RDWR); os.ftruncate(f, 60 << 20)`+fill)
			anonymous := left(s, "anonymous", "f = -1"+fill)
			members := list(s).Leftovers[0].Processes
			for _, m := range members {
				equal(s, "whether "+m.Command+" counts it", m.Memory > 50<<20, m.PID == anonymous.pid)
			}
			equal(s, "the members", len(members), 2)
			named.kill()
		},
		"what is only RSS is marked as an estimate": func(s *stage.Stage) {
			users(s, "stranger", "ready(); idle()")
			member := left(s, "member", "ready(); idle()")
			s.Agtree("stop", "-n", awaitProgram(s, "stranger").arg()).Want(0, "1 process, ~")
			s.Agtree("stop", "--yes", "--json", awaitProgram(s, "stranger").arg()).Want(0, `"mem_estimated": true`)
			equal(s, "whether a member's is", strings.Contains(s.Agtree("ls", "--json", "--where", member.arg()).Want(0).Stdout, "mem_estimated"), false)
		},
		"CPU counts children that have exited, once": func(s *stage.Stage) {
			const burn = `for third in 1, 2, 3:
    while time.process_time() < float(sys.argv[1]) * third / 3: pass
    note(f"burnt-{sys.argv[1]}-{third}")`
			w := startWatcher(s, "said", "--interval", "600ms")
			scriptedAgent(s, "(until [ -e go ]; do sleep .05; done; for s in .1 .1 .1 .1 .1 .1 .1 .1 .1 .1 3; do "+python(s, "burn", burn)+" $s; done; : >built; sleep 600) &")
			w.see("agent-started")
			s.Write("go", "")
			for _, step := range []string{"burnt-.1-3", "burnt-3-1", "burnt-3-2", "built"} { // on a busy machine the whole takes longer than one wait
				s.Await(step, func() bool { return exists(s.Home + "/" + step) })
			}
			left(s, "later", "ready(); idle()")
			w.see("later.py")
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait()
			var history struct {
				Agents []struct {
					Gone bool
					CPU  float64 `json:"cpu_seconds"`
				}
			}
			s.Agtree("history", "--json").Want(0).JSON(&history)
			var seconds float64
			for _, a := range history.Agents {
				if !a.Gone {
					seconds += a.CPU
				}
			}
			equal(s, fmt.Sprintf("whether %.2f s is about 4", seconds), seconds > 3.4 && seconds < 5.4, true)
		},
		"no argument is stored": func(s *stage.Stage) {
			s.Need("perl")
			agent := scriptedAgent(s, `tool perl -lne 'BEGIN { "secret"; mkdir "perl"; sleep 600 }'; echo 'mkdir sh; sleep 600; :' | sh -es secret &`)
			s.Await("both", func() bool { return exists(s.Home+"/perl") && exists(s.Home+"/sh") })
			stop(s, 0, patient, agent.arg())
			s.Agtree("log").Want(0, "perl")
			s.Must(filepath.WalkDir(s.Home+"/.local/state", func(path string, _ fs.DirEntry, err error) error {
				content, _ := os.ReadFile(path)
				equal(s, "whether "+path+" has an argument", strings.Contains(string(content), "secret"), false)
				return err
			}))
		},
		"a window on a display over TCP stays": func(s *stage.Stage) {
			users(s, "display", strings.Replace(tcpServer, "5432", "6010", 1))
			leftBehind(s, "DISPLAY=localhost:10.0 exec "+python(s, "opened", strings.Replace(tcpClient, "5432", "6010", 1)))
			opened := awaitProgram(s, "opened")
			stop(s, 0, patient, "--leftovers")
			opened.wantRunning()
		},
		"a shared program is not counted as a leftover": func(s *stage.Stage) {
			leftBehind(s, "exec "+pythonAs(s, "ssh-agent", "keys", "ready(); idle()"))
			awaitProgram(s, "keys")
			s.Agtree("ls", "--json").Want(0, "key agent", `"leftovers": 0`)
			s.Agtree("wait", "4000000", "--until", "settled", "--timeout", "20s").Want(0, "settled")
		},
		"run reports the ports that it freed": func(s *stage.Stage) {
			script := python(s, "server", listensAt) + " 127.0.0.1 & until [ -e server.pid ]; do sleep .01; done"
			s.Agtree("run", "--report", s.Home+"/report", "--", "sh", "-c", "cd; "+script).Want(0)
			written, _ := os.ReadFile(s.Home + "/report")
			equal(s, "whether the report has it", strings.Contains(strings.Join(strings.Fields(string(written)), ""), `"freed_ports":[4141]`), true)
		},
		"the demo takes what is paused along": func(s *stage.Stage) {
			before := len(stage.PIDs())
			t := s.Terminal(120, 32, "agtree", "demo")
			t.See(`Agents 5`, `x stops`)
			t.Type("z")
			t.See(`processes paused`)
			t.Type("q")
			t.Exited()
			s.Await("the stand-ins to end", func() bool { return len(stage.PIDs()) == before })
		},
		"the console reaps its guard, where pid 1 would not": func(s *stage.Stage) {
			s.Need("unshare")
			init := python(s, "init", `subprocess.run(["agtree"]); print("processes:", sum(name.isdigit() for name in os.listdir("/proc")), flush=True); input()`)
			t := s.Terminal(120, 32, append([]string{"unshare", "-pf", "--mount-proc"}, strings.Fields(init)...)...)
			t.See(`No agent is running`)
			t.Type("q")
			t.See(`processes: 1\b`)
		},
		"a filter that a far host would cut is refused": func(s *stage.Stage) {
			configure(s, host("far", "exec agtree serve"))
			job := left(s, "job", "ready(); idle()")
			s.Agtree("stop", "--yes", "--host", "far", "--where", strings.Repeat("!nothing ", 2000)+"!job.py").Want(3, "16 KB at most")
			s.Agtree("stop", "--yes", "--host", "far", "--where", "dir:.").Want(3, "relative path")
			job.wantRunning()
		},
	})
}
