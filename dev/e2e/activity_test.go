package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

const listener = `server = socket.create_server(("127.0.0.1", 0))` + "\n"

// every runs a statement five times a second, in a server, so that its timer does not count.
func every(setUp, statement string) string {
	return listener + setUp + "\nready()\nwhile True: time.sleep(.2); " + statement
}

// quietLeftovers returns once a rule has had its turn with all that is there now, and has been quiet for a second.
func (w *watcher) quietLeftovers() {
	for range 2 { // the first may go before the rest has been read
		name := fmt.Sprint("canary", time.Now().UnixNano())
		leftBehind(w.Stage, "echo $$ >"+name+".pid; exec sleep 600")
		awaitProgram(w.Stage, name).awaitGone()
	}
}

func watchQuietLeftovers(s *stage.Stage) *watcher {
	configure(s, rule("leftover quiet:1s", "stop", "name = 'tidy'"))
	return startWatcher(s, "out")
}

// leaveAll starts a leftover for each Python program.
func leaveAll(s *stage.Stage, codes map[string]string) (all []program) {
	for name, code := range codes {
		leftBehind(s, "exec "+python(s, name, code))
		all = append(all, awaitProgram(s, name))
	}
	return all
}

// agentThatSays is a Claude Code with a status file, on a terminal. It logs without a pause, and reads what is typed.
func agentThatSays(s *stage.Stage, status string) *stage.Terminal {
	s.Write(".claude/sessions/other", "")
	command := pythonAs(s, "claude", "agent", `import json
start = open("/proc/self/stat").read().rsplit(")")[-1].split()[19]
json.dump({"pid": os.getpid(), "procStart": start, "status": "`+status+`"}, open(f".claude/sessions/{os.getpid()}.json", "w"))
ready()
while True:
    if select.select([0], [], [], .1)[0]: os.read(0, 99)
    open("log", "a").write("still here")`)
	t := s.Terminal(80, 24, "sh", "-c", "exec "+command)
	awaitProgram(s, "agent")
	return t
}

func isQuiet(s *stage.Stage, filter string) bool {
	return len(list(s, "--where", filter).Agents) > 0
}

func TestActivity(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"what reaches nothing outside is quiet": func(s *stage.Stage) {
			all := leaveAll(s, map[string]string{
				"eventfd":  every("wake = os.eventfd(0)", "os.eventfd_write(wake, 1)"),
				"selfpipe": every("r, w = os.pipe()", `os.write(w, b"x"); os.read(r, 1)`),
				"reader":   every("", `open("/proc/self/statm").read()`),
				"blocked":  "ready(); idle()",
			})
			leftBehind(s, "echo $$ >tail.pid; exec tail -f /dev/null")
			watchQuietLeftovers(s)
			for _, p := range append(all, awaitProgram(s, "tail")) {
				p.awaitGone()
			}
		},
		"what does reach it is not": func(s *stage.Stage) {
			all := leaveAll(s, map[string]string{
				"shortlines": every(`wake = os.eventfd(0); log = open("log", "wb", 0)`, `log.write(b"8 bytes\n")`),
				"sender":     every("near = socket.create_connection(server.getsockname())", `near.send(b"x")`),
				"unix":       every(`far = socket.socket(socket.AF_UNIX); far.bind("s"); far.listen(); near = socket.socket(socket.AF_UNIX); near.connect("s")`, `near.send(b"x")`),
				"parent":     every("", `os.system(":")`),
				"cruncher":   every("", "sum(range(1000000))"),
			})
			watchQuietLeftovers(s).quietLeftovers()
			for _, p := range all {
				p.wantRunning()
			}
		},
		"a job with more to do after a timer is not quiet": func(s *stage.Stage) {
			all := leaveAll(s, map[string]string{
				"sleeper":   "ready(); time.sleep(3600)",
				"selecter":  "ready(); select.select([], [], [], 3600)",
				"waiter":    "ready(); threading.Event().wait(3600)",
				"alarm":     "signal.signal(signal.SIGALRM, print); signal.alarm(3600); ready(); idle()",
				"scheduler": "threading.Thread(target=time.sleep, args=[3600]).start(); ready(); idle()",
			})
			leftBehind(s, "echo $$ >later.pid; sleep 3600 && echo deploy")
			leftBehind(s, "echo $$ >last.pid; trap : EXIT; sleep 3601")
			all = append(all, awaitProgram(s, "later"))
			last := awaitProgram(s, "last")
			watchQuietLeftovers(s).quietLeftovers()
			for _, p := range all {
				p.wantRunning()
				s.Agtree("why", p.arg()).Want(0, "sleeps on a timer")
			}
			last.awaitGone()
		},
		"a timer is forgotten once its shell has become a bare sleep": func(s *stage.Stage) {
			leftBehind(s, "mkfifo go; echo $$ >job.pid; read -t 600 <>go; exec sleep 600")
			job := awaitProgram(s, "job")
			watchQuietLeftovers(s).quietLeftovers()
			job.wantRunning()
			s.Write("go", "\n")
			job.awaitGone()
		},
		"a stdio server's timer is only housekeeping": func(s *stage.Stage) {
			leftBehind(s, "exec < <(:); exec "+python(s, "docs-mcp", "ready(); time.sleep(3600)"))
			server := awaitProgram(s, "docs-mcp")
			watchQuietLeftovers(s)
			server.awaitGone()
		},
		"time spent paused is not quiet time": func(s *stage.Stage) {
			job := leaveAll(s, map[string]string{"job": "ready(); idle()"})[0]
			s.Agtree("pause", job.arg()).Want(0)
			watchQuietLeftovers(s).quietLeftovers()
			s.Agtree("why", job.arg()).Want(0, "it is paused")
			s.Agtree("resume", job.arg()).Want(0)
			job.awaitGone()
		},
		"an idle agent is quiet until somebody types": func(s *stage.Stage) {
			t := agentThatSays(s, "idle")
			s.Await("it to be quiet", func() bool { return isQuiet(s, "agent quiet:1s") })
			t.Type("hello\r")
			s.Await("the typing to count", func() bool { return !isQuiet(s, "agent quiet:1s") })
		},
		"a busy agent never is": func(s *stage.Stage) {
			agentThatSays(s, "busy")
			watchQuietLeftovers(s).quietLeftovers()
			s.Agtree("why", awaitProgram(s, "agent").arg()).Want(0, "it says that it is busy")
			equal(s, "whether it is quiet", isQuiet(s, "agent quiet:200ms"), false)
		},
		"what release 0.2.0 stored of quiet time still counts": func(s *stage.Stage) {
			job := leaveAll(s, map[string]string{"job": "ready(); idle()"})[0]
			var stored []os.DirEntry
			folder := s.Home + "/.local/state/agtree/quiet/"
			s.Await("a record", func() bool {
				list(s)
				stored, _ = os.ReadDir(folder)
				return len(stored) > 0
			})
			record := fmt.Sprintf(`{"version":1,"data":{"seen_ns":2,"pulses":{"%d@%s":{"cpu_ns":9000000000,"io":7,"active_ns":1}}}}`, job.pid, job.start)
			s.Must(os.WriteFile(folder+stored[0].Name(), []byte(record), 0o600))
			equal(s, "whether it is quiet", strings.Contains(s.Agtree("ls", "--where", "quiet:10s").Stdout, "job.py"), true)
		},
	})
}
