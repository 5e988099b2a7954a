package ui

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
)

// Crash is the error of a console that panicked, or got a signal such as SIGABRT.
// The terminal has been restored, so its trace can be printed.
type Crash struct{ Trace string }

func (c *Crash) Error() string { return c.Trace }

func crashByPanic(cause any) *Crash {
	return &Crash{fmt.Sprintf("panic: %v\n\n%s", cause, debug.Stack())}
}

func crashBySignal(sig os.Signal) error {
	stacks := make([]byte, 1<<20)
	return &Crash{fmt.Sprintf("%s: %s\n\n%s", unix.SignalName(sig.(unix.Signal)), sig, stacks[:runtime.Stack(stacks, true)])}
}

// caught makes a panic in a command a message, so that the stops under way outlive it.
func caught(command tea.Cmd) tea.Cmd {
	if command == nil {
		return nil
	}
	return func() (msg tea.Msg) {
		defer func() {
			if cause := recover(); cause != nil {
				msg = crashByPanic(cause)
			}
		}()
		msg = command()
		batch, _ := msg.(tea.BatchMsg)
		for i := range batch {
			batch[i] = caught(batch[i])
		}
		return msg
	}
}
