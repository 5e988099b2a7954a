package stage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/agtree/agtree/dev/stage/scene"
)

// patience is how long a condition may take on a loaded machine.
const patience = 30 * time.Second

// Nobody is the ordinary user of scenes that need two users.
const Nobody = 65534

// T is the part of testing.T that the stage needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Skipf(format string, args ...any)
}

// Stage is one private namespace. What it knows of processes, it knows without agtree.
type Stage struct {
	T
	// Home is a scratch HOME, and Dir is where actors log.
	Home, Dir string
	// Under restricts each later command, by its UID, Files and Deny.
	Under scene.Proc
}

func newStage(t T) *Stage {
	s := &Stage{T: t, Home: os.Getenv("HOME")}
	s.Must(os.Chmod(s.Home, 0o777))
	s.Clear()
	return s
}

// Clear forgets the names of earlier scenes.
func (s *Stage) Clear() {
	s.Dir = filepath.Join(s.Home, "scene")
	s.Must(os.RemoveAll(s.Dir))
	s.Write("scene/events", "")
	s.Must(errors.Join(os.Chmod(s.Dir, 0o777), os.Chmod(filepath.Join(s.Dir, "events"), 0o666)))
}

// Empty kills the scene: all in this namespace but its init and the test itself.
func (s *Stage) Empty() {
	s.Helper()
	s.Await("the stage to empty", func() bool {
		scene := slices.DeleteFunc(PIDs(), func(pid int) bool { return pid == 1 || pid == os.Getpid() })
		for _, pid := range scene {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		return len(scene) == 0
	})
	s.Clear()
}

// Must ends the test on an error.
func (s *Stage) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%v", err)
	}
}

// NeedTwoUsers skips the test unless Nobody exists in this namespace, which takes real root.
func (s *Stage) NeedTwoUsers() {
	s.Helper()
	if users, _ := os.ReadFile("/proc/self/uid_map"); slices.Contains(strings.Fields(string(users)), "1") {
		s.Skipf("this scene has two users, which only root can stage")
	}
}

// Need skips the test unless a program is installed.
func (s *Stage) Need(program string) {
	s.Helper()
	s.Program(program)
}

// Program returns the path of a program, or skips the test.
func (s *Stage) Program(name string) string {
	s.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		s.Skipf("%s is not installed", name)
	}
	return path
}

