package actions

import (
	"encoding/json"
	"os"
	"os/signal"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
)

// `agtree run` is two processes. The front stays where the caller put it, and
// stands in for the command. The keeper, its child, is the subreaper that forks
// the command. They share a socket pair, and its end starts the ladder, so the
// tree goes down even when the front is killed outright.

// Exit statuses of `agtree run` that are not the command's.
const (
	exitFailure       = 2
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
	Timing   Timing
	Deadline time.Duration
	MaxProcs int
	MaxMem   int64
	// Config goes unread to Equip, in whichever process needs it.
	Config []byte
}

// Equip returns the eyes and the log for a ladder inside `agtree run`. It is not
// called until one is needed. See model.Facts for heir.
type Equip func(config []byte, heir proctable.ID) (Options, error)

// orders is the front's first message. The command travels here rather than in
// the keeper's argv, where `pkill -f` would match it, and as bytes, which need not be UTF-8.
type orders struct {
	Containment
	Argv     [][]byte
	Terminal bool
}

// message is every later one: a signal to the keeper, or news to the front.
type message struct {
	Signal  unix.Signal   `json:",omitempty"`
	Started *proctable.ID `json:",omitempty"`
	Ended   *ending       `json:",omitempty"`
}

// ending is how the front is to exit, and the one line that it prints first.
type ending struct {
	Code   int
	Signal unix.Signal
	Line   string
}

func endingOf(status unix.WaitStatus) ending {
	if status.Signaled() {
		return ending{Code: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return ending{Code: status.ExitStatus()}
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
	entries, _ := os.ReadDir(descriptorDir)
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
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

// CanContain reports whether Contain can hold orphans here. It finds out by
// making the caller a subreaper.
func CanContain() bool { return becomeSubreaper() }
