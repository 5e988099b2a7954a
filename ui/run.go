// Package ui is the console: a Bubble Tea model that draws an Engine's listings in
// five views, and stops what is selected. Each view is a sub-model in internal/tabs.
//
// Its one rule: the selection is an identity, never a row, so a stop lands on
// what the operator chose or on nothing.
package ui

import (
	"context"
	"os"
	"os/signal"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/keymap"
)

// Options says what the console shows and may do.
type Options struct {
	Settings
	Engine Engine
	// Warnings are shown as they arrive.
	Warnings <-chan error
	// Planned and Changed, if set, tell that a far host has answered a preview, and that one has other news.
	Planned, Changed <-chan struct{}
	// Badge, if set, stands beside the name in the header.
	Badge string
	// Self, if set, is the path of a binary whose main function can be a rescue guard.
	Self          string
	All, ReadOnly bool
	// Suspend, if set, stops the job that the console is in.
	Suspend func() error
	// Copy, if set, takes what is copied past a multiplexer that keeps programs from the clipboard.
	Copy func(context.Context, string) error
}

// Settings are the console's part of the config.
type Settings struct {
	Keymap   *keymap.Keymap
	Interval time.Duration
	// Theme is auto, dark or light.
	Theme                       string
	Confirm, Mouse, ASCII, Bell bool
	// Columns are by name; nil for the usual ones.
	Columns []string
}

const (
	// farewell is how long a console that was told to end waits for a terminal that takes no output.
	farewell = time.Second
	// CrashPatience is the same for one that has crashed: on an overloaded machine, a second would lose its trace.
	CrashPatience = 5 * time.Second
)

// Run shows the console until the operator quits or the terminal is lost. A stop
// may then still be under way, so the caller must close the Engine before it exits.
func Run(o Options) error {
	// These stay caught to the end: nothing may come between a freeze and its kill.
	endings := make(chan os.Signal, 4)
	crashes := make(chan os.Signal, 1)
	changes := make(chan os.Signal, 4)
	signal.Notify(endings, unix.SIGHUP, unix.SIGTERM, unix.SIGINT, unix.SIGQUIT)
	signal.Notify(crashes, reserve.CrashSignals()...)
	signal.Notify(changes, unix.SIGWINCH, unix.SIGCONT)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()

	m := newConsole(ctx, o, colorprofile.Env(os.Environ()), time.Now) // Detect would run tmux
	t, err := openTerminal(m)
	if err != nil {
		return err
	}
	defer t.guard.Dismiss()
	signal.Notify(changes, unix.SIGTSTP) // not before Ctrl-Z is a key, or that would be lost
	program := tea.NewProgram(t, tea.WithInput(t.in), tea.WithColorProfile(m.display.Profile), tea.WithFilter(t.query.filter),
		tea.WithoutRenderer(), tea.WithFPS(1), tea.WithoutSignalHandler(), tea.WithoutCatchPanics())
	go func() {
		if t.awaitHangup() {
			endings <- unix.SIGHUP
		}
	}()
	go func() {
		for sig := range changes {
			program.Send(redrawMsg{resumed: sig == unix.SIGCONT})
		}
	}()
	ended := make(chan error, 1)
	go func() { ended <- t.run(program) }()

	patience := farewell
	select {
	case err = <-ended:
		return err
	case <-endings:
	case sig := <-crashes:
		err, patience = crashBySignal(sig), CrashPatience
	}
	cancel() // no stop begins from now on
	go program.Send(tea.QuitMsg{})
	select {
	case <-ended: //nolint:errcheck // the cause is known already
	case <-time.After(patience):
		t.restoreModes()
	}
	return err
}
