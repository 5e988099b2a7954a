// Package rescue gives the terminal back when the console dies in a way that it
// cannot catch: a fatal error of the runtime, or SIGKILL. A second process, the
// guard, reads the console's stderr, and passes it on once the terminal can show it.
//
// Its one rule: the console never waits long for the guard, and works without one.
package rescue

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/charmbracelet/x/term"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/view"
)

// These tell the guard whose the terminal is. No trace holds them.
const released, claimed = 0, 1

// The guard's descriptors are the terminal's input and output, the real stderr, and these.
const newsFD, gateFD = 3, 4

// reapTime is how long a console that is done waits for its guard to exit.
const reapTime = 500 * time.Millisecond

// orders is what the guard must restore.
type orders struct {
	Modes unix.Termios
	Leave string
}

// Guard is the console's end of one. A nil Guard does nothing.
type Guard struct{ pid, news, stderr int }

// Start runs this binary, at the path self, as the guard of a terminal that
// is still as it was found. Leave undoes the console's screen modes.
func Start(self string, in, out *os.File, found *term.State, leave string) *Guard {
	news, err := pipe()
	if err != nil {
		return nil
	}
	defer func() { _ = unix.Close(news[0]) }()
	gate, err := pipe()
	if err != nil {
		_ = unix.Close(news[1])
		return nil
	}
	defer func() { _ = unix.Close(gate[0]) }()
	crashOutput := os.NewFile(uintptr(gate[1]), "gate")
	defer func() { _ = crashOutput.Close() }()

	written, _ := json.Marshal(orders{found.Termios, leave})
	g := &Guard{news: news[1]}
	if g.stderr, err = unix.FcntlInt(2, unix.F_DUPFD_CLOEXEC, 3); err == nil {
		g.pid, err = syscall.ForkExec(self, []string{view.GuardProgram}, &syscall.ProcAttr{
			Env:   []string{"GOMAXPROCS=1", "TERMINAL=" + string(written)},
			Files: []uintptr{in.Fd(), out.Fd(), 2, uintptr(news[0]), uintptr(gate[0])},
		})
	}
	if err != nil {
		_ = unix.Close(g.news)
		return nil
	}
	// The runtime copies a crash to this pipe, which is full. That holds the dying
	// console until the guard is done, so the shell never finds the terminal raw.
	fill(gate[1])
	_ = debug.SetCrashOutput(crashOutput, debug.CrashOptions{})
	_ = unix.Dup2(g.news, 2)
	return g
}

func pipe() (ends [2]int, err error) {
	if err = unix.Pipe(ends[:]); err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	return ends, err
}

func fill(fd int) {
	page := make([]byte, os.Getpagesize())
	for err := unix.SetNonblock(fd, true); err == nil; {
		_, err = unix.Write(fd, page)
	}
	_ = unix.SetNonblock(fd, false)
}

// Claimed says whether the console has the terminal in its own modes.
func (g *Guard) Claimed(is bool) {
	if news := []byte{released}; g != nil {
		if is {
			news[0] = claimed
		}
		_, _ = unix.Write(g.news, news)
	}
}

// Dismiss takes stderr back. The guard then restores the terminal if that is still claimed, and exits.
func (g *Guard) Dismiss() {
	if g == nil {
		return
	}
	_ = debug.SetCrashOutput(nil, debug.CrashOptions{})
	_ = unix.Dup2(g.stderr, 2)
	_, _ = unix.Close(g.stderr), unix.Close(g.news)
	// It is reaped here, because the pid 1 of a container may never do that.
	_, _ = reserve.Try(reapTime, func() (int, error) { return unix.Wait4(g.pid, nil, 0, nil) })
}

// Main is the guard's main function.
func Main() int {
	signal.Ignore(unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGTSTP, unix.SIGTTOU) // it ends with the console
	var o orders
	if json.Unmarshal([]byte(os.Getenv("TERMINAL")), &o) != nil {
		return 2
	}
	_ = os.WriteFile("/proc/self/comm", []byte(view.GuardProgram), 0)
	news, isClaimed := bufio.NewReader(os.NewFile(newsFD, "news")), false
	for next, err := news.Peek(1); err == nil && next[0] <= claimed; next, err = news.Peek(1) {
		isClaimed = next[0] == claimed
		_, _ = news.Discard(1)
	}
	if isClaimed {
		o.restore()
	}
	_ = unix.Close(gateFD)
	_, _ = io.Copy(os.Stderr, news)
	return 0
}

// restore leaves the line modes to a shell that has set its own already, as after SIGKILL.
func (o orders) restore() {
	if now, err := term.GetState(0); err == nil && now.Oflag&unix.OPOST == 0 {
		now.Termios = o.Modes
		_ = term.Restore(0, now)
	}
	_, _ = os.Stdout.WriteString(o.Leave)
}
