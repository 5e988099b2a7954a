package proctable

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"
)

// A child of this very binary, since macOS withholds the environment of Apple's own.
func TestOwnChild(t *testing.T) {
	if os.Getenv("MARK") != "" {
		_, _ = os.Stdin.Read(make([]byte, 1))
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^TestOwnChild$")
	cmd.Env = []string{"MARK=1", "SECRET=2"}
	input, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	p, err := Read(cmd.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	table := []Process{p}
	NewReader(Options{Markers: []string{"MARK"}}).details.describe(table, Now().Now, brief{})
	if p = table[0]; p.PPID != os.Getpid() || !slices.Equal(p.Argv, cmd.Args) || p.Markers != "MARK=1\x00" || Now().Now-p.Started > time.Minute {
		t.Errorf("got %+v with %+v", p, p.Details)
	}

	_ = input.Close()
	for deadline := time.Now().Add(time.Minute); !p.Zombie(); time.Sleep(time.Millisecond) {
		if p, err = Read(cmd.Process.Pid); err != nil || time.Now().After(deadline) {
			t.Fatalf("it never showed as a zombie: %v", err)
		}
	}
	_ = cmd.Wait()
	if _, err := Read(cmd.Process.Pid); !errors.Is(err, ErrGone) {
		t.Errorf("once reaped: %v", err)
	}
}
