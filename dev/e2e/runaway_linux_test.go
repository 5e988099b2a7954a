package e2e

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
)

// smallMachine makes /proc/meminfo tell of 2,000 MB, of which so many are available but for what Python programs really have.
// So memory gets short under 200 MB, and never runs out.
func smallMachine(s *stage.Stage, megabytes int) {
	path := s.Write("meminfo", "")
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	s.Must(err)
	update := func() {
		left := max(megabytes<<10-kilobytesOfPython(), 1)
		_, _ = file.WriteAt(fmt.Appendf(nil, "MemTotal: %9d kB\nMemAvailable: %9d kB\n", 2000<<10, left), 0)
	}
	update()
	s.Must(unix.Mount(path, "/proc/meminfo", "", unix.MS_BIND, ""))
	go func() {
		for range time.Tick(20 * time.Millisecond) {
			update()
		}
	}()
}

var pythonSize = regexp.MustCompile(`(?s)^Name:\s*python.*RssAnon:\s*(\d+)`)

func kilobytesOfPython() (total int) {
	for _, pid := range stage.PIDs() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if found := pythonSize.FindSubmatch(status); found != nil {
			size, _ := strconv.Atoi(string(found[1]))
			total += size
		}
	}
	return total
}

// grows is a program that takes 20 MB a second once the file go exists, up to 400.
const grows = `ready(); until("go"); held = []
for _ in range(400): held.append(b"x" * (1 << 20)); time.sleep(.05)
idle()`

// noting makes a program leave the file NAME.continued when it is resumed.
const noting = `signal.signal(signal.SIGCONT, lambda *_: note(os.path.basename(sys.argv[0])[:-3] + ".continued"))
`

// guardMemory starts a watcher with a rule on runaways, and then lets the programs grow.
func guardMemory(s *stage.Stage, rule string, args ...string) *watcher {
	configure(s, rule)
	w := startWatcher(s, "said", args...)
	w.see("agent-started")
	s.Write("go", "")
	return w
}

func scoreOf(p program) string {
	score, _ := os.ReadFile("/proc/" + p.arg() + "/oom_score_adj")
	return strings.TrimSpace(string(score))
}

func awaitScore(p program, want string) {
	p.Helper()
	p.Await(p.name+" to have the score "+want, func() bool { return scoreOf(p) == want })
}

