package supervisor

import (
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
)

// RunInGroup runs a command in a group of its own, and kills that group if the command outlasts the context.
func RunInGroup(ctx context.Context, cmd *exec.Cmd) error {
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setsid: true}, 100*time.Millisecond // what it leaves may hold its pipes
	if err := cmd.Start(); err != nil {
		return err
	}
	leader, err := kernel.NewHandle(kernel.Real, identify(cmd.Process.Pid))
	if err != nil {
		return err
	}
	leader.Unreaped = true // until Wait, so the group's number stays ours
	for pause := time.Millisecond; !leader.Exited(); pause = min(2*pause, 100*time.Millisecond) {
		time.Sleep(pause)
		if ctx.Err() != nil {
			_ = leader.SignalGroup(unix.SIGKILL)
			go func() { _ = cmd.Wait() }()
			return ctx.Err()
		}
	}
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

// AskToEnd asks a child of the caller's to end, and never kills it: it may be an agtree in mid-stop.
func AskToEnd(cmd *exec.Cmd) error { return cmd.Process.Signal(unix.SIGTERM) }
