package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

func TestWhatAWatcherRemembers(t *testing.T) {
	const idle = "ready(); idle()"
	tidy := rule("leftover canary", "stop")
	scenes(t, map[string]func(*stage.Stage){
		"a new config of the same size and time is read": func(s *stage.Stage) {
			replace := func(when string) {
				next := s.Write(".config/agtree/next", rule(when, "stop"))
				s.Must(os.Chtimes(next, time.Time{}, time.Unix(1, 0)))
				s.Must(os.Rename(next, s.Home+"/.config/agtree/config.toml"))
			}
			replace("aaaaaa")
			w := startWatcher(s, "said")
			left(s, "first", idle)
			w.see("first.py")
			replace("canary")
			w.passes()
		},
		"what is kept outlasts the stored state, until it is let go": func(s *stage.Stage) {
			job := left(s, "job", idle)
			s.Agtree("keep", job.arg()).Want(0)
			configure(s, rule("leftover", "stop"))
			w := startWatcher(s, "said")
			w.see("left-alone")
			s.Must(os.Rename(s.Home+"/.local/state/agtree", s.Home+"/deleted"))
			w.passes()
			job.wantRunning()
			s.Agtree("ls", "--where", "kept").Want(0, "job.py")
			s.Agtree("keep", "--off", job.arg()).Want(0)
			job.awaitGone()
		},
		"an edit of a rule does not undo a resume": func(s *stage.Stage) {
			job, other := left(s, "job", idle), left(s, "other", idle)
			configure(s, tidy, rule("job.py", "pause", "name = 'hold'"))
			w := startWatcher(s, "said")
			w.see(`"do":"pause"`)
			s.Agtree("resume", job.arg()).Want(0)
			configure(s, tidy, rule("leftover .py", "pause", "name = 'hold'"))
			w.see("read again")
			s.Await("the new rule to act", func() bool { return stage.Stat(other.pid, 3) == "T" })
			job.wantRunning()
		},
		"time that was not watched does not count": func(s *stage.Stage) {
			configure(s, tidy, rule("job.py", "stop", "for = '3s'"))
			w := startWatcher(s, "said")
			job := left(s, "job", idle)
			w.see("job.py")
			w.passes()
			s.Must(w.cmd.Process.Signal(syscall.SIGSTOP))
			time.Sleep(3 * time.Second) // this is the time that is not watched
			continued := time.Now()
			s.Must(w.cmd.Process.Signal(syscall.SIGCONT))
			job.awaitGone()
			equal(s, "whether it waited anew", time.Since(continued) >= 3*time.Second, true)
		},
		"a leftover that polls is announced once": func(s *stage.Stage) {
			leftBehind(s, "while :; do sleep .05; echo >>polls; done")
			w := startWatcher(s, "said")
			w.see(`"event":"leftover"`)
			polls := func() int {
				written, _ := os.ReadFile(s.Home + "/polls")
				return len(written)
			}
			before := polls()
			s.Await("more polls", func() bool { return polls() > before+10 })
			scriptedAgent(s, "")
			w.see("agent-started")
			equal(s, "how often", strings.Count(w.output(), `"event":"leftover"`), 1)
		},
		"the stop that is under way at its end is told of": func(s *stage.Stage) {
			left(s, "slow", `signal.signal(signal.SIGTERM, lambda *_: (note("asked"), until("done"), os._exit(0))); ready(); idle()`)
			s.Write(".config/agtree/config.toml", "grace = '1m'\n"+rule("leftover", "stop"))
			w := startWatcher(s, "said")
			s.Await("the stop to begin", func() bool { return exists(s.Home + "/asked") })
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			s.Write("done", "")
			w.wait()
			equal(s, "its stop events", strings.Count(w.output(), `"event":"stop"`), 1)
		},
	})
}
