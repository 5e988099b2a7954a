package e2e

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

// knob reads a count from the environment, for `make soak`.
func knob(name string, fallback int) int {
	if n, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return n
	}
	return fallback
}

// contained returns the words that run a tree under `agtree run`.
func contained(s *stage.Stage, tree proc, flags ...string) []string {
	return slices.Concat([]string{s.Play(tree), "agtree", "run"}, flags, []string{"--", "actor"})
}

func inOwnSession(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// escapee is out of reach from outside.
var escapee = orphan(session(unmarked(proc{Name: "job"})))

func TestNothingOutlivesRun(t *testing.T) {
	plays := map[string]func(*stage.Stage){}
	for _, ending := range []string{"exit", "SIGTERM", "SIGKILL"} {
		for _, terminal := range []bool{false, true} {
			plays[fmt.Sprint(ending, " terminal ", terminal)] = func(s *stage.Stage) {
				for range knob("STAGE_ESCAPES", 3) {
					s.Clear()
					escape(s, ending, terminal)
				}
			}
		}
	}
	scenes(t, plays)
}

func escape(s *stage.Stage, ending string, terminal bool) {
	hopper := proc{Name: "hopper", Hop: true, HopSessions: true, ClearEnv: true, OnTerm: scene.Witness}
	tree := proc{Name: "command", OnTerm: scene.Flee, Children: []proc{hopper, hopper}}
	argv := contained(s, tree, quick...)
	var front *os.Process
	var wait func()
	if terminal {
		t := s.Terminal(80, 24, argv...)
		front, wait = t.Process, func() { t.Exited(); t.HangUp() }
	} else {
		cmd := inOwnSession(s.Command(argv...))
		result := s.Begin(cmd)
		front, wait = cmd.Process, func() { result() }
	}
	s.AwaitTrees(tree)
	s.Await("the keeper to leave the job", func() bool {
		keeper := stage.Stat(s.PID("command"), 4)
		pid, _ := strconv.Atoi(keeper)
		return stage.Stat(pid, 6) == keeper
	})

	switch ending {
	case "exit":
		s.Signal("command", syscall.SIGTERM)
	case "SIGTERM":
		s.Must(front.Signal(syscall.SIGTERM))
	case "SIGKILL":
		s.Must(syscall.Kill(-front.Pid, syscall.SIGKILL))
		s.AwaitGone("hopper")
	}
	wait()
	s.Gone("hopper")
	s.Await("the wrapper to end", func() bool { return len(stage.PIDs()) == 2 })
}

func TestRun(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"exit statuses": func(s *stage.Stage) {
			quiet := s.Agtree("run", "--", "sh", "-c", "exit 7").Want(7)
			equal(s, "the output", quiet.Stdout+quiet.Stderr, "")
			s.Agtree("run", "no-such-command").Want(127, "not found")
			s.Agtree("run", "--", "/dev/null").Want(126, "cannot be run")
			s.Agtree("run", s.Write("script", "exit 9")).Want(9)
			s.Agtree("run").Want(2, "name a command")
			s.Agtree("run", "--max-mem", "lots", "true").Want(2, "not a size")
			for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGPIPE, syscall.SIGTERM} {
				equal(s, "the fatal signal", s.Agtree("run", "sh", "-c", fmt.Sprintf("ulimit -c 0; kill -%d $$", sig)).Status.Signal(), sig)
			}
			s.Agtree("log").Want(0, "Nothing has been stopped")
		},
		"limits": func(s *stage.Stage) {
			tree := proc{Name: "command", Sleepers: 5, Megabytes: 40}
			s.Begin(s.Command(contained(s, tree, "--deadline", "100ms")...))().Want(124, "deadline")
			s.Begin(s.Command(contained(s, tree, "--max-procs", "5")...))().Want(125, "6 processes", "none left")
			s.Begin(s.Command(contained(s, tree, "--max-mem", "30M")...))().Want(125, "--max-mem 30M")
			s.Begin(s.Command(contained(s, tree, "--max-procs", "6", "--max-mem", "1G", "--deadline", "500ms")...))().Want(124)
		},
		"it says in one line what it cleaned up, and logs it": func(s *stage.Stage) {
			r := s.Begin(s.Command(contained(s, proc{Name: "command", Exits: true, Status: 3, Children: []proc{escapee}})...))()
			equal(s, "the lines", strings.Count(r.Want(3, "cleaned up after actor", "none left").Stderr, "\n"), 1)
			s.Gone("job")
			s.Agtree("log").Want(0, "agtree run actor", "SIGTERM")
		},
		"wrapped twice": func(s *stage.Stage) {
			tree := proc{Name: "command", Children: []proc{escapee}}
			wait := s.Begin(s.Command(contained(s, tree, "agtree", "run")...))
			s.AwaitTrees(tree)
			find(s, only(s, list(s).Agents).Processes, "job")
			s.Kill("command")
			equal(s, "the lines", strings.Count(wait().Want(-1, "none left").Stderr, "\n"), 1)
			s.Gone("job")
		},
		"descriptors pass unchanged, and their ends arrive": runPassesDescriptors,
		"what is spared elsewhere is spared here": func(s *stage.Stage) {
			tree := agentWithTmux(orphan(session(witness("job"))))
			wait := s.Begin(s.Command(contained(s, tree, quick...)...))
			s.AwaitTrees(tree)
			list(s) // or the tool, once stranded, could have come from the tmux too
			s.Kill("agent")
			wait().Want(-1, "2 spared", "1 suspect")
			s.Gone("tool")
			s.Untouched("tmux", "shell", "job")
		},
		"a contained command is an agent, and is stopped through its wrapper": func(s *stage.Stage) {
			for _, force := range []string{"--force=false", "--force"} {
				s.Clear()
				tree := proc{Name: "command", Children: []proc{escapee}}
				wait := s.Begin(s.Command(contained(s, tree)...))
				s.AwaitTrees(tree)
				a := only(s, list(s).Agents)
				equal(s, "the agent", fmt.Sprint(a.PID == s.PID("command"), a.Contained, len(a.Processes)), "true true 3")
				equal(s, "the orphan's mark", find(s, a.Processes, "job").Mark, "live")
				for _, p := range stop(s, 0, patient, force, a.ID).Processes {
					equal(s, "whether the wrapper was killed", p.Command == "agtree run" && p.Fate == "killed", false)
				}
				s.Gone("job")
				equal(s, "whether the wrapper died as its command did", wait().Status.Signaled(), true)
			}
		},
		"one of two contained agents is stopped with its own orphans": func(s *stage.Stage) {
			tree := witness("adapter", claude("agent", orphan(proc{Name: "job"})), stubborn(claude("other", orphan(witness("its-job")))))
			s.Begin(s.Command(contained(s, tree)...))
			s.AwaitTrees(tree)
			stop(s, 0, patient, s.Arg("agent"))
			s.Gone("job")
			s.Untouched("adapter", "other", "its-job")
		},
		"a second SIGTERM forces, and SIGHUP never does": func(s *stage.Stage) {
			cmd := inOwnSession(s.Command(contained(s, witness("command"), patient...)...))
			wait := s.Begin(cmd)
			s.PID("command")
			for range 20 {
				s.Must(cmd.Process.Signal(syscall.SIGHUP))
				nextTick()
			}
			s.Must(cmd.Process.Signal(syscall.SIGTERM))
			s.Must(cmd.Process.Signal(syscall.SIGINT))
			equal(s, "the SIGTERMs", strings.Count(fmt.Sprint(s.Signals("command")), "SIGTERM"), 1)
			s.Await("it to be forced", func() bool {
				return cmd.Process.Signal(syscall.SIGTERM) != nil || stage.Stat(s.PID("command"), 3) == ""
			})
			equal(s, "the fatal signal", wait().Status.Signal(), syscall.SIGKILL)
		},
		"the keeper is killed": func(s *stage.Stage) {
			tree := proc{Name: "command", Children: []proc{escapee}}
			wait := s.Begin(s.Command(s.Play(tree), "sh", "-c", "sleep 100 & echo $!; exec agtree run actor"))
			s.AwaitTrees(tree)
			var keeper, earlier int
			s.Await("the keeper", func() bool {
				_, _ = fmt.Sscan(stage.Stat(s.PID("command"), 4), &keeper)
				out, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/2", keeper))
				return out == os.DevNull
			})
			s.Must(syscall.Kill(keeper, syscall.SIGKILL))
			_, _ = fmt.Sscan(wait().Want(-1, "its keeper died").Stdout, &earlier)
			s.Gone("command", "job")
			equal(s, "the state of the front's earlier child", stage.Stat(earlier, 3), "S")
		},
		"as pid 1 it reaps, and ends on SIGTERM": func(s *stage.Stage) {
			s.Need("mount")
			tree := witness("command", orphan(proc{Name: "brief", Exits: true}), stubborn(escapee))
			cmd := s.Command(s.Play(tree), "sh", "-c", "mount -t proc proc /proc && exec agtree run --budget 400ms actor")
			cmd.SysProcAttr = asPID1()
			wait := s.Begin(cmd)
			s.AwaitTrees(tree)
			s.Await("no zombie", func() bool { return len(stage.PIDs()) == 6 })
			s.Must(cmd.Process.Signal(syscall.SIGTERM))
			wait().Want(128+9, "none left")
		},
		"with no view of its tree it still stops the command": func(s *stage.Stage) {
			cmd := s.Command(contained(s, witness("command"), "--deadline", "200ms", "--grace", "50ms")...)
			cmd.SysProcAttr = asPID1()
			s.Begin(cmd)().Want(124, "may be left")
		},
		"without a subreaper or pidfds it leans on its group and marker": func(s *stage.Stage) {
			tree := proc{Name: "command", Children: []proc{orphan(unmarked(witness("grouped"))), orphan(session(witness("marked")))}}
			inner := scene.Proc{Exec: append([]string{"env"}, contained(s, tree, quick...)...), Deny: scene.Subreapers}
			wait := s.Begin(s.Command("env", s.Play(scene.Proc{Deny: scene.Pidfds, Exec: []string{"env", s.Play(inner), "actor"}}), "actor"))
			s.AwaitTrees(tree)
			s.Signal("command", syscall.SIGTERM)
			equal(s, "the fatal signal", wait().Want(-1, "no other process found").Status.Signal(), syscall.SIGTERM)
			s.Gone("grouped", "marked")
		},
	})
}

func runPassesDescriptors(s *stage.Stage) {
	data := make([]byte, 1<<20)
	for i := range data {
		data[i] = byte(i * 7)
	}
	pipe := func() (r, w *os.File) {
		r, w, err := os.Pipe()
		s.Must(err)
		return r, w
	}
	outR, outW := pipe()
	extraR, extraW := pipe()
	holdR, holdW := pipe()
	cmd := s.Command("agtree", "run", "sh", "-c", `cat; printf %s "$0" >&4; exec 1>&- 4>&-; read x <&3; exit 5`, "\xff\xfe")
	cmd.Stdin, cmd.Stdout, cmd.ExtraFiles = bytes.NewReader(data), outW, []*os.File{holdR, extraW}
	wait := s.Begin(cmd)
	s.Must(outW.Close())
	s.Must(extraW.Close())
	// Both ends arrive while the command still waits on descriptor 3.
	out, _ := io.ReadAll(outR)
	extra, _ := io.ReadAll(extraR)
	equal(s, "whether the bytes are the same", bytes.Equal(out, data) && string(extra) == "\xff\xfe", true)
	s.Must(holdW.Close())
	wait().Want(5)
}
