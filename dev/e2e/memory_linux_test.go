package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/agtree/agtree/dev/stage"
)

// hog starts Perl as an agent, which takes 100 MB and then runs a script. It returns the pid.
func hog(s *stage.Stage, script string) string {
	s.Need("perl")
	s.Begin(s.Command("sh", "-c", `cp "$(command -v perl)" claude`))().Want(0)
	command := s.Command(filepath.Join(s.Home, "claude"), "-e", `$x = "x"; $x x= 1e8; sub ready { mkdir "ready" } `+script)
	s.Begin(command)
	s.Await("its memory", func() bool {
		_, err := os.Stat(filepath.Join(s.Home, "ready"))
		return err == nil
	})
	return strconv.Itoa(command.Process.Pid)
}

func wantOneHog(s *stage.Stage, what string, bytes int64) {
	s.Helper()
	if bytes < 90e6 || bytes > 150e6 {
		s.Fatalf("%s is %d MB, for 100", what, bytes/1e6)
	}
}

func TestMemoryIsWhatAStopWouldFree(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"forks share their pages": func(s *stage.Stage) {
			hog(s, `fork or sleep 99, exit for 1..6; ready; sleep 99`)
			found := list(s).Totals
			wantOneHog(s, "its memory", found.Memory)
			wantOneHog(s, "a seventh of its RSS", found.RSS/7)
		},
		"a limit counts shared pages once": func(s *stage.Stage) {
			s.Need("perl")
			s.Agtree("run", "--max-mem", "200M", "--", "perl", "-e", `$x = "x"; $x x= 1e8; fork or sleep 99, exit for 1..6; sleep 2`).Want(0)
		},
		"forks come and go": func(s *stage.Stage) {
			pid := hog(s, `sub work { fork or select(undef, undef, undef, .01), exit } work for 1..4; ready; wait, work for 1..20000`)
			for range 3 {
				wantOneHog(s, "its memory", list(s).Totals.Memory)
			}
			wantOneHog(s, "what was freed", stop(s, 0, quick, pid).Freed)
		},
		"a fork in mid-stop frees nothing more": func(s *stage.Stage) {
			pid := hog(s, `setpgrp; $SIG{INT} = $SIG{TERM} = sub { $SIG{INT} = $SIG{TERM} = "IGNORE"; fork and exit }; ready; sleep 99 for 1..9`)
			report := stop(s, 0, []string{"--grace", "20s", "--kill-grace", "50ms", "--budget", "60s"}, pid)
			equal(s, "the processes", len(report.Processes), 2)
			wantOneHog(s, "what was freed", report.Freed)
		},
		"a main thread has exited": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "child", MainExits: true}))
			s.Await("its main thread's exit", func() bool { return stage.Stat(s.PID("child"), 3) == "Z" })
			if child := find(s, only(s, list(s).Agents).Processes, "child"); child.RSS == 0 || child.Memory == 0 || child.Memory == child.RSS {
				s.Fatalf("it has an RSS of %d, and %d bytes", child.RSS, child.Memory)
			}
		},
	})
}
