package stage

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/charmbracelet/x/vt"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/ptys"
)

// Terminal is a command on a real pty, with an emulator at the other end.
type Terminal struct {
	*exec.Cmd
	stage  *Stage
	master *os.File
	exited chan struct{}

	mutex    sync.Mutex
	emulator *vt.Emulator
	// awaited is text that arrived is to be told of, and recent the bytes to find it in.
	awaited, recent []byte
	arrived         chan time.Time
}

// Terminal starts a command as the session leader of a new pty.
func (s *Stage) Terminal(columns, rows int, argv ...string) *Terminal {
	s.Helper()
	t := s.NewTerminal(columns, rows, argv...)
	t.Begin()
	return t
}

// NewTerminal is Terminal, but the command waits for Begin.
func (s *Stage) NewTerminal(columns, rows int, argv ...string) *Terminal {
	return &Terminal{Cmd: s.Command(argv...), stage: s, emulator: vt.NewEmulator(columns, rows), exited: make(chan struct{})}
}

// Begin starts the command.
func (t *Terminal) Begin() {
	s := t.stage
	s.Helper()
	blocking, err := ptys.Start(t.Cmd, t.emulator.Width(), t.emulator.Height())
	s.Must(err)
	// Close must interrupt a read, or the terminal would never hang up.
	fd, err := unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	s.Must(err)
	s.Must(blocking.Close())
	s.Must(unix.SetNonblock(fd, true))
	t.master = os.NewFile(uintptr(fd), "pty")

	go func() { _, _ = io.Copy(answerer{t.master}, t.emulator) }()
	go func() { _, _ = io.Copy(screen{t}, t.master) }()
	go func() {
		_ = t.Wait()
		close(t.exited)
	}()
}

// answerer passes on the emulator's answers to queries, and goes on taking them after a hang-up.
type answerer struct{ master *os.File }

func (a answerer) Write(answer []byte) (int, error) {
	_, _ = a.master.Write(answer)
	return len(answer), nil
}

type screen struct{ *Terminal }

func (t screen) Write(output []byte) (int, error) {
	now := time.Now()
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.awaited != nil {
		t.recent = append(t.recent, output...)
		if bytes.Contains(t.recent, t.awaited) {
			t.arrived <- now
			t.awaited = nil
		}
	}
	return t.emulator.Write(output)
}

// Time returns how long after an act some text is first written to the terminal.
func (t *Terminal) Time(text string, act func()) time.Duration {
	t.mutex.Lock()
	t.awaited = []byte(text)
	t.recent = nil
	t.arrived = make(chan time.Time, 1)
	t.mutex.Unlock()
	began := time.Now()
	act()
	select {
	case at := <-t.arrived:
		return at.Sub(began)
	case <-time.After(patience):
		t.stage.Fatalf("%q never came:\n%s", text, t.Screen())
		return 0
	}
}

// Type sends bytes, as a keyboard would: after the answers to the queries so far.
func (t *Terminal) Type(keys string) {
	t.stage.Helper()
	_, _ = t.emulator.InputPipe().Write(nil) // which returns once the answerer is back for more
	_, err := t.master.WriteString(keys)
	t.stage.Must(err)
}

// Flood is Type for more than the command may live to read.
func (t *Terminal) Flood(keys string) { _, _ = t.master.WriteString(keys) }

// Inspect gives a function the emulator to itself.
func (t *Terminal) Inspect(look func(*vt.Emulator)) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	look(t.emulator)
}

// Screen returns the text on the screen.
func (t *Terminal) Screen() (text string) {
	t.Inspect(func(e *vt.Emulator) { text = strings.TrimRight(e.String(), "\n") })
	return text
}

// See waits until the screen matches each regular expression in turn.
func (t *Terminal) See(patterns ...string) {
	t.stage.Helper()
	for _, pattern := range patterns {
		if matcher := regexp.MustCompile("(?m)" + pattern); !eventually(func() bool { return matcher.MatchString(t.Screen()) }) {
			t.stage.Fatalf("the screen never showed %q, and the command %s:\n%s\n%s", pattern, t.fate(), t.Screen(), t.stage.Table())
		}
	}
}

func (t *Terminal) fate() string {
	select {
	case <-t.exited:
		return "ended with " + t.ProcessState.String()
	default:
		return "still runs"
	}
}

// Miss waits until some text has left the screen.
func (t *Terminal) Miss(text string) {
	t.stage.Helper()
	if !eventually(func() bool { return !strings.Contains(t.Screen(), text) }) {
		t.stage.Fatalf("the screen still shows %q:\n%s", text, t.Screen())
	}
}

// Resize changes the window's size.
func (t *Terminal) Resize(columns, rows int) {
	t.stage.Helper()
	t.Inspect(func(e *vt.Emulator) { e.Resize(max(columns, 1), max(rows, 1)) })
	conn, err := t.master.SyscallConn()
	t.stage.Must(err)
	t.stage.Must(conn.Control(func(fd uintptr) {
		t.stage.Must(unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(columns), Row: uint16(rows)}))
	}))
}

// HangUp closes the terminal, as a dropped ssh does.
func (t *Terminal) HangUp() { t.stage.Must(t.master.Close()) }

// Exited waits for the command to end.
func (t *Terminal) Exited() syscall.WaitStatus {
	t.stage.Helper()
	select {
	case <-t.exited:
	case <-time.After(patience):
		t.stage.Fatalf("%v never exited:\n%s\n%s", t.Args, t.Screen(), t.stage.Table())
	}
	return t.ProcessState.Sys().(syscall.WaitStatus)
}
