package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

// TestStopping plays the faults that people have reported against agents and
// other tools, on this kernel and on each older one.
func TestStopping(t *testing.T) {
	plays := map[string]func(*stage.Stage){}
	for mode, lack := range map[string]scene.Feature{"native": "", "pidfd": scene.GroupPidfds, "kill": scene.Pidfds} {
		for name, play := range stoppingCases {
			plays[name+" "+mode] = func(s *stage.Stage) {
				s.Under.Deny = lack
				s.Start(witness("bystander"))
				play(s)
				s.Untouched("bystander")
				if got := stop(s, 0, nil, "--dry-run", s.Arg("bystander")).Mode; lack != "" && got != mode && got != "kill" {
					s.Fatalf("the mode is %s without %s", got, lack)
				}
			}
		}
	}
	scenes(t, plays)
}

func lockIsRemoved(stopped bool) func(*stage.Stage) {
	return func(s *stage.Stage) {
		job := claude("agent", proc{Name: "child", OnTerm: scene.CleanUp, Stopped: stopped}, orphan(unmarked(witness("tee"))))
		s.Start(witness("shell", with(job, func(p *proc) { p.Group = true })))
		r := stop(s, 0, patient, s.Arg("agent"))
		equal(s, "its fate", find(s, r.Processes, "child").Fate, "exited")
		if _, err := os.Stat(filepath.Join(s.Dir, "child.lock")); err == nil {
			s.Fatalf("the lock file is still there")
		}
		s.Untouched("shell", "tee")
	}
}

func agentWithTmux(inside ...proc) proc {
	shell := running(witness("shell", inside...), "-bash")
	shell.Terminal = true
	return claude("agent", proc{Name: "tool", Session: true}, orphan(session(running(witness("tmux", shell), "tmux", "new", "-d"))))
}

