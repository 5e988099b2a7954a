package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/vt"
	"github.com/tidwall/gjson"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
)

// filler is a Perl program that ignores SIGTERM, and takes every process slot that comes free for ten seconds.
const filler = `$SIG{TERM} = "IGNORE"; $end = time + 10;
while (time < $end && $n < 300) { $p = fork; if (!defined $p) { open F, ">$ENV{HOME}/full"; select undef, undef, undef, .001 } elsif ($p) { $n++ } else { sleep 60; exit } }
sleep 60`

// cramped returns a command for a user of its own, who has so many process slots.
func cramped(s *stage.Stage, slots int, argv ...string) []string {
	s.NeedTwoUsers()
	s.Need("perl")
	// The count is of the whole machine, where other scenes run meanwhile.
	namespace, err := os.Stat("/proc/self/ns/pid")
	s.Must(err)
	s.Under.UID = 1_000_000 + int(namespace.Sys().(*syscall.Stat_t).Ino%1_000_000)
	return append([]string{s.Program("prlimit"), "--nproc=" + strconv.Itoa(slots)}, argv...)
}

func named(name string) (pids []int) {
	for _, pid := range stage.PIDs() {
		if comm, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); strings.TrimSpace(string(comm)) == name && stage.Stat(pid, 3) != "Z" {
			pids = append(pids, pid)
		}
	}
	return pids
}

