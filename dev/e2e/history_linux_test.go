package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
)

// These mirror the documented JSON of history.
type (
	pastEvent struct {
		Event, Program, Kind, Ending, Signal, Cause string
		ExitCode                                    *int    `json:"exit_code"`
		Millis                                      int     `json:"duration_ms"`
		CPU                                         float64 `json:"cpu_seconds"`
		Ports                                       []int
	}
	pastAgent struct {
		PID    int
		Gone   bool
		CPU    float64 `json:"cpu_seconds"`
		Events []pastEvent
	}
)

func pastOf(s *stage.Stage, pid int, args ...string) (found pastAgent) {
	var history struct{ Agents []pastAgent }
	s.Agtree(append([]string{"history", "--json"}, args...)...).Want(0).JSON(&history)
	for _, a := range history.Agents {
		if a.PID == pid && !a.Gone {
			found = a
		}
	}
	return found
}

func (a pastAgent) all(event string) []pastEvent {
	return slices.DeleteFunc(slices.Clone(a.Events), func(e pastEvent) bool { return e.Event != event })
}

// endingOf waits for it.
func endingOf(s *stage.Stage, pid int) pastEvent {
	s.Await("an ending", func() bool { return len(pastOf(s, pid).all("ended")) > 0 })
	return pastOf(s, pid).all("ended")[0]
}

func beginRecorded(s *stage.Stage, command string) (*exec.Cmd, func() stage.Result) {
	cmd := s.Command(strings.Fields(command)...)
	wait := s.Begin(cmd)
	s.Await("a first record", func() bool { return pastOf(s, cmd.Process.Pid).PID != 0 })
	return cmd, wait
}

