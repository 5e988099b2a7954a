// Package service makes `agtree watch` a service of the user's: a systemd unit, or a launchd agent.
//
// Its one rule: it replaces or removes only a file that agtree wrote.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/agtree/agtree/cli/watch/notify"
	"github.com/agtree/agtree/engine/docker"
	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/proctable"
)

// signature is in the first lines of each file.
const signature = "Written by agtree watch install"

// Manager is one system's way to keep a service running.
type Manager struct {
	// Path is the service's file.
	Path string
	// text makes that file, and parse finds its argv again.
	text  func(argv []string, env map[string]string) string
	parse func(text []byte) []string
	// ping succeeds if the system's service manager is there for this user.
	ping []string
	// reset, start and stop are the commands to run after the file is written, and before it is removed. Reset may fail.
	reset       []string
	start, stop [][]string
	// check succeeds, and prints running, while the service runs.
	check   []string
	running string
	// settleTime is how long the system may take to let go of the old service, and then to start the new one.
	settleTime time.Duration
	// Logs is how to read what the service prints.
	Logs string
}

func managerOf(system string) (*Manager, error) {
	home := os.Getenv("HOME")
	switch {
	case !filepath.IsAbs(home):
		return nil, errors.New("HOME is not set, so there is no place for a service")
	case system == "darwin":
		return launchd(home), nil
	}
	return systemd(home), nil
}

// Text returns the file for a command, with the variables by which it finds the user's config, state, programs and container engines.
func (m *Manager) Text(argv []string) string {
	env := map[string]string{}
	for _, name := range append([]string{"PATH", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "TMUX_TMPDIR"}, docker.Variables...) {
		if value := os.Getenv(name); value != "" {
			env[name] = value
		}
	}
	return m.text(argv, env)
}

// Caveat says when the service does not run or cannot notify, or "".
func Caveat(system string) string {
	if system == "darwin" {
		return "The watcher runs while you are logged in. Note: " + notify.Caveat(system) + "."
	}
	if !Lingers(proctable.UserName(os.Geteuid())) {
		return "The watcher ends when you log out, unless you run `loginctl enable-linger` once. " +
			"If that is refused, run `sudo loginctl enable-linger $USER`."
	}
	return ""
}

// Answers reports whether there is a service manager to start the service.
func (m *Manager) Answers(ctx context.Context) bool {
	_, err := run(ctx, m.ping)
	return err == nil
}

// Write puts the file for a command in place.
func (m *Manager) Write(argv []string) error {
	if err := files.MakeFolder(filepath.Dir(m.Path)); err != nil {
		return err
	}
	return files.Write(m.Path, []byte(m.Text(argv)), 0o644)
}

// Start starts the service, now and at each login, and waits until it runs. Its error says what to run by hand.
func (m *Manager) Start(ctx context.Context) error {
	_, _ = run(ctx, m.reset)
	for _, argv := range m.start {
		err := m.retry(func() error {
			_, err := run(ctx, argv)
			return err
		})
		if err != nil {
			return err
		}
	}
	return m.retry(func() error {
		if !m.Runs(ctx) {
			return fmt.Errorf("it was loaded, but does not stay up; `%s` may say why", m.Logs)
		}
		return nil
	})
}

func (m *Manager) retry(try func() error) error {
	const tries = 40
	for deadline := time.Now().Add(m.settleTime); ; time.Sleep(m.settleTime / tries) {
		if err := try(); err == nil || !time.Now().Before(deadline) {
			return err
		}
	}
}

// Runs reports whether the system says that the service is running.
func (m *Manager) Runs(ctx context.Context) bool {
	output, err := run(ctx, m.check)
	return err == nil && strings.Contains(output, m.running)
}

// Remove stops the service, if it can, and removes its file.
func (m *Manager) Remove(ctx context.Context) (stopErr, err error) {
	for _, argv := range m.stop {
		_, err := run(ctx, argv)
		stopErr = errors.Join(stopErr, err)
	}
	return stopErr, os.Remove(m.Path)
}

func run(ctx context.Context, argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	output, err := exec.CommandContext(ctx, argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("`%s` failed: %s", strings.Join(argv, " "), cmp.Or(strings.TrimSpace(string(output)), err.Error()))
	}
	return string(output), nil
}
