package reserve

import (
	"math"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func countSlots() int {
	return min(userSlots(), cgroupSlots("/sys/fs/cgroup", readSmall("/proc/self/cgroup")))
}

// userSlots is what RLIMIT_NPROC leaves. It counts this user's threads only if the whole machine's come near that.
func userSlots() int {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) != nil || limit.Cur > math.MaxInt32 {
		return math.MaxInt32
	}
	free := int(limit.Cur)
	_, rest, _ := strings.Cut(readSmall("/proc/loadavg"), "/")
	total, _, _ := strings.Cut(rest, " ")
	if all, err := strconv.Atoi(total); err == nil && free-all >= plenty {
		return free - all
	}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		var tasks unix.Stat_t
		if name := entry.Name(); name[0] <= '9' && unix.Stat("/proc/"+name+"/task", &tasks) == nil && int(tasks.Uid) == os.Getuid() {
			free -= max(int(tasks.Nlink)-2, 1) // a link for each thread
		}
	}
	return free
}

// cgroupSlots is the least that pids.max leaves, in our cgroup or any above it.
func cgroupSlots(mount, membership string) int {
	free := math.MaxInt32
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || (fields[1] != "" && fields[1] != "pids") {
			continue
		}
		for dir, top := path.Clean("/"+fields[2]), false; !top; dir, top = path.Dir(dir), dir == "/" {
			files := path.Join(mount, fields[1], dir, "pids.")
			if most, err := strconv.Atoi(readSmall(files + "max")); err == nil {
				used, _ := strconv.Atoi(readSmall(files + "current"))
				free = min(free, most-used)
			}
		}
	}
	return free
}

func readSmall(file string) string {
	fd, err := unix.Open(file, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [2048]byte
	n, _ := unix.Read(fd, buffer[:])
	return strings.TrimSpace(string(buffer[:max(n, 0)]))
}
