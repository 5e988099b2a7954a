package proctable

import (
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// cgroupRoot is where cgroups are mounted.
const cgroupRoot = "/sys/fs/cgroup"

// cgroupsOfInit are those that hold pid 1, and so everything in a container. On a whole machine, none of them has a limit.
var cgroupsOfInit = sync.OnceValue(func() []MemoryCgroup {
	return slices.DeleteFunc(ReadMemoryCgroups(1), func(c MemoryCgroup) bool {
		return unix.Access(c.file(c.names().limit), unix.F_OK) != nil
	})
})

// ReadMemoryCgroups returns a process's own and those above it.
func ReadMemoryCgroups(pid int) []MemoryCgroup {
	listing, _ := procDir(unix.AT_FDCWD).read("/proc/"+strconv.Itoa(pid)+"/cgroup", make([]byte, 512), 1<<14)
	return memoryCgroups(cgroupRoot, string(listing))
}

// memoryCgroups parses a /proc/PID/cgroup. A container may have only its own cgroup mounted, as the root, so not all of them need exist.
func memoryCgroups(root, listing string) (cgroups []MemoryCgroup) {
	for line := range strings.Lines(listing) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || (fields[1] != "" && fields[1] != "memory") {
			continue
		}
		for folder, below := path.Join("/", fields[2]), ""; folder != below; folder, below = path.Dir(folder), folder {
			cgroups = append(cgroups, MemoryCgroup{Folder: path.Join(root, fields[1], folder), IsVersion1: fields[1] == "memory"})
		}
	}
	return cgroups
}

// cgroupNames are those of a cgroup's files, after "memory.", and of the keys in its stat.
type cgroupNames struct {
	limit, usage string
	// coldCache is what the kernel would drop first, and otherCache what else it can drop.
	coldCache  string
	otherCache []string
}

func (c MemoryCgroup) names() cgroupNames {
	if c.IsVersion1 {
		return cgroupNames{"limit_in_bytes", "usage_in_bytes", "total_inactive_file", []string{"total_active_file"}}
	}
	return cgroupNames{"max", "current", "inactive_file", []string{"active_file", "slab_reclaimable"}}
}

func (c MemoryCgroup) file(name string) string { return c.Folder + "/memory." + name }

// limitBelow returns its limit, or 0 if it has none that is lower than some amount.
func (c MemoryCgroup) limitBelow(most int64) int64 {
	if limit := readNumber(c.file(c.names().limit)); limit < most {
		return limit
	}
	return 0
}

// usedWithout returns what it uses, less some of the figures of its stat.
func (c MemoryCgroup) usedWithout(keys ...string) int64 {
	used := readNumber(c.file(c.names().usage))
	stat, _ := os.ReadFile(c.file("stat"))
	for line := range strings.Lines(string(stat)) {
		if key, value, _ := strings.Cut(line, " "); slices.Contains(keys, key) {
			bytes, _ := strconv.ParseInt(strings.TrimSpace(value), 10, 64)
			used -= bytes
		}
	}
	return max(used, 0)
}

// narrow puts the cgroup's memory in place of the host's, if its limit is lower. It counts what is used as `docker stats` does.
func (c MemoryCgroup) narrow(h *Host) {
	if limit := c.limitBelow(h.MemTotal); limit > 0 {
		h.MemTotal, h.MemUsed = limit, c.usedWithout(c.names().coldCache)
		h.MemLimited = true
	}
}

// HasLimit reports whether it allows less than a machine has.
func (c MemoryCgroup) HasLimit(machine Memory) bool { return c.limitBelow(machine.Total) > 0 }

// Read returns what a cgroup's limit allows on a machine, and whether it has a limit that matters there.
func (c MemoryCgroup) Read(machine Memory) (m Memory, isLimited bool) {
	limit := c.limitBelow(machine.Total)
	if limit == 0 {
		return m, false
	}
	names := c.names()
	m = machine
	m.Total, m.Available = limit, max(limit-c.usedWithout(append(names.otherCache, names.coldCache)...), 0)

	written, _ := os.ReadFile(c.file("swap.max"))
	if swap, err := strconv.ParseInt(strings.TrimSpace(string(written)), 10, 64); err == nil {
		m.SwapTotal = min(machine.SwapTotal, swap)
		m.SwapFree = min(machine.SwapFree, max(swap-readNumber(c.file("swap.current")), 0))
	}
	return m, true
}
