//go:build !linux

package actions

import (
	"errors"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/dev/fd"

func pidfdOpen(int) (int, error)               { return -1, errors.ErrUnsupported }
func pidfdSignal(int, unix.Signal, bool) error { return errors.ErrUnsupported }
func probeMode() Mode                          { return ModeKill }
func becomeSubreaper() bool                    { return false }
func childless() bool                          { return false }
func rename(string)                            {}

// Self returns a path that runs this binary.
func Self() (string, error) { return os.Executable() }

// restoreDefault works only for the signals that Go itself dies of quietly.
func restoreDefault(sig unix.Signal) bool {
	signal.Reset(sig)
	return sig == unix.SIGHUP || sig == unix.SIGINT || sig == unix.SIGTERM
}
