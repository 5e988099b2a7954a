// Command actor plays one scene.Proc for the test stage. It sends no signal.
package main

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/ptys"

	"github.com/agtree/agtree/actions/tag"
	"github.com/agtree/agtree/dev/stage/scene"
)

const holdFD = 3

// kept stops the collector from closing what must stay open.
var kept []any

func init() { runtime.LockOSThread() }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "actor:", err)
		os.Exit(99)
	}
}

type actor struct{ scene.Proc }

func main() {
	var a actor
	check(json.Unmarshal([]byte(os.Getenv(scene.Variable)), &a.Proc))
	if a.Exec != nil {
		a.become()
	}
	unix.CloseOnExec(holdFD)
	if a.Zombie {
		a.log("ready")
		return
	}
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, unix.SIGUSR1)
	switch a.OnTerm {
	case "":
	case scene.Witness:
		signal.Notify(signals, unix.SIGTERM, unix.SIGCONT, unix.SIGHUP, unix.SIGINT, unix.SIGWINCH)
	default:
		signal.Notify(signals, unix.SIGTERM)
	}

	a.prepare()
	if a.Tagged {
		check(tag.Self())
	}
	a.startChildren(false)
	a.startCrowd()
	if a.UID != 0 {
		a.changeUser()
		check(unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0))
	}
	if a.Hop {
		multiply(1, time.Millisecond, a.OnTerm == scene.Witness, true, a.HopSessions)
	}
	if a.Name != "" {
		a.log("ready")
	}
	if a.Breeds {
		go a.breed()
	}
	if a.Spawns > 0 {
		go a.spawn()
	}
	go a.react(signals)
	switch {
	case a.Exits || a.Hop:
		os.Exit(a.Status)
	case a.MainExits:
		_, _, _ = unix.Syscall(unix.SYS_EXIT, 0, 0, 0)
	}
	time.Sleep(time.Hour)
}

func (a actor) log(event string) {
	file := must(os.OpenFile(filepath.Join(a.Dir, "events"), os.O_WRONLY|os.O_APPEND, 0))
	must(fmt.Fprintf(file, "%s %s %d\n", a.Name, event, os.Getpid()))
	check(file.Close())
}

func (a actor) prepare() {
	title := a.Title
	if title == "" {
		title = filepath.Base(os.Args[0])
	}
	_ = os.WriteFile("/proc/self/comm", []byte(title), 0)
	if a.Name != "" { // one that a test started directly was handed no lock
		kept = append(kept, must(scene.Hold(a.Dir, a.Name)))
	}
	if a.Folder != "" {
		check(os.Chdir(a.Folder))
	}
	if a.Subreaper {
		check(unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	}
	if a.Listen != "" {
		kept = append(kept, must(net.Listen("tcp", a.Listen)))
	}
	if a.Megabytes > 0 {
		must(unix.Mmap(-1, 0, a.Megabytes<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_POPULATE))
	}
	if a.OnTerm == scene.CleanUp {
		check(os.WriteFile(filepath.Join(a.Dir, a.Name+".lock"), nil, 0o600))
	}
}

func (a actor) react(signals <-chan os.Signal) {
	for sig := range signals {
		switch {
		case sig == unix.SIGUSR1:
			a.startChildren(true)
		case a.OnTerm == scene.Witness:
			a.log(unix.SignalName(sig.(unix.Signal)))
		case a.OnTerm == scene.CleanUp:
			time.Sleep(200 * time.Millisecond)
			check(os.Remove(filepath.Join(a.Dir, a.Name+".lock")))
			os.Exit(0)
		case a.OnTerm == scene.Flee:
			a.startChildren(true)
			os.Exit(0)
		}
	}
}

func (a actor) startChildren(cued bool) {
	for _, child := range a.Children {
		child.Dir = a.Dir
		if child.Cued != cued {
			continue
		}
		switch {
		case child.Orphan: // a double fork, as `sh -c 'job &'` does
			child.Orphan, child.Cued = false, false
			hold := must(scene.Hold(a.Dir, child.Name))
			cmd := a.command(scene.Proc{Argv: []string{"sh", "-c", "job &"}, Exits: true, Children: []scene.Proc{child}, Dir: a.Dir})
			cmd.ExtraFiles = []*os.File{hold}
			_ = cmd.Run() // a stop may kill it first
			check(hold.Close())
		case child.Squat != 0:
			go squat(child.Squat, a.command(child), must(scene.Hold(a.Dir, child.Name)))
		case child.Zombie:
			a.start(child)
		default:
			go a.supervise(child, a.start(child))
		}
	}
}

func (a actor) supervise(child scene.Proc, cmd *exec.Cmd) {
	const mostRespawns = 500
	for range mostRespawns {
		_ = cmd.Wait()
		if !child.Respawned {
			return
		}
		cmd = a.start(child)
	}
}

// breed starts a bounded line of shells, each of which passes on how its own child ended.
func (a actor) breed() {
	const mostBroods = 2000
	for range mostBroods {
		cmd := exec.Command("/bin/sh", "-c", `/bin/sh -c '/bin/sleep 0.005; exit $?'; exit $?`)
		cmd.Env = a.environ(scene.Proc{})
		if err := cmd.Run(); err != nil {
			a.log("a-descendant-was-signalled")
		}
	}
}

func (a actor) spawn() {
	const seconds = 600
	sleep, due := must(exec.LookPath("sleep")), time.NewTicker(time.Second/time.Duration(a.Spawns))
	for range seconds * a.Spawns {
		<-due.C
		cmd := &exec.Cmd{Path: sleep, Args: []string{"sleep", "1"}, Env: a.environ(scene.Proc{})}
		check(cmd.Start())
		go func() { _ = cmd.Wait() }()
	}
}

func (a actor) environ(child scene.Proc) (env []string) {
	if !child.ClearEnv {
		env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, scene.Variable+"=") })
		if a.Marks {
			env = append(env, "CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
		}
	}
	return append(env, child.Env...)
}

