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
