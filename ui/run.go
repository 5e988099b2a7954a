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
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/watch"
)

// framesPerSecond bounds the delay from a key to its frame.
const framesPerSecond = 30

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
	m := newConsole(o)
	// Asked for before the terminal is set up, so that the first frame has agents in it.
	first := m.refresh(0)()
	m.Update(first)
	program := tea.NewProgram(m, tea.WithFPS(framesPerSecond), tea.WithoutSignalHandler())

	// These stay caught to the end: nothing may come between a freeze and its kill.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, unix.SIGHUP, unix.SIGTERM, unix.SIGINT, unix.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), unix.SIGTSTP, unix.SIGPIPE)
	go func() {
		if awaitHangup(os.Stdin) {
			signals <- unix.SIGHUP
		}
	}()
	go func() {
		<-signals
		m.ladders.close()
		program.Quit()
	}()

	_, err := program.Run()
	lost := m.ladders.close()
	m.ladders.running.Wait()
	o.Watcher.Save()
	if lost || errors.Is(err, unix.EIO) {
		return nil
	}
	return err
}

// awaitHangup blocks until the terminal is gone. Bubble Tea would read its EOF
// for ever, and SIGHUP does not reach a process that was disowned.
func awaitHangup(terminal *os.File) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(terminal.Fd())}}
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&unix.POLLHUP != 0
		}
	}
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