func TestAMachineInTrouble(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"run stops a tree that has every slot": func(s *stage.Stage) {
			argv := cramped(s, 100, slices.Concat([]string{"agtree", "run"}, quick, []string{"--", "perl", "-e", filler})...)
			cmd := s.Command(argv...)
			wait := s.Begin(cmd)
			s.Await("the slots to run out", func() bool { return exists(s.Home + "/full") })
			s.Must(cmd.Process.Signal(syscall.SIGTERM))
			wait().Want(-1, "none left")
			equal(s, "what is left", len(named("perl")), 0)
		},
		"the console stops a tree that has every slot": func(s *stage.Stage) {
			s.Write(".config/agtree/config.toml", "grace = '50ms'\nkill_grace = '50ms'\nbudget = '20s'")
			t := s.Terminal(120, 32, cramped(s, 100, "agtree", "--interval", "100ms")...)
			t.See(`No agent`)
			s.Begin(s.Command(cramped(s, 100, "perl", s.Write("claude", filler))...))
			s.Await("the slots to run out", func() bool { return exists(s.Home + "/full") })
			t.See(`x stops`)
			t.Type("x")
			t.See(`Stopped claude`)
		},
		"a watcher stops a tree that has every slot": func(s *stage.Stage) {
			configure(s, rule("agent mem:5M", "stop", "for = '1s'"))
			s.Begin(s.Command(cramped(s, 100, "sh", "-c", "exec agtree watch --interval 100ms >out 2>&1")...))
			w := &watcher{Stage: s, name: "out"}
			s.Await("it to lead", func() bool { return exists(s.Home + "/.local/state/agtree/watch") })
			s.Begin(s.Command(cramped(s, 100, "perl", s.Write("claude", filler))...))
			w.see("by SIGKILL")
			equal(s, "whether the slots ran out, and what is left", fmt.Sprint(exists(s.Home+"/full"), len(named("perl"))), "true 0")
		},
		"history outlasts a full disk": func(s *stage.Stage) {
			state := filepath.Dir(s.Write(".local/state/x", ""))
			s.Must(unix.Mount("none", state, "tmpfs", 0, "size=64k"))
			s.Start(claude("first"), claude("second"))
			equal(s, "whether the disk is full", os.WriteFile(state+"/ballast", make([]byte, 1<<20), 0o600) != nil, true)
			w := startWatcher(s, "out")
			w.see("agent-started")
			s.Kill("first")
			w.see("history cannot be written")
			s.Must(os.Remove(state + "/ballast"))
			s.Kill("second")
			s.Await("both to be recorded", func() bool { return strings.Count(s.Agtree("history").Stdout, "  peak ") == 2 })
		},
		"when memory runs out, what run contains goes first": func(s *stage.Stage) {
			scores := strings.Fields(s.Agtree("run", "--", "cat", "/proc/self/oom_score_adj").Want(0).Stdout)
			own, _ := os.ReadFile("/proc/self/oom_score_adj")
			score, _ := strconv.Atoi(strings.TrimSpace(string(own)))
			equal(s, "the command's score", scores[0], strconv.Itoa(min(score+200, 1000)))
		},
		"stop needs only a few slots": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", witness("tool"))))
			argv := cramped(s, 5, "agtree", "ls")
			s.Begin(s.Command(append([]string{"GOMAXPROCS=1"}, argv...)...))().Want(0, "claude")
			victim := s.Command("perl", s.Write("claude", `$SIG{TERM} = "IGNORE"; open F, ">$ENV{HOME}/up"; sleep 60`))
			s.Begin(victim)
			s.Await("it to start", func() bool { return exists(s.Home + "/up") })
			argv = cramped(s, 6, slices.Concat([]string{"agtree", "stop", "-y", strconv.Itoa(victim.Process.Pid)}, quick)...)
			s.Begin(s.Command(append([]string{"GOMAXPROCS=1"}, argv...)...))().Want(0, "1 process ended")
		},
		"the console stops a tree with no descriptor free": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			t.Type("?") // the first frame comes before the console has opened what it reads keys with
			t.See(`Legend`)
			t.Type("\r")
			t.Miss("Legend")
			open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", t.Process.Pid))
			s.Must(err)
			const inUseByALook = 4
			limit := uint64(len(open) - inUseByALook)
			s.Must(unix.Prlimit(t.Process.Pid, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: limit, Max: limit}, nil))
			t.Type("x")
			t.See(`Stopped claude`)
		},
		"a hook that cannot start blocks no prompt": func(s *stage.Stage) {
			s.Agtree("hook", "install", "claude").Want(0)
			settings, err := os.ReadFile(s.Home + "/.claude/settings.json")
			s.Must(err)
			for _, slots := range []int{1, 2, 3} {
				r := s.Begin(s.Command(cramped(s, slots, "sh", "-c", gjson.GetBytes(settings, "hooks.UserPromptSubmit.0.hooks.0.command").Str)...))()
				equal(s, "what it printed", r.Want(0).Stdout, "")
			}
		},
		"no signal but SIGKILL ends a stop": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent")))
			cmd := s.Command("agtree", "stop", "-y", "--grace", "20s", s.Arg("agent"))
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // or the kernel drops SIGTTIN
			wait := s.Begin(cmd)
			awaitTerm(s, "agent")
			for _, sig := range []syscall.Signal{syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGSYS, syscall.SIGTTIN, syscall.SIGHUP, syscall.SIGINT} {
				s.Must(cmd.Process.Signal(sig))
			}
			wait().Want(0, "1 by SIGKILL")
		},
		"nothing at start-up runs tmux": func(s *stage.Stage) {
			s.Write("bin/tmux", "#!/bin/sh\necho >$HOME/ran")
			t := s.Terminal(80, 24, "PATH="+s.Home+"/bin:"+os.Getenv("PATH"), "TMUX=/none,1,0", "sh", "-c", "agtree --version; agtree")
			t.See(`No agent`)
			equal(s, "whether tmux ran", exists(s.Home+"/ran"), false)
		},
		"a terminal that takes no output does not hold the console": func(s *stage.Stage) {
			t := twoAgents(s, claude("first"))
			tty, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/1", t.Process.Pid), os.O_RDWR|syscall.O_NOCTTY, 0)
			s.Must(err)
			s.Must(unix.IoctlSetInt(int(tty.Fd()), unix.TCXONC, unix.TCOOFF))
			s.Must(t.Process.Signal(syscall.SIGTERM))
			equal(s, "the exit code", t.Exited().ExitStatus(), 0)
		},
		"a stopped process is paused": func(s *stage.Stage) {
			s.Start(claude("agent", with(session(proc{Name: "tool"}), func(p *proc) { p.Stopped = true })))
			s.Agtree("ls").Want(0, s.Arg("tool")+"  paused")
			s.Agtree("ls", "--json").Want(0, `"paused": true`)
			console(s).See(`tool .*‖ paused`)
		},
		"a tracer is blamed for the zombie that it holds": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}))
			runtime.LockOSThread() // a tracer is a thread
			if err := unix.PtraceSeize(s.PID("tool")); err != nil {
				s.Skipf("ptrace: %v", err)
			}
			s.Signal("tool", syscall.SIGKILL)
			s.Await("it to exit", func() bool { return stage.Stat(s.PID("tool"), 3) == "Z" })
			s.Agtree("why", s.Arg("tool")).Want(0, "a debugger or tracer")
		},
		"root leaves nothing of its own in a user's home": func(s *stage.Stage) {
			s.NeedTwoUsers()
			home := s.Home + "/theirs"
			s.Must(errors.Join(os.Mkdir(home, 0o755), os.Chown(home, stage.Nobody, stage.Nobody)))
			s.Start(claude("agent", proc{Name: "tool"}))
			for _, args := range [][]string{{"ls"}, {"doctor"}, {"hook", "install", "claude"}, {"hook", "install", "cline"}, {"stop", "-y", s.Arg("agent")}} {
				s.Begin(s.Command(append([]string{"HOME=" + home, "agtree"}, args...)...))().Want(0)
			}
			count := 0
			s.Must(filepath.Walk(home, func(path string, info os.FileInfo, err error) error {
				count++
				equal(s, "the owner of "+path, info.Sys().(*syscall.Stat_t).Uid, stage.Nobody)
				return err
			}))
			equal(s, "whether anything was made", count > 10, true)
		},
	})
}