func (a actor) command(child scene.Proc) *exec.Cmd {
	cmd := &exec.Cmd{Path: "/proc/self/exe", Args: child.Argv, Stderr: os.Stderr}
	if cmd.Args == nil {
		cmd.Args = []string{child.Name}
	}
	cmd.Env = append(a.environ(child), "GOMAXPROCS=2", scene.Variable+"="+string(must(json.Marshal(child))))
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: child.Session || child.Terminal, Setpgid: child.Group && !child.Session}
	return cmd
}

func (a actor) start(child scene.Proc) *exec.Cmd {
	cmd, hold := a.command(child), must(scene.Hold(a.Dir, child.Name))
	cmd.ExtraFiles = []*os.File{hold}
	if child.Piped {
		kept = append(kept, must(cmd.StdinPipe()))
	}
	if child.Terminal {
		master, slave, err := ptys.Open()
		check(err)
		kept = append(kept, master)
		cmd.Stdin = slave
		cmd.SysProcAttr.Setctty = true
	}
	check(cmd.Start())
	check(hold.Close())
	return cmd
}

func (a actor) startCrowd() {
	multiply(a.Sleepers, time.Hour, a.OnTerm == scene.Witness, false, false)
	multiply(a.Wakers, 500*time.Millisecond, false, false, false)
	if a.Programs > 0 {
		sleep := must(exec.LookPath("sleep"))
		for i := range a.Programs {
			must(syscall.ForkExec(sleep, []string{"sleep", fmt.Sprint("3600.", i)}, &syscall.ProcAttr{
				Env: a.environ(scene.Proc{}), Files: []uintptr{0, 1, 2, holdFD},
			}))
		}
	}
}

func (a actor) changeUser() {
	check(syscall.Setgroups(nil))
	check(syscall.Setgid(a.UID))
	check(syscall.Setuid(a.UID))
}

// become execs a command under the restrictions that the scene asks for.
func (a actor) become() {
	if a.Files != 0 {
		check(syscall.Setrlimit(unix.RLIMIT_NOFILE, &syscall.Rlimit{Cur: a.Files, Max: a.Files}))
	}
	if a.UID != 0 {
		a.changeUser()
	}
	if a.Deny != "" {
		deny(a.Deny)
	}
	check(syscall.Exec(must(exec.LookPath(a.Exec[0])), a.Exec, a.environ(scene.Proc{})))
}
