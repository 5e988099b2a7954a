package proctable

import (
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
)

// memoryCgroup has the paths of a cgroup's files about memory.
type memoryCgroup struct {
	limit, usage, stat string
	// reclaimable is the key in stat of the cache that the kernel would drop first.
	reclaimable string
}

// cgroupsOfInit are those that hold pid 1, and so everything in a container. On a whole machine, none of them has a limit.
var cgroupsOfInit = sync.OnceValue(func() []memoryCgroup {
	listing, _ := os.ReadFile("/proc/1/cgroup")
	return memoryCgroups("/sys/fs/cgroup", string(listing))
})

// memoryCgroups returns a process's own and those above it, by its /proc/PID/cgroup.
// A container may have only its own mounted, as the root.
func memoryCgroups(root, listing string) (cgroups []memoryCgroup) {
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || (fields[1] != "" && fields[1] != "memory") {
			continue
		}
		for folder, below := path.Join("/", fields[2]), ""; folder != below; folder, below = path.Dir(folder), folder {
			c := cgroupAt(path.Join(root, fields[1], folder), fields[1] == "memory")
			if _, err := os.Stat(c.limit); err == nil {
				cgroups = append(cgroups, c)
			}
		}
	}
	return cgroups
}

func cgroupAt(folder string, isVersion1 bool) memoryCgroup {
	prefix := folder + "/memory."
	if isVersion1 {
		return memoryCgroup{prefix + "limit_in_bytes", prefix + "usage_in_bytes", prefix + "stat", "total_inactive_file"}
	}
	return memoryCgroup{prefix + "max", prefix + "current", prefix + "stat", "inactive_file"}
}

// narrow puts the cgroup's memory in place of the host's, if its limit is lower. It counts what is used as `docker stats` does.
func (c memoryCgroup) narrow(h *Host) {
	limit := readNumber(c.limit)
	if limit == 0 || limit >= h.MemTotal {
		return
	}
	h.MemTotal, h.MemUsed = limit, readNumber(c.usage)
	h.MemLimited = true
	stat, _ := os.ReadFile(c.stat)
	for line := range strings.Lines(string(stat)) {
		if value, found := strings.CutPrefix(line, c.reclaimable+" "); found {
			cache, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			h.MemUsed = max(h.MemUsed-cache, 0)
		}
	}
}