func TestACrashRestoresTheTerminal(t *testing.T) {
	crash := func(trace string, cause func(s *stage.Stage, t *stage.Terminal, pid int)) func(*stage.Stage) {
		return func(s *stage.Stage) {
			// With echo, the rest of a flood of keys would bury the trace. The screen is tall for the trace's sake; the console gets 40 rows of it.
			t := s.Terminal(100, 3000, "sh", "-c", "stty -echo rows 40; agtree --all --interval 100ms; stty -a >modes; echo ended; sleep 60")
			t.See(`NAME +STATUS`)
			s.Await("the guard", func() bool { return len(named("agtree-guard")) == 1 })
			cause(s, t, named("agtree")[0])
			t.See(trace)
			s.Await("the main screen", func() (main bool) {
				t.Inspect(func(e *vt.Emulator) { main = !e.IsAltScreen() })
				return main
			})
			if trace != "" { // after SIGKILL, nothing holds the shell back
				t.See(`ended`)
				modes, _ := os.ReadFile(s.Home + "/modes")
				equal(s, "whether it is still raw", strings.Contains(string(modes), "-icanon"), false)
			}
		}
	}
	signal := func(sig syscall.Signal) func(*stage.Stage, *stage.Terminal, int) {
		return func(s *stage.Stage, _ *stage.Terminal, pid int) { s.Must(syscall.Kill(pid, sig)) }
	}
	scenes(t, map[string]func(*stage.Stage){
		"SIGABRT": crash(`^SIGABRT: .*\n\ngoroutine \d+`, signal(syscall.SIGABRT)),
		"SIGKILL": crash("", signal(syscall.SIGKILL)),
		"out of memory": crash(`^fatal error: `, func(s *stage.Stage, t *stage.Terminal, pid int) {
			s.Must(unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: 1 << 20, Max: 1 << 20}, nil))
			t.Type("\x1b[200~" + strings.Repeat("x", 1<<11))
			go t.Flood(strings.Repeat("x", 32<<20))
		}),
	})
}
