// Package tmux reads the title and the text of the pane that an agent runs in, and takes the operator there.
//
// Its one rule: the pane comes from a process's environment, so it is checked
// before tmux sees it.
package tmux

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

// callTime bounds one call of tmux, and restTime is how long a server is left alone after one that failed.
const callTime, restTime = time.Second, 5 * time.Second

// Places are the variables that say which pane a process was started in.
var Places = []string{"TMUX", "TMUX_PANE"}

// Jump shows the tmux pane that a process was started in, and says what it did.
func Jump(ctx context.Context, p *proctable.Process) (string, error) {
	socket, pane := Pane(p)
	if socket == "" {
		return "", errors.New("it was not started in a tmux pane")
	}
	if p.UID != os.Geteuid() {
		return "", errors.New("it is in another user's tmux")
	}
	args := []string{"-S", socket, "select-window", "-t", pane, ";", "select-pane", "-t", pane}
	did := fmt.Sprintf("Selected pane %s; see it with: tmux -S %s attach -t %s", pane, text.ShellWord(socket), pane)
	if ours, _, _ := strings.Cut(os.Getenv("TMUX"), ","); ours == socket {
		args, did = append(args, ";", "switch-client", "-t", pane), "Switched to pane "+pane
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callTime)
	defer cancel()
	if output, err := command(ctx, args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("tmux: %s (%w)", bytes.TrimSpace(output), err)
	}
	return did, nil
}

// Copy puts text in a buffer of the tmux that this process runs in, and on its client's clipboard.
// By default tmux ignores a program that asks the terminal for that. Outside tmux, Copy does nothing.
func Copy(ctx context.Context, words string) error {
	if os.Getenv("TMUX") == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	cmd := command(ctx, "load-buffer", "-w", "-")
	cmd.Stdin = strings.NewReader(words)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("tmux: %s (%w)", bytes.TrimSpace(output), err)
	}
	return nil
}

func command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", args...)
	cmd.WaitDelay = callTime / 10 // a stuck server holds the pipe
	return cmd
}

// deviceOf returns the number of a terminal that tmux has named.
func deviceOf(terminal string) (device uint32, found bool) {
	var info unix.Stat_t
	if !strings.HasPrefix(terminal, "/dev/") || unix.Stat(terminal, &info) != nil {
		return 0, false
	}
	return uint32(info.Rdev), true
}
