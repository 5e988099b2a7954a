package kernel

import (
	"errors"
	"os"

	"github.com/agtree/agtree/proctable"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/view"
)

func (system) Open(pid int) (int, error) { return unix.PidfdOpen(pid, 0) }

func (system) Signal(fd int, sig unix.Signal, group bool) error {
	if group {
		return unix.PidfdSendSignal(fd, sig, nil, unix.PIDFD_SIGNAL_PROCESS_GROUP)
	}
	return unix.PidfdSendSignal(fd, sig, nil, 0)
}

// probeMode tries the calls on ourselves with the null signal: a version number
// says nothing of a seccomp filter.
func probeMode() view.Mode {
	var s system
	if proctable.PlaysMac {
		return view.ModeKill
	}
	fd, err := s.Open(os.Getpid())
	if err != nil {
		return view.ModeKill
	}
	defer s.Close(fd)
	if s.Signal(fd, 0, false) != nil {
		return view.ModeKill
	}
	if err := s.Signal(fd, 0, true); err != nil && !errors.Is(err, unix.ESRCH) { // ESRCH: we lead no group
		return view.ModePidfd
	}
	return view.ModeGroup
}
