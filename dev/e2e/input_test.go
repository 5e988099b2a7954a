package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
)

func TestInputAsPeopleTypeIt(t *testing.T) {
	server := func(name string, port int) proc { return proc{Name: name, Listen: "127.0.0.1:" + strconv.Itoa(port)} }
	scenes(t, map[string]func(*stage.Stage){
		"a number without its unit": func(s *stage.Stage) {
			s.Agtree("run", "--max-mem", "512", "--", "true").Want(2, "512 has no unit")
			s.Agtree("run", "--max-mem", "8589934592", "--deadline", "1d", "--", "true").Want(0, "taken as 8.0G")
			s.Agtree("stop", "--grace", "5", "99").Want(2, "5 has no unit")
			s.Agtree("probe", "1", "--since", time.Now().Format("20060102")).Want(2, "looks like a date")
		},
		"a port, as a server prints it": func(s *stage.Stage) {
			s.Start(claude("agent", server("server", 31000)))
			for _, target := range []string{"localhost:31000", "http://127.0.0.1:31000/app"} {
				s.Agtree("stop", "-n", target).Want(0, "Would stop server")
			}
			s.Agtree("stop", "-n", "[::1]:31000").Want(1, "on another address")
			s.Agtree("stop", "-n", "example.com:31000").Want(2, "another machine")
			s.Agtree("stop", "-n", "31000").Want(1, "write :31000")
		},
		"a stranger's pid that is an agent's port": func(s *stage.Stage) {
			s.Start(claude("agent", server("server", 3100)), proc{Name: "parent", Children: []proc{with(witness("stranger"), func(p *proc) { p.Squat = 3100 })}})
			s.PID("stranger")
			s.Agtree("stop", "-y", "3100").Want(3, "ambiguous", ":3100", "3100@")
			s.Agtree("why", "3100").Want(0, "write :3100")
			s.Untouched("stranger")
		},
		"several targets, of which some have gone": func(s *stage.Stage) {
			s.Start(claude("one"), claude("two"), claude("gone"))
			files := []string{"--pidfile", s.Write("1", s.Arg("one")), "--pidfile", s.Write("2", s.Arg("two")), "--pidfile", s.Write("3", s.Arg("gone")), "--pidfile", "none"}
			s.Kill("gone")
			equal(s, "the notes", len(stop(s, 0, patient, append(files, s.Arg("gone"))...).Notes), 3)
			s.Gone("one", "two")
			s.Agtree("stop", "-y", s.Arg("one"), s.Arg("two")).Want(1, "no process has pid")
		},
		"the pid of an agent that has crashed": func(s *stage.Stage) {
			s.Start(claude("agent", orphan(proc{Name: "job"})), claude("other", orphan(witness("theirs"))))
			s.Kill("agent", "other")
			s.Agtree("stop", "-y", s.Arg("agent")).Want(1, "has 1 leftover", "leftovers:"+s.Arg("agent"))
			t := s.Terminal(120, 20, "agtree", "stop", s.Arg("agent"))
			t.See(`Stop the leftovers of claude`)
			t.Type("y\r")
			equal(s, "the exit code", t.Exited().ExitStatus(), 0)
			s.Gone("job")
			s.Untouched("theirs")
		},
		"another user's leftovers": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(claude("agent", orphan(with(witness("job"), func(p *proc) { p.UID = stage.Nobody }))))
			s.Kill("agent")
			s.Agtree("stop", "-y", "--leftovers").Want(0, "only your own leftovers")
			s.Untouched("job")
		},
		"a failure is JSON too": func(s *stage.Stage) {
			for line, want := range map[string]string{
				"why 999 --json": "not-found", "why --json": "failure", "ls --bad --json": "failure", "stop --json 1": "refused", "probe x --json": "failure", "log x --json": "failure",
			} {
				var failure struct {
					Error struct{ Kind, Message string }
				}
				s.Agtree(strings.Fields(line)...).JSON(&failure)
				equal(s, "the error of "+line, failure.Error.Kind, want)
			}
		},
		"a stop through the keeper is proven, unless something is left": func(s *stage.Stage) {
			for i, c := range []struct {
				flag   string
				child  proc
				proven bool
			}{{"-y", proc{Name: "a"}, true}, {"--force", proc{Name: "b"}, true}, {"-y", running(witness("c"), "ssh-agent"), false}} {
				tree := proc{Name: fmt.Sprint("agent", i), Children: []proc{orphan(c.child)}}
				wait := s.Begin(s.Command(s.Play(tree), "agtree", "run", "--", "actor"))
				s.AwaitTrees(tree)
				equal(s, "proven", stop(s, 0, patient, c.flag, s.Arg(tree.Name)).Proven, c.proven)
				wait()
			}
		},
	})
}