// tellsStatusOfReaped is true from Linux 6.15.
func tellsStatusOfReaped(s *stage.Stage) bool {
	fd := -1
	cmd := exec.Command("true")
	cmd.SysProcAttr = &syscall.SysProcAttr{PidFD: &fd}
	s.Must(cmd.Run())
	defer func() { _ = unix.Close(fd) }()
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	return unix.IoctlPidfdInfo(fd, &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0
}

func recorderOf(s *stage.Stage) string {
	claims, _ := filepath.Glob(s.Home + "/.local/state/agtree/recorder/*.json")
	if len(claims) == 0 {
		return ""
	}
	claim, _ := os.ReadFile(claims[0])
	return string(claim)
}

const burn = `python3 -c 'import time
while time.process_time() < %v: pass' secret`

func TestHistory(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"a night is retold": func(s *stage.Stage) {
			s.Need("python3")
			s.Start(with(witness("editor"), func(p *proc) { p.Listen = "127.0.0.1:3000" }))
			w := startWatcher(s, "out")
			a, command := scriptedAs(s, "claude")
			cmd, _ := beginRecorded(s, command)
			pid := cmd.Process.Pid
			a.run("agtree hook --event start </dev/null")
			a.run("sh " + s.Write("test.sh", "sleep 2.2; "+fmt.Sprintf(burn, 0.5)+"; sleep 0.5; exit 3"))
			s.Write("failed", `{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","error":"listen EADDRINUSE :::3000"}`)
			a.run("agtree hook --event failure <failed >/dev/null; sleep 600 & agtree hook --event waiting </dev/null")
			w.see("waiting for you")
			s.Agtree("pause", strconv.Itoa(pid), "--where", "sleep").Want(0)
			stop(s, 0, quick, strconv.Itoa(pid))

			equal(s, "who ended it", fmt.Sprint(endingOf(s, pid).Ending, " ", endingOf(s, pid).Cause), "stopped command")
			test := pastOf(s, pid).all("job")[0]
			equal(s, fmt.Sprintf("whether %+v is the test", test), test.Program == "sh test.sh" && test.Millis >= 3200 && test.CPU > 0.4, true)
			told := s.Agtree("history").Want(0,
				"  prompt\n", "sh test.sh (python3) ran for", "a command found port :3000 in use, by editor (pid "+s.Arg("editor"),
				"waited for you for", "sleep was paused by you", "ended: stopped by you",
			).Stdout
			equal(s, "whether it has the job's status", strings.Contains(told, "exit status 3") || !tellsStatusOfReaped(s), true)
			equal(s, "whether it has an argument", strings.Contains(s.Agtree("history", "--json").Stdout, "secret"), false)

			equal(s, "the jobs that match", len(pastOf(s, pid, "--where", "test.sh waiting").all("job")), 1)
			equal(s, "the jobs that do not", len(pastOf(s, pid, "--where", ":3000").all("job")), 0)
			s.Agtree("history", "--where", "kind:codex").Want(0, "Nothing matches")
			s.Agtree("history", "--where", "live").Want(2, "history does not record")
		},
		"an ending has its status, where the kernel tells it": func(s *stage.Stage) {
			startWatcher(s, "out")
			a, command := scriptedAs(s, "gemini")
			reaped, wait := beginRecorded(s, command)
			a.Write("gemini.in", "exit 7\n")
			wait()
			if ended := endingOf(s, reaped.Process.Pid); tellsStatusOfReaped(s) {
				equal(s, "the ending", fmt.Sprint(ended.Ending, *ended.ExitCode), "exit7")
			}
			zombie, _ := beginRecorded(s, command)
			s.Must(zombie.Process.Kill())
			equal(s, "the signal", endingOf(s, zombie.Process.Pid).Signal, "SIGKILL")
			s.Agtree("history").Want(0, "ended: killed by SIGKILL")
		},
		"an agent that dies as the kernel kills for memory": func(s *stage.Stage) {
			counters := s.Write("vmstat", "nr_free_pages 1\noom_kill 4\n")
			s.Must(unix.Mount(counters, "/proc/vmstat", "", unix.MS_BIND, ""))
			w := startWatcher(s, "out", "--interval", "1s")
			_, command := scriptedAs(s, "gemini")
			cmd, _ := beginRecorded(s, command)
			s.Must(w.cmd.Process.Signal(syscall.SIGSTOP)) // so that it sees both at once
			s.Write("vmstat", "nr_free_pages 1\noom_kill 5\n")
			s.Must(cmd.Process.Kill())
			s.Must(w.cmd.Process.Signal(syscall.SIGCONT))
			equal(s, "the ending", endingOf(s, cmd.Process.Pid).Ending, "memory")
		},
		"a job between two looks counts in the CPU": func(s *stage.Stage) {
			s.Need("python3")
			a, command := scriptedAs(s, "gemini")
			w := startWatcher(s, "out", "--interval", "500ms")
			cmd, _ := beginRecorded(s, command)
			s.Must(w.cmd.Process.Signal(syscall.SIGSTOP))
			a.run("sh " + s.Write("brief.sh", fmt.Sprintf(burn, 1)) + "; agtree hook --event end </dev/null")
			s.Must(w.cmd.Process.Signal(syscall.SIGCONT))
			w.see(`"status":"idle"`)
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait()
			used := pastOf(s, cmd.Process.Pid).CPU
			equal(s, fmt.Sprintf("whether %.2f s is about 1", used), used > 0.9 && used < 1.4, true)
		},
		"a console records until a watcher does, and nothing is there twice": func(s *stage.Stage) {
			s.Need("python3")
			a, command := scriptedAs(s, "gemini")
			t := console(s, "--interval", "100ms")
			cmd, _ := beginRecorded(s, command)
			a.run("agtree hook --event start </dev/null; sleep 600 &")
			t.See(`sleep 600`)
			w := startWatcher(s, "out", "--interval", "600ms") // under half a second, load is smoothed, and a job's exit cuts that short
			s.Await("the watcher to take over", func() bool { return strings.Contains(recorderOf(s), `"watcher":true`) })
			a.run("sh " + s.Write("work.sh", fmt.Sprintf(burn, 1)+"; sleep 1.5"))
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait()
			s.Await("the console to take over", func() bool { return !strings.Contains(recorderOf(s), `"watcher":true`) })
			t.Type("q")
			t.Exited()
			past := pastOf(s, cmd.Process.Pid)
			equal(s, "the prompts and the jobs", fmt.Sprint(len(past.all("prompt")), len(past.all("job"))), "1 2")
			equal(s, fmt.Sprintf("whether %.2f s is about 1", past.CPU), past.CPU > 0.8 && past.CPU < 1.6, true)
		},
		"with no recorder, or with history off, a stop writes none": func(s *stage.Stage) {
			s.Start(claude("first"), claude("second"))
			stop(s, 0, quick, s.Arg("first"))
			configure(s, "history_age = '0s'\n")
			w := startWatcher(s, "out")
			w.see("agent-started")
			stop(s, 0, quick, s.Arg("second"))
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait()
			equal(s, "whether there is a history", exists(s.Home+"/.local/state/agtree/history"), false)
		},
	})
}
