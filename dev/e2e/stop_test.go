package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

func TestStopCommand(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"a dry run and a missing --yes send nothing": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", witness("tool"))))
			r := stop(s, 0, nil, "--dry-run", s.Arg("agent"))
			equal(s, "the result", r.Outcome+" "+find(s, r.Processes, "tool").Fate, "planned planned")
			s.Agtree("stop", s.Arg("agent")).Want(2, "--yes")
			s.Agtree("stop").Want(2, "name what to stop")
			s.Agtree("stop", "claude code").Want(2, "is not a target")
			s.Agtree("stop", "--yes", "--grace", "-1s", s.Arg("agent")).Want(2, "negative")
			s.Agtree("stop", "--yes", "30000").Want(1, "no process has pid")
			s.Agtree("stop", "--yes", s.Arg("agent"), "1").Want(3)
			s.Untouched("agent", "tool")
		},
		"a dry run gives the plan's cautions": func(s *stage.Stage) {
			s.Start(witness("stranger"))
			s.Agtree("stop", "--dry-run", s.Arg("stranger")).Want(0, "Careful: this belongs to no agent.")
			s.Agtree("stop", "--dry-run", "--json", s.Arg("stranger")).Want(0, `"cautions": [`, "this belongs to no agent")
		},
		"it asks on a terminal, shows progress, and Ctrl-C forces": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", witness("tool"))))
			argv := slices.Concat([]string{"agtree", "stop", only(s, list(s).Agents).ID}, patient)
			t := s.Terminal(100, 20, argv...)
			t.See(`planned +\d+ +tool`, `\[y/N\]`)
			t.Type("\r")
			equal(s, "the exit code", t.Exited().ExitStatus(), 1)
			s.Untouched("agent", "tool")

			t = s.Terminal(100, 20, argv...)
			t.See(`\[y/N\]`)
			t.Type("y\r")
			t.See(`Stopping: cancel .* of 20s, 2 left`)
			t.Type("\x03")
			t.See(`Stopped claude \d+: 2 processes ended, 2 by SIGKILL`)
			equal(s, "the exit code", t.Exited().ExitStatus(), 0)
			s.Gone("agent", "tool")
		},
		"cancel reaches the head alone, and term everyone once": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", witness("server"), session(witness("tool", witness("worker"))))))
			stopping := s.Command(slices.Concat([]string{"agtree", "stop", "--yes", s.Arg("agent")}, patient)...)
			wait := s.Begin(stopping)
			awaitTerm(s, "agent")
			s.Untouched("server", "tool", "worker")
			s.Kill("agent")
			for _, name := range []string{"server", "tool", "worker"} {
				awaitTerm(s, name)
				equal(s, "how many SIGTERMs "+name+" got", strings.Count(fmt.Sprint(s.Signals(name)), "SIGTERM"), 1)
			}
			s.Must(stopping.Process.Signal(syscall.SIGINT))
			wait().Want(0)
		},
		"force kills without a SIGTERM, and names the terminal to reset": func(s *stage.Stage) {
			s.Start(proc{Name: "terminal", Children: []proc{with(stubborn(claude("agent")), func(p *proc) { p.Terminal = true })}})
			r := stop(s, 0, patient, "--force", s.Arg("agent"))
			equal(s, "the signals", fmt.Sprint(find(s, r.Processes, "agent").Signals), "[SIGSTOP SIGKILL]")
			equal(s, "whether it says reset", strings.Contains(fmt.Sprint(r.Notes), "reset"), true)
		},
		"a shell's trap finishes its cleanup": func(s *stage.Stage) {
			s.Write("tool", "trap 'sleep 0.2 && rm lock; exit' TERM; touch lock; while :; do sleep 1; done")
			agent := s.Command("sh", s.Write("claude", "sh tool & wait"))
			wait, lock := s.Begin(agent), filepath.Join(s.Home, "lock")
			s.Await("the lock", func() bool { return exists(lock) })
			stop(s, 0, patient, fmt.Sprint(agent.Process.Pid))
			wait()
			equal(s, "whether the lock remains", exists(lock), false)
		},
		"a subtree goes with its session, and its agent stays": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", session(proc{Name: "tool", Children: []proc{orphan(proc{Name: "job"})}}), orphan(witness("other")))))
			stop(s, 0, patient, s.Arg("tool"))
			s.Gone("tool", "job")
			s.Untouched("agent", "other")
		},
		"a zombie names the parent that must reap it": func(s *stage.Stage) {
			s.Start(claude("agent", witness("parent", proc{Name: "dead", Zombie: true})))
			dead := find(s, stop(s, 0, patient, s.Arg("dead")).Processes, "dead")
			equal(s, "its fate", dead.Fate+": "+dead.Detail, "zombie: its parent parent, pid "+s.Arg("parent")+", must reap it")
			s.Untouched("parent")
		},
		"a process that cannot die is stuck, within the budget": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}))
			holdAtExit(s, s.PID("tool"))
			r := stop(s, 1, []string{"--budget", "500ms"}, s.Arg("agent"))
			equal(s, "the result", r.Outcome+" "+find(s, r.Processes, "tool").Fate, "survivors stuck")
		},
		"a hopper with no marker is caught by its group": func(s *stage.Stage) {
			s.Start(claude("agent", unmarked(session(proc{Name: "tool", Children: []proc{{Name: "hopper", Hop: true, OnTerm: scene.Witness}}}))))
			if stop(s, 0, nil, "--dry-run", s.Arg("agent")).Mode != "pidfd-group" {
				s.Skipf("this kernel has no group pidfds")
			}
			stop(s, 0, quick, s.Arg("agent"))
			s.Gone("hopper")
		},
		"ports":     stopByPort,
		"pid files": stopByPIDFile,
		"the log":   stopsAreLogged,
		"state that is damaged or unwritable costs a warning": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}), claude("second"))
			list(s)
			seen, _ := filepath.Glob(s.Home + "/.local/state/agtree/seen/*.json")
			s.Must(os.WriteFile(seen[0], []byte(`{"version": 1, "data": [`), 0o600))
			s.Agtree("stop", "--yes", s.Arg("agent")).Want(0, "warning", "damaged")
			s.Begin(s.Command("XDG_STATE_HOME="+s.Write("file", ""), "agtree", "stop", "--yes", s.Arg("second")))().Want(0, "cannot be logged")
			s.Gone("agent", "tool", "second")
		},
		"more targets than descriptors": func(s *stage.Stage) {
			s.Start(claude("agent", with(witness("many"), func(p *proc) { p.Sleepers = 200 })))
			s.Under.Files = 32
			equal(s, "the processes", len(stop(s, 0, quick, s.Arg("agent")).Processes), 202)
			s.Gone("many")
		},
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func stopByPort(s *stage.Stage) {
	listen := func(p proc, address string) proc { return with(p, func(p *proc) { p.Listen = address }) }
	database := orphan(session(running(listen(witness("database"), "127.0.0.1:5432"), "postgres", "-D", "data")))
	s.Start(stubborn(claude("agent", orphan(listen(proc{Name: "server"}, "127.0.0.1:3000")), listen(proc{Name: "six"}, ":3006"), database)))
	a := only(s, list(s).Agents)
	equal(s, "the ports", fmt.Sprint(find(s, a.Processes, "server").Ports, find(s, a.Processes, "six").Ports), "[3000] [3006]")
	s.Agtree("why", ":3000").Want(0, "claude "+s.Arg("agent"), "marker")
	s.Agtree("why", ":3001").Want(1, "port 3001")
	s.Agtree("why", "--json", "1").Want(0, `"agent": null`)
	s.Agtree("stop", "--yes", ":5432").Want(3, "spared", "name its pid")
	s.Agtree("stop", "--yes", ":70000").Want(2, "not a port")
	equal(s, "the freed ports", fmt.Sprint(stop(s, 0, patient, ":3000", ":3006").FreedPorts), "[3000 3006]")
	s.Gone("server", "six")
	s.Untouched("agent", "database")
}

