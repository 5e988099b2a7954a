package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

func TestForScripts(t *testing.T) {
	type account struct {
		Ending, Outcome string
		ExitCode        int `json:"exit_code"`
		Proven          bool
		Processes       []member
		Peak            int64   `json:"peak_mem_bytes"`
		CPU             float64 `json:"cpu_seconds"`
	}
	accountOf := func(s *stage.Stage) (a account) {
		written, _ := os.ReadFile(s.Home + "/report")
		s.Must(json.Unmarshal(written, &a))
		return a
	}
	scenes(t, map[string]func(*stage.Stage){
		"status is empty when there is nothing to say": func(s *stage.Stage) {
			s.Start(claude("calm"), witness("stranger", proc{Name: "child"}))
			equal(s, "the status", s.Agtree("status").Want(0).Stdout, "")
			s.Start(claude("agent", session(proc{Name: "tool"})), claude("gone", orphan(proc{Name: "job", Children: []proc{{Name: "worker"}}})))
			s.Kill("gone")
			equal(s, "the status", s.Agtree("status").Want(0).Stdout, "1 live, 2 leftovers\n")
		},
		"wait tells which state was reached": func(s *stage.Stage) {
			a, command := scriptedGemini(s)
			cmd := s.Command(strings.Fields(command)...)
			s.Begin(cmd)
			pid := strconv.Itoa(cmd.Process.Pid)
			a.run("agtree hook --event start </dev/null; sleep 600 &")
			s.Agtree("wait", pid, "--until", "idle,settled", "--timeout", "300ms").Want(1, "timed out")
			waiting := s.Begin(s.Command("agtree", "wait", pid, "--until", "idle, waiting"))
			a.run("agtree hook --event waiting </dev/null")
			equal(s, "what it printed", waiting().Want(0).Stdout, "waiting\n")
			s.Must(cmd.Process.Kill())
			s.Agtree("wait", pid, "--until", "idle").Want(3, "will never be")
			s.Agtree("wait", pid, "--until", "settled", "--timeout", "300ms").Want(1) // its sleep is left
			s.Agtree("wait", pid).Want(0, "gone")
			s.Agtree("wait", pid, "--until", "done").Want(2, "--until takes")
		},
		"wait --next passes over the turn that has ended": func(s *stage.Stage) {
			const turn = "agtree hook --event start </dev/null; agtree hook --event end </dev/null"
			a, command := scriptedGemini(s)
			cmd := s.Command(strings.Fields(command)...)
			s.Begin(cmd)
			pid := strconv.Itoa(cmd.Process.Pid)
			a.run(turn)
			s.Agtree("wait", pid).Want(0, "idle")
			s.Agtree("wait", pid, "--next", "--timeout", "300ms").Want(1, "has not gone to work")
			waiting := s.Begin(s.Command("sh", "-c", "agtree wait --next "+pid+"; : >reached"))
			s.Await("a turn that begins after the wait", func() bool {
				a.run(turn)
				return exists(s.Home + "/reached")
			})
			equal(s, "what it printed", waiting().Stdout, "idle\n")
			s.Must(cmd.Process.Kill())
			s.Agtree("wait", pid, "--next").Want(0, "gone")
		},
		"wait --where takes any agent that matches, also a later one": func(s *stage.Stage) {
			s.Start(claude("calm"))
			s.Agtree("wait", "--where", "kind:gemini", "--until", "settled", "--timeout", "0s").Want(1, "no agent that matches")
			waiting := s.Begin(s.Command("agtree", "wait", "--where", "kind:gemini", "--until", "waiting,gone"))
			a, command := scriptedGemini(s)
			cmd := s.Command(strings.Fields(command)...)
			s.Begin(cmd)
			s.Kill("calm")
			a.run("agtree hook --event start </dev/null; agtree hook --event waiting </dev/null")
			equal(s, "what it printed", waiting().Want(0).Stdout, fmt.Sprintln("waiting", cmd.Process.Pid))
			a.run("agtree wait --where agent --timeout 0s; echo $? >status")
			status, _ := os.ReadFile(s.Home + "/status")
			equal(s, "the status of an agent that waits for itself", string(status), "1\n")
			s.Agtree("wait", "1", "--where", "agent").Want(2, "name what to wait for")
		},
		"ls -q prints the matches, and not their agent": func(s *stage.Stage) {
			s.Start(claude("agent", session(proc{Name: "server", Children: []proc{{Name: "worker"}}})))
			a := only(s, list(s).Agents)
			equal(s, "the match", s.Agtree("ls", "-q", "--where", "server").Want(0).Stdout, find(s, a.Processes, "server").ID+"\n")
			equal(s, "the agent", s.Agtree("ls", "-q", "--where", "agent").Want(0).Stdout, a.ID+"\n")
			equal(s, "the lines without a filter", strings.Count(s.Agtree("ls", "-q").Stdout, "\n"), 3)
			none := s.Agtree("ls", "-q", "--all", "--where", "absent").Want(0)
			equal(s, "what it says of nothing", none.Stdout+none.Stderr, "")
			s.Agtree("ls", "-q", "--json").Want(2, "neither --json")
		},
		"run --fail-on-leak": func(s *stage.Stage) {
			run := func(script string) stage.Result {
				return s.Agtree("run", "--fail-on-leak", "--report", "report", "sh", "-c", script)
			}
			run("sleep 600 &").Want(123, "left running sleep")
			equal(s, "the code in the report", accountOf(s).ExitCode, 123)
			run("sleep 600 & exit 7").Want(7)
			run("true").Want(0)
			run("mkfifo in; (cat in; sleep 0.1) & exec 3>in").Want(0) // which ends by itself, as a stdio server does
			s.Agtree("run", "sh", "-c", "sleep 600 &").Want(0)
		},
		"a report has what the whole tree used": func(s *stage.Stage) {
			const each = 40 << 20
			worker := fmt.Sprintf("import time\nheld = b'x' * %d\nwhile time.process_time() < 0.2: pass\ntime.sleep(2)", each)
			s.Agtree("run", "--report", "report", "sh", "-c", `for i in 1 2 3; do "$0" -c "$1" & done; wait`, s.Program("python3"), worker).Want(0)
			if a := accountOf(s); a.Peak < 3*each || a.Peak > 5*each || a.CPU < 0.6 || a.CPU > 3 {
				s.Fatalf("the report has %d bytes and %v s", a.Peak, a.CPU)
			}
		},
		"an agent under run that finishes cleanly": func(s *stage.Stage) {
			s.Must(syscall.Mkfifo(s.Home+"/go", 0o600))
			run := s.Command("agtree", "run", "--pidfile", "pid", "--report", "report", "--", "sh", s.Write("claude", "sleep 600 & : >up; read x <go; exit 7"))
			ran := s.Begin(run)
			s.Await("it to start", func() bool { return exists(s.Home + "/up") })
			pid, _ := os.ReadFile(s.Home + "/pid")
			equal(s, "the pid file", string(pid), fmt.Sprintln(run.Process.Pid))
			settled, gone := s.Begin(s.Command("agtree", "wait", string(pid), "--until", "settled")), s.Begin(s.Command("agtree", "wait", string(pid)))
			s.Write("go", "\n")
			settled().Want(0, "settled")
			gone().Want(0, "gone")
			ran().Want(7)
			a := accountOf(s)
			equal(s, "the report", fmt.Sprint(a.Ending, " ", a.ExitCode, a.Proven, len(a.Processes), exists(s.Home+"/pid")), "exit 7 true 1 false")
		},
		"a report for every ending": func(s *stage.Stage) {
			for ending, args := range map[string][]string{"exit": {"true"}, "no-start": {"no-such-program"}, "deadline": {"--deadline", "10ms", "sleep", "60"}} {
				r := s.Agtree(append([]string{"run", "--report", "report"}, args...)...)
				equal(s, "the ending and the code", fmt.Sprint(accountOf(s).Ending, accountOf(s).ExitCode), fmt.Sprint(ending, r.Code))
			}
			s.Agtree("run", "--report", "no/report", "touch", "ran").Want(2, "--report")
			s.Agtree("run", "--pidfile", "/dev/null", "touch", "ran").Want(2, "not a regular file")
			equal(s, "whether it ran", exists(s.Home+"/ran"), false)
		},
	})
}
