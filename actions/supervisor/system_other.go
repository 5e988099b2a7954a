//go:build !linux

package supervisor

import (
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/dev/fd"

func becomeSubreaper() bool { return false }
func childless() bool       { return false }
func rename(string)         {}

// Self returns a path that runs this binary.
func Self() (string, error) { return os.Executable() }

// restoreDefault works only for the signals that Go itself dies of quietly.
func restoreDefault(sig unix.Signal) bool {
	signal.Reset(sig)
	return sig == unix.SIGHUP || sig == unix.SIGINT || sig == unix.SIGTERM
}
