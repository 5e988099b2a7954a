package proctable

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Exists reports whether a pid is in use, even by a process that hidepid hides.
func Exists(pid int) bool {
	_, err := unix.Getpgid(pid)
	return pid > 0 && !errors.Is(err, unix.ESRCH)
}
