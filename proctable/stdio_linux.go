package proctable

import (
	"bytes"
	"strconv"

	"golang.org/x/sys/unix"
)

// stream is one end of a pipe or of a Unix socket, as one descriptor of a process.
type stream struct {
	path string
	// farEnd is the link that a holder of the other end shows; "" once that is closed.
	farEnd string
	isPipe bool
}

func streamOf(pid, fd int) (s stream, ok bool) {
	s.path = "/proc/" + strconv.Itoa(pid) + "/fd/" + strconv.Itoa(fd)
	var short [64]byte // any longer link is a file's
	link := procDir(unix.AT_FDCWD).link(s.path, short[:])
	if bracketed(link, "pipe:[") != 0 {
		s.farEnd, s.isPipe = string(link), true
		return s, true
	}
	if bytes.HasPrefix(link, []byte("/dev/pts/")) { // which is unlinked when its master closes
		return s, bytes.HasSuffix(link, []byte(" (deleted)"))
	}
	inode := bracketed(link, "socket:[")
	if inode == 0 {
		return s, false
	}
	_ = eachUnix(anyState, inode, make([]byte, 1024), func(socket unixSocket) {
		ok = socket.connected
		if socket.peer != 0 && (fd != 0 || !socket.inputEnded) {
			s.farEnd = "socket:[" + strconv.FormatUint(socket.peer, 10) + "]"
		}
	})
	return s, ok
}

// HungUp reports whether a process's stdin or stdout is a pipe, a socket or a terminal whose
// other end has provably closed. It takes no byte from either.
func HungUp(pid, fd int) bool {
	s, ok := streamOf(pid, fd)
	if !ok || !s.isPipe {
		return ok && s.farEnd == ""
	}
	// We join the end that the process holds for a moment, so the other sees no change.
	mode, sign := unix.O_RDONLY, int16(unix.POLLHUP)
	if fd != 0 {
		mode, sign = unix.O_WRONLY, unix.POLLERR
	}
	pipe, err := unix.Open(s.path, mode|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return false
	}
	defer procDir(pipe).close()
	polled := []unix.PollFd{{Fd: int32(pipe)}}
	_, err = unix.Poll(polled, 0)
	return err == nil && polled[0].Revents&sign != 0
}

// TalksTo reports whether another process holds the far end of a process's stdin or stdout.
func TalksTo(pid, other int) (talks bool) {
	for fd := range 2 {
		s, ok := streamOf(pid, fd)
		theirs, _ := streamOf(other, fd)
		if !ok || s.farEnd == "" || theirs.farEnd == s.farEnd { // or it only inherited theirs
			continue
		}
		eachDescriptor(other, make([]byte, 2*unix.PathMax), func(link []byte) { talks = talks || string(link) == s.farEnd })
	}
	return talks
}
