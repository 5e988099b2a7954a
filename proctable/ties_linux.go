package proctable

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// Pipes returns the ends that a process holds.
func Pipes(pid int) (ends []PipeEnd) {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		var link, file unix.Stat_t
		target, _ := os.Readlink(dir + entry.Name())
		if !strings.HasPrefix(target, "pipe:") && !strings.HasPrefix(target, "/") {
			continue
		}
		var cached unix.Statx_t // a stat could hang on a network's file
		if unix.Statx(unix.AT_FDCWD, dir+entry.Name(), unix.AT_STATX_DONT_SYNC, unix.STATX_TYPE, &cached) == nil && cached.Mode&unix.S_IFMT != unix.S_IFIFO {
			continue
		}
		if unix.Stat(dir+entry.Name(), &file) == nil && file.Mode&unix.S_IFMT == unix.S_IFIFO && unix.Lstat(dir+entry.Name(), &link) == nil {
			ends = append(ends, PipeEnd{file.Dev, file.Ino, link.Mode&unix.S_IWUSR != 0})
		}
	}
	return ends
}

// CatchesTerm reports whether a process has a handler for SIGTERM, as a shell with a trap has.
func CatchesTerm(pid int) bool {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	caught, _ := strconv.ParseUint(strings.Join(statusField(status, "SigCgt"), ""), 16, 64)
	return caught&(1<<(unix.SIGTERM-1)) != 0
}

// ListenerOn returns a process that can be seen to listen on the Unix socket at a path, or nil.
func ListenerOn(s *Snapshot, path string) (listener *Process) {
	buffer, inodes := make([]byte, 32<<10), map[uint64]bool{}
	_ = eachUnix(tcpListen, 0, buffer, func(socket unixSocket) {
		if strings.TrimRight(socket.name, "\x00") == path {
			inodes[socket.inode] = true
		}
	})
	for i := len(s.Processes) - 1; i >= 0 && len(inodes) > 0 && listener == nil; i-- {
		eachDescriptor(s.Processes[i].PID, buffer, func(link []byte) {
			if inodes[bracketed(link, "socket:[")] {
				listener = &s.Processes[i]
			}
		})
	}
	return listener
}
