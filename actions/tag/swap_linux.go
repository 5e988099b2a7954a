package tag

import (
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
)

func swap(pid int, with *limit) (limit, error) {
	if proctable.PlaysMac {
		return limit{}, proctable.ErrUnsupported
	}
	var next *unix.Rlimit
	if with != nil {
		next = &unix.Rlimit{Cur: with.soft, Max: with.hard}
	}
	var old unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, next, &old)
	return limit{old.Cur, old.Max}, err
}
