package actions

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Suspend stops the job that this process is in, as Ctrl-Z would have, until its shell continues it.
func Suspend() error {
	group := unix.Getpgrp()
	if session, err := unix.Getsid(0); err != nil || group <= 1 || group == session {
		return errors.New("no shell with job control started this agtree, so none could bring it back")
	}
	if err := unix.Kill(-group, unix.SIGTSTP); err != nil {
		return err
	}
	return unix.Kill(os.Getpid(), unix.SIGSTOP) // we catch the other
}