// Write makes a file under Home, and returns its path.
func (s *Stage) Write(name, content string) string {
	s.Helper()
	path := filepath.Join(s.Home, name)
	s.Must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.Must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

// Await returns once a condition holds.
func (s *Stage) Await(what string, holds func() bool) {
	s.Helper()
	if !eventually(holds) {
		s.Fatalf("gave up waiting for %s\n%s", what, s.Table())
	}
}

func eventually(holds func() bool) bool {
	for deadline, pause := time.Now().Add(patience), time.Millisecond; !holds(); pause = min(2*pause, 10*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Play returns the variable that makes the program "actor" play a tree.
func (s *Stage) Play(tree scene.Proc) string {
	tree.Dir = s.Dir
	encoded, err := json.Marshal(tree)
	s.Must(err)
	return scene.Variable + "=" + string(encoded)
}

// Start plays trees, as orphans in sessions of their own, and returns when all of them are in place.
func (s *Stage) Start(trees ...scene.Proc) {
	s.Helper()
	for i := range trees {
		trees[i].Session = true
	}
	starter := exec.Command("actor")
	starter.Env, starter.Stderr = append(os.Environ(), s.Play(scene.Proc{Exits: true, Children: trees})), os.Stderr
	s.Must(starter.Run())
	s.AwaitTrees(trees...)
}

// AwaitTrees returns when these trees are in place, but for what is cued or squats.
func (s *Stage) AwaitTrees(trees ...scene.Proc) {
	s.Helper()
	present := flatten(trees)
	for _, p := range present {
		s.PID(p.Name)
	}
	// Only now: the kernel hangs up a group that is orphaned while a member is stopped.
	for _, p := range present {
		pid := s.PID(p.Name)
		if p.Stopped {
			s.Signal(p.Name, syscall.SIGSTOP)
			s.Await(p.Name+" to stop", func() bool { return Stat(pid, 3) == "T" })
		} else if p.Zombie || p.MainExits {
			s.Await(p.Name+" to exit", func() bool { return Stat(pid, 3) == "Z" })
		}
	}
}

func flatten(trees []scene.Proc) (present []scene.Proc) {
	for _, p := range trees {
		if !p.Cued && p.Squat == 0 {
			present = append(append(present, p), flatten(p.Children)...)
		}
	}
	return present
}

// Events returns what a name has logged: "ready", and the signals that a witness got.
func (s *Stage) Events(name string) (events []string, pid int) {
	log, err := os.ReadFile(filepath.Join(s.Dir, "events"))
	s.Must(err)
	for line := range strings.Lines(string(log)) {
		if fields := strings.Fields(line); strings.HasSuffix(line, "\n") && fields[0] == name {
			events = append(events, fields[1])
			pid, _ = strconv.Atoi(fields[2])
		}
	}
	return events, pid
}

// PID returns the pid of the latest process of a name, once there is one.
func (s *Stage) PID(name string) (pid int) {
	s.Helper()
	s.Await(name+" to start", func() bool {
		_, pid = s.Events(name)
		return pid != 0
	})
	return pid
}

// Arg is PID, as an argument.
func (s *Stage) Arg(name string) string { return strconv.Itoa(s.PID(name)) }

// Signal signals a process of the scene.
func (s *Stage) Signal(name string, sig syscall.Signal) {
	s.Helper()
	s.Must(syscall.Kill(s.PID(name), sig))
}

// Cue makes a process start its cued children, and waits for these of them.
func (s *Stage) Cue(name string, children ...string) {
	s.Helper()
	s.Signal(name, syscall.SIGUSR1)
	for _, child := range children {
		s.PID(child)
	}
}

// Kill kills processes of the scene, and waits until they have been reaped.
func (s *Stage) Kill(names ...string) {
	s.Helper()
	for _, name := range names {
		pid := s.PID(name)
		start := Stat(pid, 22)
		s.Signal(name, syscall.SIGKILL)
		s.Await(name+" to be reaped", func() bool { return Stat(pid, 22) != start })
	}
}

// Alive reports whether any process of a name, or any nameless child of one, still holds its lock.
func (s *Stage) Alive(name string) bool {
	s.Helper()
	hold, err := os.Open(filepath.Join(s.Dir, name+".hold"))
	s.Must(err)
	defer func() { _ = hold.Close() }()
	if syscall.Flock(int(hold.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return true
	}
	s.Must(syscall.Flock(int(hold.Fd()), syscall.LOCK_UN)) // a fork of ours may share the descriptor for a moment
	return false
}

// Gone fails unless these have all exited, by now.
func (s *Stage) Gone(names ...string) {
	s.Helper()
	for _, name := range names {
		if s.Alive(name) {
			s.Fatalf("%s is still alive\n%s", name, s.Table())
		}
	}
}

// AwaitGone returns once these have all exited.
func (s *Stage) AwaitGone(names ...string) {
	s.Helper()
	s.Await(fmt.Sprint(names, " to exit"), func() bool { return !slices.ContainsFunc(names, s.Alive) })
}

// Untouched fails unless these witnesses live, and have had no signal at all.
func (s *Stage) Untouched(names ...string) {
	s.Helper()
	for _, name := range names {
		if !s.Alive(name) || Stat(s.PID(name), 3) == "T" {
			s.Fatalf("%s was killed or frozen\n%s", name, s.Table())
		}
		if got := s.Signals(name); len(got) > 0 {
			s.Fatalf("%s got %v", name, got)
		}
	}
}

// Signals returns the signals that a living witness has had.
func (s *Stage) Signals(name string) []string {
	s.Helper()
	before, _ := s.Events(name)
	s.Signal(name, syscall.SIGWINCH) // once that is logged, so is every earlier one
	var events []string
	s.Await(name+" to answer", func() bool {
		events, _ = s.Events(name)
		return slices.Contains(events[len(before):], "SIGWINCH")
	})
	return slices.DeleteFunc(events, func(event string) bool { return event == "ready" || event == "SIGWINCH" })
}

// Stat returns a field of /proc/PID/stat, numbered as in proc(5) and from 3 on, or "".
func Stat(pid, field int) string {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:])); len(fields) > field-3 {
		return fields[field-3]
	}
	return ""
}

// PIDs returns every process in the namespace.
func PIDs() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// Table describes the namespace's newest processes, for a failure's message.
func (s *Stage) Table() (table string) {
	pids := PIDs()
	for _, pid := range pids[max(0, len(pids)-40):] {
		name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
		table += fmt.Sprintf("%6d %s ppid %s pgid %s sid %s %q\n", pid, Stat(pid, 3), Stat(pid, 4), Stat(pid, 5), Stat(pid, 6), bytes.TrimSpace(name))
	}
	return table
}