var stoppingCases = map[string]func(*stage.Stage){
	"tools in their own sessions": func(s *stage.Stage) {
		s.Start(claude("agent", proc{Name: "tool", Session: true, Children: []proc{{Name: "one"}, {Name: "two", Group: true}}}))
		stop(s, 0, patient, s.Arg("agent"))
		s.Gone("agent", "tool", "one", "two")
	},
	"a background job keeps the marker": func(s *stage.Stage) {
		s.Start(claude("agent", orphan(proc{Name: "job"})))
		a := only(s, list(s).Agents)
		job := find(s, a.Processes, "job")
		equal(s, "the job", job.Evidence+" "+job.Mark+" "+a.Verdict, "marker live live")
		stop(s, 0, patient, s.Arg("agent"))
		s.Gone("job")
	},
	"a script shares its group with the agent and a bystander": func(s *stage.Stage) {
		s.Start(witness("script", claude("agent", stubborn(proc{Name: "server"})), witness("sibling"), orphan(witness("job"))))
		stop(s, 0, quick, s.Arg("agent"))
		s.Gone("agent", "server")
		s.Untouched("script", "sibling", "job")
	},
	"the agent leads a pipeline, and is not reaped": func(s *stage.Stage) {
		agent := session(claude("agent", witness("server"), orphan(unmarked(witness("tee")))))
		s.Start(proc{Name: "shell", Stopped: true, Children: []proc{agent}})
		equal(s, "its fate", find(s, stop(s, 0, quick, s.Arg("agent")).Processes, "agent").Fate, "zombie")
		s.Gone("agent", "server")
		s.Untouched("tee")
	},
	"a launcher leads a pipeline, and outlives the agent": func(s *stage.Stage) {
		s.Start(running(witness("launcher", claude("agent"), orphan(witness("tee"))), "npx", "claude"))
		stop(s, 0, quick, s.Arg("agent"))
		s.Gone("launcher", "agent")
		s.Untouched("tee")
	},
	"a launcher forwards nothing": func(s *stage.Stage) {
		core := proc{Name: "core", Argv: []string{"node", "--max-old-space-size=1", "/usr/bin/gemini"}}
		s.Start(running(witness("launcher", core), "node", "/usr/bin/gemini"))
		a := only(s, list(s).Agents)
		equal(s, "the agent's pid", a.PID, s.PID("core"))
		equal(s, "the launcher's mark", find(s, a.Processes, "launcher").Mark, "launcher")
		stop(s, 0, quick, s.Arg("launcher"))
		s.Gone("launcher", "core")
	},
	"the agent exits at once and strands its tools": func(s *stage.Stage) {
		s.Start(claude("agent", unmarked(session(proc{Name: "tool"})), unmarked(proc{Name: "server", Piped: true})))
		stop(s, 0, patient, s.Arg("agent"))
		s.Gone("tool", "server")
	},
	"a child cleans up":         lockIsRemoved(false),
	"a stopped child cleans up": lockIsRemoved(true),
	"a child ignores SIGTERM": func(s *stage.Stage) {
		s.Start(claude("agent", session(witness("child"))))
		child := find(s, stop(s, 0, quick, s.Arg("agent")).Processes, "child")
		equal(s, "its fate", child.Fate+" "+strings.Join(child.Signals, " "), "killed SIGTERM SIGCONT SIGSTOP SIGKILL")
		s.Gone("child")
	},
	"an unmarked supervisor respawns": func(s *stage.Stage) {
		worker := proc{Name: "worker", Session: true, Respawned: true}
		s.Start(claude("agent", unmarked(session(witness("supervisor", worker)))))
		stop(s, 0, quick, s.Arg("agent"))
		s.Gone("supervisor", "worker")
	},
	"a child flees on SIGTERM": func(s *stage.Stage) {
		s.Start(claude("agent", proc{Name: "child", OnTerm: scene.Flee, Children: []proc{cued(session(proc{Name: "fugitive"}))}}))
		stop(s, 0, patient, s.Arg("agent"))
		s.Gone("child", "fugitive")
	},
	"a child forks and exits every millisecond": func(s *stage.Stage) {
		s.Start(with(witness("crowd"), func(p *proc) { p.Sleepers = 300 }))
		for i := range knob("STAGE_ESCAPES", 3) {
			agent := fmt.Sprint("agent", i)
			s.Start(claude(agent, proc{Name: "hopper", Hop: true, HopSessions: true, OnTerm: scene.Witness}))
			equal(s, "whether it hops", s.Alive("hopper"), true)
			if r := stop(s, 0, quick, s.Arg(agent)); s.Alive("hopper") {
				s.Fatalf("it escaped: %+v", r)
			}
		}
		crowd := slices.DeleteFunc(stage.PIDs(), func(pid int) bool { return stage.Stat(pid, 4) != s.Arg("crowd") || stage.Stat(pid, 3) != "S" })
		equal(s, "the bystanders", len(crowd), 300)
	},
	"a child's main thread has exited": func(s *stage.Stage) {
		s.Start(claude("agent", orphan(proc{Name: "child", MainExits: true, OnTerm: scene.Witness})))
		equal(s, "its mark", find(s, only(s, list(s).Agents).Processes, "child").Mark, "live")
		equal(s, "its fate", find(s, stop(s, 0, quick, s.Arg("agent")).Processes, "child").Fate, "killed")
		s.Gone("child")
	},
	"a stranger gets a target's pid and pgid": func(s *stage.Stage) {
		s.Start(stubborn(claude("agent", session(proc{Name: "tool"}), session(witness("last")))))
		s.Start(proc{Name: "squatter", Children: []proc{with(witness("stranger", witness("follower")), func(p *proc) { p.Squat = s.PID("tool") })}})
		stopping := s.Command(slices.Concat([]string{"agtree", "stop", "--yes", s.Arg("agent")}, patient)...)
		wait := s.Begin(stopping)
		awaitTerm(s, "agent")
		s.Kill("tool")
		equal(s, "the stranger's pid", s.PID("stranger"), s.PID("tool"))
		s.Kill("agent")
		awaitTerm(s, "last")
		s.Must(stopping.Process.Signal(syscall.SIGINT))
		wait().Want(0)
		s.Gone("last")
		s.PID("follower")
		s.Untouched("stranger", "follower")
	},
	"the agent started a tmux": func(s *stage.Stage) {
		s.Start(agentWithTmux(witness("work")))
		r := stop(s, 0, quick, s.Arg("agent"))
		equal(s, "the fates", find(s, r.Processes, "tmux").Fate+" "+find(s, r.Processes, "work").Fate, "spared spared")
		s.Gone("agent", "tool")
		stop(s, 0, quick, "--leftovers", "--suspects")
		s.Untouched("tmux", "shell", "work")
		stop(s, 0, quick, s.Arg("tmux"))
		s.Gone("tmux", "shell", "work")
	},
	"the user detaches a job in that tmux": func(s *stage.Stage) {
		s.Start(agentWithTmux(orphan(session(witness("job")))))
		equal(s, "its evidence", find(s, only(s, list(s).Agents).Processes, "job").Evidence, "suspect")
		equal(s, "its fate", find(s, stop(s, 0, quick, s.Arg("agent")).Processes, "job").Fate, "suspect")
		s.Kill("tmux")
		stop(s, 0, quick, "--leftovers")
		s.Untouched("job")
	},
	"one adapter hosts two agents": func(s *stage.Stage) {
		other := stubborn(claude("other", witness("its-server"), orphan(witness("its-job"))))
		adapter := witness("adapter", claude("agent", stubborn(proc{Name: "server"}), orphan(proc{Name: "job"})), other)
		s.Start(running(adapter, "node", "/lib/node_modules/.bin/claude-agent-acp"))
		agents := list(s).Agents
		equal(s, "the agents", fmt.Sprint(len(agents), agents[1].Parent == agents[0].ID, agents[2].Parent == agents[0].ID), "3 true true")
		stop(s, 0, quick, s.Arg("agent"))
		s.Gone("agent", "server", "job")
		s.Untouched("adapter", "other", "its-server", "its-job")
	},
	"a child belongs to root": func(s *stage.Stage) {
		s.NeedTwoUsers()
		tool := proc{Name: "tool", UID: stage.Nobody, Session: true, Children: []proc{witness("daemon"), {Name: "worker", UID: stage.Nobody}}}
		s.Start(with(claude("agent", tool), func(p *proc) { p.UID = stage.Nobody }))
		s.Under.UID = stage.Nobody
		r := stop(s, 1, patient, s.Arg("agent"))
		equal(s, "the result", r.Outcome+" "+find(s, r.Processes, "daemon").Fate, "survivors denied")
		s.Gone("agent", "tool", "worker")
		s.Untouched("daemon")
	},
	"agtree runs inside the target": func(s *stage.Stage) {
		script := s.Write("claude", "agtree stop --yes $$; a=$?; agtree stop --yes $PPID; b=$?\nsh -c 'exec agtree stop --yes $$'; echo alive $a $b $?")
		s.Begin(s.Command("sh", script))().Want(0, "runs inside", "alive 3 3 3")
	},
	"numbers that are not pids": func(s *stage.Stage) {
		pid := s.PID("bystander")
		for target, why := range map[string]string{
			"0": "not a pid", "1": "init", "-1": "not a pid", strconv.Itoa(-pid): "not a pid", strconv.Itoa(1<<32 + pid): "too large",
			"99999999999999999999": "too large", fmt.Sprintf("%d@1", pid): "stale", aThreadOf(s, pid): "thread",
		} {
			// A dry run first: if a guard were broken, that would show it harmlessly.
			s.Agtree("stop", "--dry-run", target).Want(3, "refused", why)
			equal(s, "the outcome", stop(s, 3, nil, target).Outcome, "refused")
		}
	},
	"the agent crashed and its server stays": func(s *stage.Stage) {
		server := proc{Name: "server", Piped: true, Env: []string{"CLAUDECODE=1", "CLAUDE_CODE_SESSION_ID=abc"}}
		older := stubborn(claude("older", with(witness("its-server"), func(p *proc) { p.Env = []string{"CLAUDE_CODE_SESSION_ID=other"} })))
		s.Start(older)
		s.Start(witness("shell", with(claude("agent", server), func(p *proc) { p.Marks, p.Group = false, true }), orphan(witness("job"))))
		s.Kill("agent")
		left := only(s, list(s).Leftovers)
		equal(s, "the leftover", left.Kind+" "+find(s, left.Processes, "server").Mark, "claude leftover")
		stop(s, 0, patient, "--leftovers")
		s.Gone("server")
		s.Untouched("shell", "job", "older", "its-server")
	},
}

func awaitTerm(s *stage.Stage, name string) {
	s.Helper()
	s.Await(name+" to get SIGTERM", func() bool {
		events, _ := s.Events(name)
		return slices.Contains(events, "SIGTERM")
	})
}

func aThreadOf(s *stage.Stage, pid int) string {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	s.Must(err)
	return threads[slices.IndexFunc(threads, func(e os.DirEntry) bool { return e.Name() != strconv.Itoa(pid) })].Name()
}