func TestARuleOnRunaways(t *testing.T) {
	outOfMemory := rule("is:runaway", "stop", "name = 'oom'")
	scenes(t, map[string]func(*stage.Stage){
		"it stops the job that grows, says why, and does so again": func(s *stage.Stage) {
			smallMachine(s, 330)
			users(s, "editor", `held = b"x" * (60 << 20); ready(); idle()`)
			again := "echo $$ >agent.pid; tool bash -c '" + python(s, "first", grows) + " secret; :'; wait $!; tool " + python(s, "second", grows)
			agent := scriptedAgent(s, tools(s, map[string]string{"server": server})+again)
			first := awaitProgram(s, "first")
			w := guardMemory(s, outOfMemory)
			first.awaitGone()
			w.see(`"kind":"runaway"`, `"bytes_per_second":`, `"available_bytes":`, `"event":"stop"`)
			awaitProgram(s, "second").awaitGone()
			log := s.Agtree("log").Want(0, "By rule oom", "because memory is short: python3 first.py (pid", " a second, with ").Stdout
			equal(s, "whether the log has an argument", strings.Contains(log, "secret"), false)
			for _, p := range []program{agent, awaitProgram(s, "editor"), awaitProgram(s, "server")} {
				p.wantRunning()
			}
		},
		"a client does not protect it, and the user gets a notice": func(s *stage.Stage) {
			s.Need("tmux")
			s.Must(os.Setenv("TMUX_TMPDIR", s.Home))
			t := s.Terminal(250, 24, "tmux", "-f", "/dev/null", "new", "sleep 60")
			t.See(`sleep|\[0\]`)
			smallMachine(s, 260)
			growingServer := strings.Replace(server, "ready(); held = []\nwhile True: held.append(server.accept())", grows, 1)
			scriptedAgent(s, tools(s, map[string]string{"hog": growingServer}))
			users(s, "browser", clientOf("hog"))
			client := awaitProgram(s, "browser")
			guardMemory(s, outOfMemory)
			t.See(`agtree: oom: stop: python3 hog.py .* grew by .* a second, with .* left`)
			awaitProgram(s, "hog").awaitGone()
			client.awaitGone()
		},
		"workers whose shell has exited count as one": func(s *stage.Stage) {
			smallMachine(s, 290)
			command := python(s, "quiet", "ready(); idle()") + " & "
			for i := range 4 {
				command += python(s, fmt.Sprint("worker", i), grows) + " & "
			}
			scriptedAgent(s, "detached bash -c '"+command+"'")
			last, quiet := awaitProgram(s, "worker3"), awaitProgram(s, "quiet")
			guardMemory(s, outOfMemory).see(`"event":"stop"`)
			last.wantGone()
			quiet.wantRunning()
		},
		"below a delicate command only what grows is stopped": func(s *stage.Stage) {
			smallMachine(s, 260)
			hook := fmt.Sprintf("ready(); subprocess.run(%q.split()); note('unwound')", python(s, "hog", grows))
			scriptedAgent(s, "tool "+pythonAs(s, "pre-commit", "hook", hook))
			hog := awaitProgram(s, "hog")
			guardMemory(s, outOfMemory).see(`"event":"stop"`)
			hog.wantGone()
			s.Await("the command to unwind", func() bool { return exists(s.Home + "/unwound") })
		},
		"safe leftovers go first, and the job is resumed once": func(s *stage.Stage) {
			smallMachine(s, 390)
			leftover := left(s, "leftover", `held_too = b"x" * (150 << 20)`+"\n"+server)
			scriptedAgent(s, tools(s, map[string]string{"hog": noting + grows}))
			hog := awaitProgram(s, "hog")
			configure(s, outOfMemory, rule("is:problem leftover", "run", "command = ['true']"))
			w := startWatcher(s, "said")
			s.Await("the leftover to be safe", func() bool { return awaitProblem(s, "leftover", "leftover").Safe })
			w.see(`"do":"run"`)
			s.Write("go", "")
			w.see("so it may go on")
			leftover.wantGone()
			s.Await("the job to be resumed", func() bool { return exists(s.Home + "/hog.continued") })
			hog.awaitGone()
		},
		"nothing stays paused if the watcher is asked to exit": func(s *stage.Stage) {
			smallMachine(s, 260)
			scriptedAgent(s, tools(s, map[string]string{"hog": "for sig in 2, 15: signal.signal(sig, signal.SIG_IGN)\n" + grows}))
			hog := awaitProgram(s, "hog")
			s.Write(".config/agtree/config.toml", outOfMemory) // with graces that last
			w := startWatcher(s, "said")
			s.Write("go", "")
			w.see(`"event":"rule"`)
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait().Want(0)
			hog.wantGone()
		},
		"a rule that pauses does so once": func(s *stage.Stage) {
			smallMachine(s, 260)
			scriptedAgent(s, tools(s, map[string]string{"hog": grows}))
			hog := awaitProgram(s, "hog")
			w := guardMemory(s, rule("is:runaway", "pause"))
			w.see(`"do":"pause"`)
			s.Agtree("log").Want(0, "1 process paused", "because memory is short")
			s.Agtree("resume", hog.arg()).Want(0, "resumed")
			awaitProblem(s, "runaway", "hog")
			awaitProblem(s, "runaway", "hog")
			hog.wantRunning()
		},
		"a dry run changes nothing": func(s *stage.Stage) {
			smallMachine(s, 260)
			agent := scriptedAgent(s, tools(s, map[string]string{"hog": noting + grows}))
			guardMemory(s, outOfMemory, "--dry-run").see(`"dry_run":true`)
			hog := awaitProgram(s, "hog")
			hog.wantRunning()
			wantFile(s, "hog.continued", false)
			equal(s, "its score", scoreOf(hog), scoreOf(agent))
		},
		"jobs have a higher score while it is on": func(s *stage.Stage) {
			const idle = "ready(); idle()"
			parent := fmt.Sprintf("ready(); until('go'); subprocess.Popen(%q, shell=True); idle()", "exec "+pythonAs(s, "ssh-agent", "shared", idle))
			agent := scriptedAgent(s, tools(s, map[string]string{"job": parent, "kept": idle}))
			job, kept, usual := awaitProgram(s, "job"), awaitProgram(s, "kept"), scoreOf(agent)
			configure(s, outOfMemory)
			w := startWatcher(s, "said")
			awaitScore(job, "801")
			awaitScore(kept, "801")
			s.Write("go", "")
			s.Agtree("keep", kept.arg()).Want(0)
			awaitScore(awaitProgram(s, "shared"), usual)
			awaitScore(kept, usual)
			equal(s, "the agent's score", scoreOf(agent), usual)
			s.Must(w.cmd.Process.Signal(syscall.SIGTERM))
			w.wait().Want(0)
			equal(s, "the job's score afterwards", scoreOf(job), usual)
		},
	})
}