func stopByPIDFile(s *stage.Stage) {
	s.Start(stubborn(claude("agent")))
	pid := s.Arg("agent")
	for _, content := range []string{pid, pid + "\r\n", "\ufeff" + pid + "\n", "\n  " + pid + " \t\n/var/data\n5432\n", only(s, list(s).Agents).ID} {
		find(s, stop(s, 0, nil, "--dry-run", "--pidfile", s.Write("pid", content)).Processes, "agent")
	}
	for content, cause := range map[string]string{
		"": "empty", " \r\n": "empty", pid + "x": "corrupt", "\x00\x00": "corrupt", ":80": "corrupt", "-1": "not a pid", "1": "init", "30000": "stale",
	} {
		s.Agtree("stop", "--yes", "--pidfile", s.Write("pid", content)).Want(3, cause)
	}
	old := s.Write("pid", pid)
	s.Must(os.Chtimes(old, time.Time{}, time.Now().Add(-time.Hour)))
	s.Agtree("stop", "--yes", "--pidfile", old).Want(3, "stale", "before pid")
	s.Must(syscall.Mkfifo(old+".fifo", 0o600))
	s.Agtree("stop", "--yes", "--pidfile", old+".fifo").Want(3, "not a regular file")
	s.Agtree("stop", "--yes", "--pidfile", old+".none").Want(1, "no pid file")
	s.Untouched("agent")
	stop(s, 0, quick, "--pidfile", s.Write("pid", pid))
	s.Gone("agent")
}

func stopsAreLogged(s *stage.Stage) {
	s.Start(stubborn(claude("agent", running(proc{Name: "tool", Env: []string{"TOKEN=hunter2"}}, "curl", "--user", "me:hunter2"))))
	stopping := s.Command(slices.Concat([]string{"agtree", "stop", "--yes", s.Arg("agent")}, patient)...)
	wait := s.Begin(stopping)
	awaitTerm(s, "agent")
	s.Agtree("log").Want(0, "unfinished", "planned")
	s.Must(stopping.Process.Signal(syscall.SIGINT))
	wait().Want(0)

	var log struct{ Stops []report }
	s.Agtree("log", "--json").Want(0).JSON(&log)
	equal(s, "the log", fmt.Sprint(len(log.Stops), log.Stops[0].Outcome), "1stopped")
	equal(s, "the agent's signals", fmt.Sprint(find(s, log.Stops[0].Processes, "agent").Signals), "[SIGTERM SIGCONT SIGSTOP SIGKILL]")
	files, _ := filepath.Glob(s.Home + "/.local/state/agtree/*/*")
	equal(s, "the number of files", len(files), 2)
	for _, path := range files {
		content, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		equal(s, "the mode and any secret of "+path, fmt.Sprint(info.Mode(), strings.Contains(string(content), "hunter2")), "-rw------- false")
	}
}
