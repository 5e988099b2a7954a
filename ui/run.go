// Package ui is the console: a Bubble Tea model that shows the forest and
// stops what is selected.
//
// Its one rule: the selection is an identity, never a row, so a stop lands on
// what the operator chose or on nothing.
package ui

import (
	"errors"
	"os"
	"os/signal"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/watch"
)

// Options says what the console shows and may do.
type Options struct {
	*config.Config
	Watcher *watch.Watcher
	// Record and Stops write and read the log of stops.
	Record func(*actions.Report)
	Stops  func() []*actions.Report
	// Warnings are shown as they arrive.
	Warnings <-chan error
	// Badge, if set, stands beside the name in the header.
	Badge         string
	All, ReadOnly bool
}

// Run shows the console until the operator quits or the terminal is lost, and
// returns once every stop that has begun has ended.
func Run(o Options) error {
	m := newConsole(o, colorprofile.Detect(os.Stdout, os.Environ()))
	m.Update(m.refresh(0)()) // so that the first frame has its agents

	// These stay caught to the end: nothing may come between a freeze and its kill.
	endings, changes := make(chan os.Signal, 4), make(chan os.Signal, 1)
	signal.Notify(endings, unix.SIGHUP, unix.SIGTERM, unix.SIGINT, unix.SIGQUIT)
	signal.Notify(changes, unix.SIGWINCH, unix.SIGCONT, unix.SIGTSTP)
	t, err := openTerminal(m)
	if err != nil {
		return err
	}
	program := tea.NewProgram(t, tea.WithInput(t.in), tea.WithoutRenderer(), tea.WithFPS(1), tea.WithoutSignalHandler())
	go func() {
		if t.awaitHangup() {
			endings <- unix.SIGHUP
		}
	}()
	go func() {
		for range changes {
			program.Send(redrawMsg{})
		}
	}()
	go func() {
		<-endings
		m.ladders.close()
		program.Send(tea.Quit())
	}()

	_, err = program.Run()
	t.close()
	signalled := m.ladders.close()
	m.ladders.running.Wait()
	o.Watcher.Save()
	if signalled || errors.Is(err, unix.EIO) {
		return nil
	}
	return err
}

// ladders counts the stops under way, which outlast the screen.
type ladders struct {
	mutex   sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// start begins a stop, unless the console is closing.
func (l *ladders) start(plan *actions.Plan, o actions.Options) *actions.Stop {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.closed {
		return nil
	}
	stop := actions.Start(plan, o)
	l.running.Go(func() { <-stop.Done() })
	return stop
}

// close lets no more stops begin, and reports whether that was so already.
func (l *ladders) close() (already bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	already, l.closed = l.closed, true
	return already
}
