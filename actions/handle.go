package actions

import (
	"errors"
	"math"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
)

// Mode is how signals reach a process on this machine.
type Mode string

// The modes, strongest first.
const (
	// ModeGroup has pidfds, for processes and for whole groups (Linux 6.9).
	ModeGroup Mode = "pidfd-group"
	// ModePidfd has pidfds, and signals a group member by member (Linux 5.3).
	ModePidfd Mode = "pidfd"
	// ModeKill checks the start time just before each kill, which leaves a window of microseconds.
	ModeKill Mode = "kill"
)

var signalMode = sync.OnceValue(probeMode)

// SignalMode returns the strongest mode that works here, found by trying.
func SignalMode() Mode { return signalMode() }

// The two calls that deliver a signal. Tests of the guards record them instead.
var (
	sysKill        = unix.Kill
	sysPidfdSignal = pidfdSignal
)

var errNotHeld = errors.New("no handle on the group")

// handle is a process whose identity is checked before, or pinned for, every signal.
type handle struct {
	id proctable.ID
	// fd is a pidfd, or -1: each signal then opens and verifies one of its own.
	fd int
	// unreaped means that this is our own child and we will not reap it while
	// the handle is in use, so that its number can be nobody else's.
	unreaped bool
}

// spareDescriptors is how many more pidfds all stops together may hold open.
var spareDescriptors = sync.OnceValue(func() *atomic.Int64 {
	const reserved, most = 64, 1024 // closing thousands more would delay the report
	var limit unix.Rlimit
	spare := new(atomic.Int64)
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil {
		spare.Store((int64(min(limit.Cur, most)) - reserved) / 2)
	}
	return spare
})

// newHandle is the last guard: whatever the plan says, these get no signal.
func newHandle(id proctable.ID) (*handle, error) {
	if id.PID <= 1 || id.PID > math.MaxInt32 || id.PID == os.Getpid() {
		return nil, refuse("pid %d is never signalled", id.PID)
	}
	return &handle{id: id, fd: -1}, nil
}

// pin holds a pidfd open, if there is one to spare.
func (h *handle) pin() {
	if h.fd >= 0 || signalMode() == ModeKill {
		return
	}
	if spareDescriptors().Add(-1) >= 0 {
		h.fd, _ = h.open()
	}
	if h.fd < 0 {
		spareDescriptors().Add(1)
	}
}

func (h *handle) release() {
	if h.fd >= 0 {
		_ = unix.Close(h.fd)
		h.fd = -1
		spareDescriptors().Add(1)
	}
}

// open takes a pidfd and then reads the start time again. If that still
// matches, the pid cannot have changed hands before the pidfd was taken.
func (h *handle) open() (int, error) {
	fd, err := pidfdOpen(h.id.PID)
	if err != nil {
		if _, verifyErr := h.verify(); verifyErr != nil {
			return -1, verifyErr
		}
		return -1, err
	}
	if _, err := h.verify(); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

func (h *handle) verify() (proctable.Process, error) {
	p, err := proctable.Read(h.id.PID)
	if err == nil && p.ID != h.id {
		err = proctable.ErrGone
	}
	return p, err
}

// signal sends signals in order. It returns ErrGone if the process has been
// reaped; any other error, EPERM among them, means that it may live on.
func (h *handle) signal(signals ...unix.Signal) (err error) {
	fd := h.fd
	if fd < 0 && signalMode() != ModeKill {
		if fd, err = h.open(); err != nil {
			return err
		}
		defer func() { _ = unix.Close(fd) }()
	}
	for i, sig := range signals {
		if fd >= 0 {
			err = sysPidfdSignal(fd, sig, false)
		} else if _, err = h.verify(); err == nil {
			err = sysKill(h.id.PID, sig)
		}
		if errors.Is(err, unix.ESRCH) {
			err = proctable.ErrGone
		}
		if err != nil && i == 0 { // the later ones only help the first along
			return err
		}
	}
	return nil
}

// reachesGroup reports whether the group that this process created can be signalled safely.
func (h *handle) reachesGroup() bool { return h.unreaped || h.fd >= 0 && signalMode() == ModeGroup }

// signalGroup signals the group that this process created. Through a pidfd that
// holds even after it is reaped; a bare number could by then be a stranger's.
func (h *handle) signalGroup(sig unix.Signal) error {
	switch {
	case h.unreaped:
		return sysKill(-h.id.PID, sig)
	case h.reachesGroup():
		return sysPidfdSignal(h.fd, sig, true)
	}
	return errNotHeld
}

// exited reports whether the process is certainly a zombie or gone.
func (h *handle) exited() bool {
	if h.fd >= 0 {
		n, err := unix.Poll([]unix.PollFd{{Fd: int32(h.fd), Events: unix.POLLIN}}, 0)
		return err == nil && n > 0
	}
	p, err := h.verify()
	return errors.Is(err, proctable.ErrGone) || err == nil && p.Zombie()
}
