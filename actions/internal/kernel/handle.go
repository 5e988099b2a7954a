package kernel

import (
	"errors"
	"math"
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

var errNotHeld = errors.New("no handle on the group")

// Handle is a process whose identity is checked before, or pinned for, every signal.
type Handle struct {
	kernel Kernel
	id     proctable.ID
	// fd is a pidfd, or -1: each signal then opens and verifies one of its own.
	fd int
	// Unreaped means that this is our own child and we will not reap it while
	// the handle is in use, so that its number can be nobody else's.
	Unreaped bool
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

// NewHandle is the last guard: whatever the plan says, these get no signal.
func NewHandle(k Kernel, id proctable.ID) (*Handle, error) {
	if id.PID <= 1 || id.PID > math.MaxInt32 || id.PID == os.Getpid() {
		return nil, view.Refuse("pid %d is never signalled", id.PID)
	}
	return &Handle{kernel: k, id: id, fd: -1}, nil
}

// ID returns the identity that the handle reaches.
func (h *Handle) ID() proctable.ID { return h.id }

// Pin holds a pidfd open, if there is one to spare.
func (h *Handle) Pin() {
	if h.fd >= 0 || h.kernel.Mode() == view.ModeKill {
		return
	}
	if spareDescriptors().Add(-1) >= 0 {
		h.fd, _ = h.open()
	}
	if h.fd < 0 {
		spareDescriptors().Add(1)
	}
}

// Unpin closes the pidfd. The handle still works.
func (h *Handle) Unpin() {
	if h.fd >= 0 {
		h.kernel.Close(h.fd)
		h.fd = -1
		spareDescriptors().Add(1)
	}
}

// open takes a pidfd and then reads the start time again. If that still
// matches, the pid cannot have changed hands before the pidfd was taken.
func (h *Handle) open() (int, error) {
	fd, err := h.kernel.Open(h.id.PID)
	if _, verifyErr := h.Verify(); verifyErr != nil {
		if err == nil {
			h.kernel.Close(fd)
		}
		return -1, verifyErr
	}
	if err != nil {
		return -1, err
	}
	return fd, nil
}

// Verify reads the process. It returns proctable.ErrGone if its pid is free, or has a new holder.
func (h *Handle) Verify() (proctable.Process, error) {
	p, err := h.kernel.Read(h.id.PID)
	if err == nil && p.ID != h.id {
		err = proctable.ErrGone
	}
	return p, err
}

// Signal sends signals in order. It returns proctable.ErrGone if the process has
// been reaped; any other error, EPERM among them, means that it may live on.
func (h *Handle) Signal(signals ...unix.Signal) (err error) {
	fd := h.fd
	if fd < 0 && h.kernel.Mode() != view.ModeKill {
		if fd, err = h.open(); err != nil {
			return err
		}
		defer h.kernel.Close(fd)
	}
	for i, sig := range signals {
		if fd >= 0 {
			err = h.kernel.Signal(fd, sig, false)
		} else if _, err = h.Verify(); err == nil {
			err = h.kernel.Kill(h.id.PID, sig)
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

// SignalChild signals a child that the caller has not reaped. Its pid is ours
// until then, so this works even where no identity can be read.
func (h *Handle) SignalChild(sig unix.Signal) error { return h.kernel.Kill(h.id.PID, sig) }

// ReachesGroup reports whether the group that this process created can be signalled safely.
func (h *Handle) ReachesGroup() bool {
	if h.Unreaped {
		return true
	}
	return h.fd >= 0 && h.kernel.Mode() == view.ModeGroup
}

// SignalGroup signals the group that this process created. Through a pidfd that
// holds even after it is reaped; a bare number could by then be a stranger's.
func (h *Handle) SignalGroup(sig unix.Signal) error {
	switch {
	case h.Unreaped:
		return h.kernel.Kill(-h.id.PID, sig)
	case h.ReachesGroup():
		return h.kernel.Signal(h.fd, sig, true)
	}
	return errNotHeld
}

// Exited reports whether the process is certainly a zombie or gone.
func (h *Handle) Exited() bool {
	if h.fd >= 0 {
		return h.kernel.Exited(h.fd)
	}
	p, err := h.Verify()
	if err != nil {
		return errors.Is(err, proctable.ErrGone)
	}
	return p.Zombie()
}

// SetNice sets the niceness of each thread. No pidfd can do that, so it checks the identity just before each.
func (h *Handle) SetNice(nice int) error {
	for _, thread := range threadsOf(h.id.PID) {
		if _, err := h.Verify(); err != nil {
			return err
		}
		if err := unix.Setpriority(unix.PRIO_PROCESS, thread, nice); err != nil && !errors.Is(err, unix.ESRCH) {
			return err
		}
	}
	return nil
}

// threadsOf is just the pid where threads have no niceness of their own.
func threadsOf(pid int) []int {
	threads := []int{pid}
	entries, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
	for _, entry := range entries {
		if thread, err := strconv.Atoi(entry.Name()); err == nil && thread != pid {
			threads = append(threads, thread)
		}
	}
	return threads
}
