package proctable

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// addToHoard notes a regular file, if it is deleted or is the process's output.
func (h *Holdings) addToHoard(fd int, link []byte, info *unix.Statx_t) {
	const blockSize = 512
	isDeleted, isOutput := info.Nlink == 0, fd == 1 || fd == 2
	if (!isDeleted && !isOutput) || isInMemory(link) {
		return
	}
	file := File{
		ID:    FileID{unix.Mkdev(info.Dev_major, info.Dev_minor), info.Ino},
		Path:  strings.TrimSuffix(string(link), DeletedSuffix),
		Bytes: int64(info.Blocks) * blockSize,
	}
	if isDeleted {
		h.hoard.Deleted = append(h.hoard.Deleted, file)
	} else if file.Bytes > h.hoard.Output.Bytes {
		h.hoard.Output = file
	}
}

// isInMemory is for shared memory, which looks like a deleted file.
func isInMemory(link []byte) bool {
	return bytes.HasPrefix(link, []byte("/memfd:")) || bytes.HasPrefix(link, []byte("/dev/shm/"))
}

func countWatches(pid int, inotifies []int) (count int) {
	for _, fd := range inotifies {
		info, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/fdinfo/" + strconv.Itoa(fd))
		count += bytes.Count(info, []byte("\ninotify wd:"))
	}
	return count
}

// ReadScarce returns how many of each the machine has for one user. A limit that cannot be read is 0.
func ReadScarce() Scarce {
	return Scarce{
		PTYs:      int(readNumber("/proc/sys/kernel/pty/max")),
		Inotifies: int(readNumber("/proc/sys/fs/inotify/max_user_instances")),
		Watches:   int(readNumber("/proc/sys/fs/inotify/max_user_watches")),
	}
}

// readNumber returns the one number in a file, or 0.
func readNumber(path string) int64 {
	content, _ := procDir(unix.AT_FDCWD).read(path, make([]byte, 32), 32)
	n, _ := strconv.ParseInt(string(bytes.TrimSpace(content)), 10, 64)
	return n
}
