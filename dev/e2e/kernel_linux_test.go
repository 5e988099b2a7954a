package e2e

import (
	"fmt"
	"os"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage"
)

// holdAtExit traces a process, so that even SIGKILL leaves it in being.
func holdAtExit(s *stage.Stage, pid int) {
	runtime.LockOSThread()
	if _, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_SEIZE, uintptr(pid), 0, unix.PTRACE_O_TRACEEXIT, 0, 0); errno != 0 {
		s.Skipf("ptrace: %v", errno)
	}
}

func asPID1() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID, Unshareflags: unix.CLONE_NEWNS}
}

func underHidepid(level string) func(*stage.Stage) {
	return func(s *stage.Stage) {
		s.NeedTwoUsers()
		mine := func(p proc) proc { return with(p, func(p *proc) { p.UID = stage.Nobody }) }
		s.Start(mine(claude("idle")), mine(claude("agent", mine(proc{Name: "tool"}), witness("roots"))), stubborn(claude("foreign")))
		s.Must(unix.Mount("", "/proc", "", unix.MS_REMOUNT, "hidepid="+level))
		s.Under.UID = stage.Nobody
		l := list(s)
		equal(s, "the listing", fmt.Sprint(l.Complete, len(l.Agents)), "false 2")
		s.Agtree("ls").Want(0, "restricted", "hidepid")
		s.Agtree("probe", s.Arg("agent")).Want(1, "live")
		s.Agtree("probe", s.Arg("idle")).Want(3, "unknown", "hidepid")
		s.Agtree("stop", "--yes", s.Arg("foreign")).Want(3, "cannot be identified")
		s.Agtree("doctor").Want(0, "limited  hidepid")
		s.Agtree("stop", "--yes", s.Arg("agent")).Want(0, "may be missed")
		s.Gone("agent", "tool")
		s.Untouched("foreign", "roots")
	}
}

func TestRestrictedMachines(t *testing.T) {
	scenes(t, map[string]func(*stage.Stage){
		"hidepid 1": underHidepid("1"),
		"hidepid 2": underHidepid("2"),
		"another user's details are denied": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(stubborn(claude("agent", witness("tool"))), claude("gone", witness("leftover")))
			s.Kill("gone")
			s.Under.UID = stage.Nobody
			find(s, only(s, list(s).Agents).Processes, "tool")
			equal(s, "its fate", find(s, stop(s, 1, patient, s.Arg("agent")).Processes, "agent").Fate, "denied")
			s.Untouched("agent", "tool")
		},
		"--leftovers takes only the caller's own": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(claude("gone", with(witness("theirs"), func(p *proc) { p.UID = stage.Nobody }), proc{Name: "mine"}))
			s.Kill("gone")
			stop(s, 0, patient, "--leftovers")
			s.Gone("mine")
			s.Untouched("theirs")
		},
		"/proc is another namespace's": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent")))
			for code, args := range [][]string{0: {"ls"}, 2: {"doctor"}, 3: {"stop", "--yes", s.Arg("agent")}} {
				if args != nil {
					cmd := s.Command(append([]string{"agtree"}, args...)...)
					cmd.SysProcAttr = asPID1()
					s.Begin(cmd)().Want(code, map[bool]string{true: "claude", false: "another PID namespace"}[code == 0])
				}
			}
			s.Untouched("agent")
		},
		"a cmdline never returns": func(s *stage.Stage) {
			s.Start(claude("agent", witness("tool"), cued(proc{Name: "later"})))
			fifo := s.Home + "/fifo"
			s.Must(unix.Mkfifo(fifo, 0o600))
			for _, name := range []string{"agent", "tool"} {
				s.Must(unix.Mount(fifo, "/proc/"+s.Arg(name)+"/cmdline", "", unix.MS_BIND, ""))
			}
			t := console(s)
			t.See(`claude`, `tool`)
			s.Signal("agent", unix.SIGUSR1)
			t.See(`later`)
			t.Type("x")
			t.See(`Stopped claude .* 1 spared`, `command line of pid \d+ \(tool\) cannot be read`)
			s.Gone("agent", "later")
			s.Untouched("tool")
			stop(s, 0, quick, s.Arg("tool"))
			s.Gone("tool")
		},
		"an environment never returns, and a command line is empty": func(s *stage.Stage) {
			s.Start(claude("agent", proc{Name: "tool"}, witness("daemon", witness("worker"))))
			fifo := s.Home + "/fifo"
			s.Must(unix.Mkfifo(fifo, 0o600))
			s.Must(unix.Mount(fifo, "/proc/"+s.Arg("tool")+"/environ", "", unix.MS_BIND, ""))
			s.Must(unix.Mount(os.DevNull, "/proc/"+s.Arg("daemon")+"/cmdline", "", unix.MS_BIND, ""))
			equal(s, "its fate", find(s, stop(s, 0, patient, s.Arg("agent")).Processes, "worker").Fate, "spared")
			s.Gone("agent", "tool")
			s.Untouched("daemon", "worker")
		},
		"limits that cannot be checked end the command": func(s *stage.Stage) {
			wait := s.Begin(s.Command(contained(s, proc{Name: "command"}, "--max-procs", "9")...))
			s.PID("command")
			s.Must(unix.Mount("none", "/proc", "tmpfs", 0, ""))
			wait().Want(125, "its limits cannot be checked")
			s.Gone("command")
		},
		"another user's leftover is left, as the plan says": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(claude("gone", with(witness("theirs"), func(p *proc) { p.UID = stage.Nobody }), proc{Name: "mine"}))
			list(s)
			s.Kill("gone")
			for _, dryRun := range []string{"--dry-run", "--dry-run=false"} {
				equal(s, "its fate", find(s, stop(s, 0, patient, dryRun, "--leftovers").Processes, "theirs").Detail, "another user's")
			}
			s.Gone("mine")
			s.Untouched("theirs")
		},
		"another user cannot call an agent settled while an orphan is unreadable": func(s *stage.Stage) {
			s.NeedTwoUsers()
			s.Start(claude("agent", orphan(session(proc{Name: "job"}))))
			s.Under.UID = stage.Nobody
			s.Agtree("probe", "--json", s.Arg("agent")).Want(3, `"kind": "environment"`, "pid "+s.Arg("job"))
		},
		"a failed snapshot shows over stale data": func(s *stage.Stage) {
			s.Start(stubborn(claude("agent", proc{Name: "tool"})))
			t := console(s)
			t.See(`claude .*live`)
			s.Must(unix.Mount("none", "/proc", "tmpfs", 0, ""))
			t.See(`Stale for .* the last read failed`, `claude .*unknown`, `x is off`)
			t.Type("x")
			t.See(`Nothing was stopped`)
			s.Agtree("ls").Want(2, "lists no process")
			s.Must(unix.Unmount("/proc", unix.MNT_DETACH))
			t.See(`claude .*live`)
			s.Untouched("agent")
		},
	})
}
