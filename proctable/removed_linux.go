package proctable

import (
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// RemovedFolder returns the path that a process's working directory had, if that has been removed, or else "". It may block.
func RemovedFolder(pid int) string { return removedTarget(pid, "cwd") }

// HasLostProgram reports whether the file that a process was started from has been removed or replaced. It may block.
func HasLostProgram(pid int) bool {
	path := removedTarget(pid, "exe")
	return path != "" && !isInMemory([]byte(path))
}

func removedTarget(pid int, link string) string {
	target, _ := os.Readlink("/proc/" + strconv.Itoa(pid) + "/" + link)
	path, saysDeleted := strings.CutSuffix(target, DeletedSuffix)
	if !saysDeleted {
		return ""
	}
	if _, err := os.Lstat(AsSeenBy(pid, target)); err == nil {
		return "" // its name only ends that way
	}
	return path
}

// AsSeenBy returns a path by which we reach the file that a process would open by this one. It may have a root of its own.
func AsSeenBy(pid int, path string) string {
	if strings.HasPrefix(path, "/") {
		return "/proc/" + strconv.Itoa(pid) + "/root" + path
	}
	return "/proc/" + strconv.Itoa(pid) + "/cwd/" + path
}

// Written returns when a file was made or last written, whichever is later: a package manager gives new files old dates. It may block.
func Written(path string) (time.Time, error) {
	var file unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_MTIME|unix.STATX_BTIME, &file); err != nil {
		return time.Time{}, err
	}
	return time.Unix(max(file.Mtime.Sec, file.Btime.Sec), 0), nil
}