// In each scene something that must stay is the cause, and a job of an agent grows a little beside it.
func TestWhatARuleOnRunawaysLeaves(t *testing.T) {
	leaves := func(reason, filter string, start func(s *stage.Stage, cause string) (script string)) func(*stage.Stage) {
		return func(s *stage.Stage) {
			smallMachine(s, 260)
			script := start(s, noting+grows)
			agent := scriptedAgent(s, script+"\n"+tools(s, map[string]string{"build": noting + strings.Replace(grows, "1 << 20", "1 << 17", 1)}))
			cause, build := awaitProgram(s, "cause"), awaitProgram(s, "build")
			guardMemory(s, rule(filter, "stop")).see(`"event":"left-alone"`, "(pid "+cause.arg()+") grew by", reason)
			if filter == "is:runaway" {
				awaitScore(build, scoreOf(agent))
				s.Agtree("ls").Want(0, "memory is short", reason)
			}
			for _, p := range []program{cause, build} {
				p.wantRunning()
				wantFile(s, p.name+".continued", false)
			}
		}
	}
	scenes(t, map[string]func(*stage.Stage){
		"the user's program": leaves("belongs to no agent", "is:runaway", func(s *stage.Stage, cause string) string {
			users(s, "cause", cause)
			return ""
		}),
		"an agent": leaves("the agent itself", "is:runaway", func(s *stage.Stage, cause string) string {
			detach(s, "exec "+pythonAs(s, "codex", "cause", cause))
			return ""
		}),
		"a spared program": leaves("it is spared", "is:runaway", func(s *stage.Stage, cause string) string {
			return "detached " + pythonAs(s, "ssh-agent", "cause", cause)
		}),
		"a suspect": leaves("only a suspect", "is:runaway", func(s *stage.Stage, cause string) string {
			return "setsid -f env -i HOME=$HOME PATH=$PATH " + python(s, "cause", cause)
		}),
		"a kept job": leaves("it is kept", "is:runaway", func(s *stage.Stage, cause string) string {
			return "tool " + python(s, "cause", cause) + "; agtree keep $!"
		}),
		"a job that the filter does not match": leaves("does not match", "is:runaway leftover", func(s *stage.Stage, cause string) string {
			return "tool " + python(s, "cause", cause)
		}),
	})
}

func TestARunawayWithoutARule(t *testing.T) {
	begin := func(s *stage.Stage) (hog, large program) {
		smallMachine(s, 360)
		large = left(s, "large", `held = b"x" * (120 << 20); ready(); idle()`)
		scriptedAgent(s, tools(s, map[string]string{"hog": grows}))
		return awaitProgram(s, "hog"), large
	}
	scenes(t, map[string]func(*stage.Stage){
		"ls has it first, and nothing is stopped": func(s *stage.Stage) {
			hog, _ := begin(s)
			w := guardMemory(s, "")
			awaitProblem(s, "runaway", "hog")
			equal(s, "the first problem", problemsNow(s)[0].Kind, "runaway")
			s.Agtree("ls").Want(0, "runaway +", "`agtree stop "+hog.arg()+"` stops it")
			w.see(`"event":"problem"`, `"kind":"runaway"`)
			hog.wantRunning()
			stop(s, 0, quick, "--where", "is:runaway")
			hog.wantGone()
		},
		"one key of the console stops it, wherever the cursor is": func(s *stage.Stage) {
			hog, large := begin(s)
			t := console(s)
			t.See(`large.py`)
			t.Type("!")
			t.See(`no job is running away`)
			s.Write("go", "")
			t.See(`Press ! to stop the cause: python3 hog.py grew by`)
			t.Type("!")
			t.See(`Stopped python3 hog.py`)
			hog.wantGone()
			large.wantRunning()
		},
	})
}
