package stage

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	Status         syscall.WaitStatus
	// Code is -1 after a signal.
	Code  int
	stage *Stage
}

// Command returns a command, restricted by Under. Leading NAME=VALUE words are its environment.
func (s *Stage) Command(argv ...string) *exec.Cmd {
	env := os.Environ()
	for strings.Contains(argv[0], "=") {
		env, argv = append(env, argv[0]), argv[1:]
	}
	if under := s.Under; under.UID != 0 || under.Files != 0 || under.Deny != "" {
		under.Exec = argv
		env, argv = append(env, s.Play(under)), []string{"actor"}
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env, cmd.Dir = env, s.Home
	return cmd
}

// Begin starts a command, and returns what waits for it.
func (s *Stage) Begin(cmd *exec.Cmd) (wait func() Result) {
	s.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr, cmd.WaitDelay = &stderr, 100*time.Millisecond // what it spares may hold the pipes
	s.Must(cmd.Start())
	return func() Result {
		s.Helper()
		hung := time.AfterFunc(2*patience, func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		if !hung.Stop() {
			s.Fatalf("%v hung\n%s%s%s", cmd.Args, &stdout, &stderr, s.Table())
		}
		return Result{stdout.String(), stderr.String(), cmd.ProcessState.Sys().(syscall.WaitStatus), cmd.ProcessState.ExitCode(), s}
	}
}

// Agtree runs the real binary to its end.
func (s *Stage) Agtree(args ...string) Result {
	s.Helper()
	return s.Begin(s.Command(append([]string{"agtree"}, args...)...))()
}

// Want fails unless the command exited with this code, and printed each of these.
func (r Result) Want(code int, texts ...string) Result {
	r.stage.Helper()
	if r.Code != code {
		r.stage.Fatalf("exit %d (status %#x), want %d\n%s%s%s", r.Code, r.Status, code, r.Stdout, r.Stderr, r.stage.Table())
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			r.stage.Fatalf("the output lacks %q:\n%s%s", text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// JSON decodes what the command printed.
func (r Result) JSON(into any) {
	r.stage.Helper()
	if err := json.Unmarshal([]byte(r.Stdout), into); err != nil {
		r.stage.Fatalf("%v in:\n%s%s", err, r.Stdout, r.Stderr)
	}
}
