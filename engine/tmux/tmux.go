// Package tmux reads the title of the pane that an agent runs in, and takes the operator there.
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

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
)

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
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if output, err := exec.CommandContext(ctx, "tmux", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("tmux: %s (%w)", bytes.TrimSpace(output), err)
	}
	return did, nil
}
