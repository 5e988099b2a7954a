package demo

import (
	"io"
	"math"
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
	s.occupy()
	s.spawn(func(r role) bool { return !r.late })
	if s.forks {
		return
	}
	_ = s.files[earlyReady].Close()
	_, _ = io.Copy(io.Discard, s.files[turnBegun])
	s.files[earlyReady] = nil
	s.spawn(func(r role) bool { return r.late })
	_ = s.files[lateReady].Close()
	s.files[lateReady] = nil

	<-term
	if s.project != "" {
		time.Sleep(700 * time.Millisecond) // an agent saves its work first
	}
}

func (s standIn) spawn(now func(role) bool) {
	files := slices.Clone(s.files)
	for i := range files {
		if files[i] == nil { // that message has been sent; the number must still be taken
			files[i] = s.files[turnBegun]
		}
	}
	for i, child := range s.children {
		if !now(child) {
			continue
		}
		switch cmd, err := child.start(s.place+"."+strconv.Itoa(i), s.env, files); {
		case err != nil || child.zombie:
		case child.forks:
			_ = cmd.Wait()
		default:
			go func() { _ = cmd.Wait() }()
		}
	}
}

// occupy takes the role's memory, port and CPU.
func (s standIn) occupy() {
	if ballast, err := unix.Mmap(-1, 0, s.megabytes<<20, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON); err == nil {
		for i := 0; i < len(ballast); i += os.Getpagesize() {
			ballast[i] = 1
		}
	}
	if s.listens {
		// Any free port: a familiar one might be the user's.
		if listener, err := net.Listen("tcp", "127.0.0.1:0"); err == nil {
			go func() {
				for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
					_ = conn.Close()
				}
			}()
		}
	}
	if s.load > 0 {
		go burn(s.load)
	}
}

// burn uses the CPU in slow waves, to give the sparklines something to show.
func burn(peak float64) {
	const slice = 100 * time.Millisecond
	for began := time.Now(); ; {
		wave := math.Sin(time.Since(began).Seconds() / 2)
		busy := time.Duration(float64(slice) * peak * wave * wave)
		for until := time.Now().Add(busy); time.Now().Before(until); {
			continue
		}
		time.Sleep(slice - busy)
	}
}
