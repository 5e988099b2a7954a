// Package supervisor is `agtree run`: it runs a command so that nothing outlives it.
//
// It is two processes. The front stays where the caller put it, and stands in
// for the command. The keeper, its child, is the subreaper that forks the
// command. They share a socket pair, and its end starts the ladder, so the tree
// goes down even when the front is killed outright.
//
// Its one rule: it decides only when to stop. What a stop takes is up to its Tree.
package supervisor

import (
	"encoding/json"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Exit statuses of `agtree run` that are not the command's.
const (
	exitFailure       = 2
	exitLeak          = 123
	exitDeadline      = 124
	exitLimit         = 125
	exitNotExecutable = 126
	exitNotFound      = 127
)

// runMarker holds the front's identity in the command's environment.
const runMarker = "AGTREE_RUN"

// Containment is a command to contain, and its limits. A zero limit is none.
type Containment struct {
	Command  []string `json:"-"`
	Timing   view.Timing
	Deadline time.Duration
	MaxProcs int
	MaxMem   int64
	// FailOnLeak fails a command that succeeds but leaves something running.
	FailOnLeak bool
	// PIDFile, if set, names the front while it runs. ReportFile gets an Account at the end.
	PIDFile, ReportFile string
	// Config goes unread to Connect, in whichever process needs it.
	Config []byte
}

// Connect returns the Tree of the calling process. It is not called until one
// is needed. See model.Facts for deadKeeper.
type Connect func(config []byte, deadKeeper proctable.ID) (Tree, error)

// Tree is all that hangs from the calling process.
type Tree interface {
	// Measure returns the size of what Stop would take.
	Measure() (processes int, memory int64, err error)
	// Stop starts the ladder.
	Stop(Ending) (Stopping, error)
	// Prove records that this keeper has ended with nothing left below it.
	Prove(keeper proctable.ID)
}

// Ending is what the supervisor knows, and a ladder cannot see for itself.
type Ending struct {
	// Command is the head, and Name what it was called.
	Command proctable.ID
	Name    string
	Timing  view.Timing
	// Leader, if set, reaches the command's group even after the command is reaped.
	Leader *kernel.Handle
	// Job, if set, is the front. The command had to share its group, and its orphans fall to no subreaper.
	Job int
	// Piped means that the job has other commands, which may have left orphans of their own.
	Piped bool
	// Proof, if set, is the kernel's word that nothing is left.
	Proof func() bool
}

// Stopping is a ladder under way.
type Stopping interface {
	Force()
	Done() <-chan struct{}
	Wait() *view.Report
}

// orders is the front's first message. The command travels here rather than in
// the keeper's argv, where `pkill -f` would match it, and as bytes, which need not be UTF-8.
type orders struct {
	Containment
	Argv            [][]byte
	Terminal, Piped bool
	Front           int
}

// message is every later one: a signal to the keeper, or news to the front.
type message struct {
	Signal  unix.Signal   `json:",omitempty"`
	Started *proctable.ID `json:",omitempty"`
	Ended   *exit         `json:",omitempty"`
}

// exit is how the front is to exit, and the one line that it prints first.
type exit struct {
	Code   int
	Signal unix.Signal
	Line   string
}

func exitOf(status unix.WaitStatus) exit {
	if status.Signaled() {
		return exit{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return exit{Code: status.ExitStatus()}
}

// receive delivers a peer's messages, and closes the channel when the peer is gone.
func receive(decoder *json.Decoder) <-chan message {
	messages := make(chan message, 16)
	go func() {
		defer close(messages)
		for {
			var m message
			if decoder.Decode(&m) != nil {
				return
			}
			messages <- m
		}
	}()
	return messages
}

// catch delivers signals, but leaves alone those that we were started
// ignoring, as under nohup: the command inherits that, and a handler would undo it.
func catch(signals ...unix.Signal) <-chan os.Signal {
	caught := make(chan os.Signal, 16)
	for _, sig := range signals {
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
	return caught
}

// dropDescriptors lets go of all that was inherited, now that the command has
// its own copies, so that the end of a pipe arrives when the command closes it.
func dropDescriptors(standard ...int) {
	var names []string
	if dir, err := os.Open(descriptorDir); err == nil {
		names, _ = dir.Readdirnames(-1) // ReadDir would stop at macOS's first kqueue, which has no stat
		_ = dir.Close()
	}
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		// Our own are all close-on-exec, and nothing inherited can be.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > 2 && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for _, fd := range standard {
			_ = unix.Dup2(null, fd)
		}
		_ = unix.Close(null)
	}
}

// identify returns the identity of a process that cannot be reaped meanwhile.
// Without a process table it is the pid alone, which no check will confirm.
func identify(pid int) proctable.ID {
	if p, err := proctable.Read(pid); err == nil {
		return p.ID
	}
	return proctable.ID{PID: pid}
}

// CanContain reports whether Run can hold orphans here. It finds out by
// making the caller a subreaper.
func CanContain() bool { return becomeSubreaper() }

func isPiped() bool {
	return slices.ContainsFunc([]*os.File{os.Stdin, os.Stdout, os.Stderr}, func(f *os.File) bool {
		info, err := f.Stat()
		return err == nil && info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0
	})
}
