package demo

import (
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/supervisor"
)

// IsStandIn reports whether this process was started as a stand-in.
func IsStandIn() bool { return os.Getenv(roleVar) != "" }

// start runs this binary under the role's command. Its place is its path through the cast, such as "0.3.1".
func (r role) start(place string, env []string, files []*os.File) (*exec.Cmd, error) {
	self, err := supervisor.Self()
	if err != nil {
		return nil, err
	}
	cmd := &exec.Cmd{
		Path: self, Args: strings.Fields(r.command), Env: slices.Concat(env, []string{roleVar + "=" + place, "GOMAXPROCS=1"}),
		ExtraFiles: files, SysProcAttr: &syscall.SysProcAttr{Setsid: r.tool},
	}
	if r.service {
		if _, err := cmd.StdinPipe(); err != nil {
			return nil, err
		}
	}
	if r.unheard {
		output, err := cmd.StdoutPipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = output.Close() }()
	}
	return cmd, cmd.Start()
}

// standIn is a running role.
type standIn struct {
	role
	place string
	env   []string
	files []*os.File
}

// StandIn is the main function of a stand-in.
func StandIn() int {
	s := standIn{role: role{children: cast}, place: os.Getenv(roleVar), env: os.Environ()}
	for step := range strings.SplitSeq(s.place, ".") {
		i, err := strconv.Atoi(step)
		if err != nil || i < 0 || i >= len(s.children) {
			return 2
		}
		s.role = s.children[i]
	}
	_ = os.WriteFile("/proc/self/comm", []byte(strings.Fields(s.command)[0]), 0) // all that a zombie has to show
	if s.zombie {
		return 0
	}
	for fd := range inherited {
		s.files = append(s.files, os.NewFile(uintptr(3+fd), "demo"))
	}
	if s.command == "claude" {
		s.env = append(s.env, "CLAUDECODE=1", "CLAUDE_PID="+strconv.Itoa(os.Getpid()))
	}
	go func() {
		_, _ = io.Copy(io.Discard, s.files[lifeline])
		os.Exit(0)
	}()
	s.play()
	return 0
}

func (s standIn) play() {
	term := make(chan os.Signal, 1)
	if s.stubborn {
		signal.Ignore(unix.SIGTERM, unix.SIGINT)
	} else {
		signal.Notify(term, unix.SIGTERM)
	}
	s.connect()
	s.spawn()
	if s.forks {
		return
	}
	_ = s.files[ready].Close()
	if s.load > 0 {
		go work()
	}
	<-term
	if s.agent != nil {
		time.Sleep(700 * time.Millisecond) // an agent saves its work first
	}
}

func (s standIn) spawn() {
	for _, child := range s.children {
		// Copies take the place of the first, so that they have the same environment.
		i := slices.IndexFunc(s.children, func(r role) bool { return r.command == child.command })
		cmd, err := child.start(s.place+"."+strconv.Itoa(i), s.env, s.files)
		if err == nil && !child.zombie {
			go func() { _ = cmd.Wait() }()
		}
	}
}

// connect takes the role's port, or dials its parent's.
func (s *standIn) connect() {
	if s.dials {
		if conn, err := net.Dial("tcp", os.Getenv(portVar)); err == nil {
			go func() { _, _ = io.Copy(io.Discard, conn) }()
		}
	}
	if !s.listens {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0") // any free port: a familiar one might be the user's
	if err != nil {
		return
	}
	s.env = append(s.env, portVar+"="+listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				_, _ = conn.Read(make([]byte, 1)) // a browser that was sent here by a click is turned away at once
				_ = conn.Close()
			}()
		}
	}()
}

// work keeps a stand-in from being quiet.
func work() {
	for range time.Tick(time.Second) {
		_, _ = os.Stderr.WriteString("a line that nobody reads\n")
	}
}
