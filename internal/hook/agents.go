package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/agtree/agtree/internal/agents"
)

// agent is the hook of one kind of agent.
type agent struct{ *agents.Hook }

// Kinds lists the agents whose hooks can be installed.
func Kinds() []string { return agents.With(func(a *agents.Agent) bool { return a.Hook != nil }) }

func find(kind string) (agent, error) {
	if hook := agents.Find(kind).Hook; hook != nil {
		return agent{hook}, nil
	}
	return agent{}, fmt.Errorf("there is no hook for %q; choose from %s", kind, strings.Join(Kinds(), ", "))
}

func (a agent) path() (string, error) {
	if dir := os.Getenv(a.Override); dir != "" {
		return filepath.Abs(filepath.Join(dir, a.File))
	}
	if home := os.Getenv("HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, a.Folder, a.File), nil
	}
	return "", errors.New("HOME is not set, so the agent's settings cannot be found")
}

// ours recognises a command that runs `agtree hook` and nothing else, wherever the binary was then.
func ours(command string) bool {
	return regexp.MustCompile(`^(('[^']*'(\\''[^']*')*|[\w./+-]+) hook --event (start|end)|([\w./+-]*/)?agtree hook)$`).MatchString(command)
}
