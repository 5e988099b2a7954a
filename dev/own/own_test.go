// Package own has the scenes that are safe on a Mac, which has no namespace: each names only a process that it started.
// On Linux they run in the stage's namespace.
package own

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/ptys"

	"github.com/agtree/agtree/dev/stage"
)

func TestMain(m *testing.M) {
	switch {
	case os.Getenv("SERVE") != "":
		listener, _ := net.Listen("tcp", "127.0.0.1:0")
		fmt.Println(os.Getpid(), listener.Addr().(*net.TCPAddr).Port)
		time.Sleep(time.Minute)
	case runtime.GOOS == "darwin":
		stage.Main(m)
	default:
		stage.MainInside(m)
	}
}

func agtree(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	path, err := exec.LookPath("agtree")
	if !stage.Inside() || err != nil {
		path = filepath.Join(stage.Bin(t), "agtree")
	}
	home := t.TempDir()
	cmd := exec.Command(path, args...)
	cmd.Env = []string{"HOME=" + home, "PATH=/usr/bin:/bin", "TERM=xterm-256color", "DOCKER_HOST=unix://" + home + "/none"}
	return cmd
}

func want(t *testing.T, code int, text string, args ...string) {
	t.Helper()
	cmd := agtree(t, args...)
	if said, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != code || !strings.Contains(string(said), text) {
		t.Fatalf("agtree %v exited with %d, and said:\n%s", args, cmd.ProcessState.ExitCode(), said)
	}
}

// tree starts a shell, in a session of its own, with a server below it.
func tree(t *testing.T) (shell string, server, port int) {
	t.Helper()
	self, _ := os.Executable()
	cmd := exec.Command("/bin/sh", "-c", `"$0" & wait`, self)
	cmd.Env, cmd.SysProcAttr = []string{"SERVE=1"}, &syscall.SysProcAttr{Setsid: true}
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := fmt.Fscan(output, &server, &port); err != nil {
		t.Fatal(err)
	}
	go func() { _ = cmd.Wait() }()
	return strconv.Itoa(cmd.Process.Pid), server, port
}

func awaitGone(t *testing.T, pid int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("pid %d still runs", pid)
		}
	}
}

// onTerminal returns a function that reads until a text has been shown.
func onTerminal(t *testing.T, cmd *exec.Cmd) (terminal *os.File, see func(string) string) {
	t.Helper()
	terminal, err := ptys.Start(cmd, 100, 24)
	if err != nil {
		t.Fatal(err)
	}
	late := time.AfterFunc(30*time.Second, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { late.Stop(); _ = terminal.Close() })
	shown := ""
	return terminal, func(text string) string {
		for buffer := make([]byte, 4096); !strings.Contains(shown, text); {
			n, err := terminal.Read(buffer)
			if shown += string(buffer[:max(n, 0)]); err != nil {
				t.Fatalf("the terminal never showed %q, but:\n%q", text, shown)
			}
		}
		return shown
	}
}

func TestCommands(t *testing.T) {
	shell, server, port := tree(t)
	want(t, 0, fmt.Sprint(":", port), "ls", "--pid", shell)
	want(t, 0, fmt.Sprint(server, "@"), "why", fmt.Sprint(":", port))
	want(t, 1, "live", "probe", shell)
	want(t, 0, "2 processes ended", "stop", "--yes", "--grace", "100ms", shell)
	awaitGone(t, server)
}

func TestConsole(t *testing.T) {
	shell, server, port := tree(t)
	console := agtree(t, "--pid", shell)
	terminal, see := onTerminal(t, console)
	see(fmt.Sprint(":", port))
	_, _ = terminal.WriteString("x")
	see("ended")
	awaitGone(t, server)
	_ = terminal.Close()
	_ = console.Wait()
}

func TestRunLeavesNothing(t *testing.T) {
	const script = `sleep 77 & echo "pid $! ."; exit 3`
	want(t, 3, "1 process ended", "run", "--", "/bin/sh", "-c", script)
	run := agtree(t, "run", "--", "/bin/sh", "-c", script)
	_, see := onTerminal(t, run)
	var pid int
	_, _ = fmt.Sscanf(see("cleaned up"), "pid %d", &pid)
	if _ = run.Wait(); pid <= 1 {
		t.Fatal("the command did not say its child's pid")
	}
	awaitGone(t, pid)
}
