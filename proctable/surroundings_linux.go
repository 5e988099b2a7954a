package proctable

import (
	"strconv"
)

// ReadSurroundings returns those of a process.
func ReadSurroundings(pid int) (s Surroundings) {
	dir, err := openProc("/proc/" + strconv.Itoa(pid))
	if err != nil {
		return s
	}
	defer dir.close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	cgroup, _ := dir.read("cgroup", *buffer, len(*buffer))
	s.Cgroup = string(cgroup)
	s.Cwd = string(dir.link("cwd", *buffer))
	for fd := range s.Streams {
		s.Streams[fd] = string(dir.link("fd/"+strconv.Itoa(fd), *buffer))
	}
	return s
}

// Footprint returns what ending a process would free: its share of what it has
// in memory and in swap. It walks the process's page tables, and may block.
func Footprint(pid int) (bytes int64, ok bool) {
	dir, err := openProc("/proc/" + strconv.Itoa(pid))
	if err != nil {
		return 0, isGone(err)
	}
	defer dir.close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	rollup, err := dir.read("smaps_rollup", *buffer, len(*buffer))
	if bytes, ok = parseRollup(rollup); ok && err == nil {
		return bytes, true
	}
	p, err := dir.statAt("stat", *buffer)
	return 0, isGone(err) || err == nil && p.RSS == 0 // it has exited, and holds nothing
}

func parseRollup(rollup []byte) (bytes int64, ok bool) {
	resident, hasResident := sizeField(rollup, "Pss")
	swapped, hasSwapped := sizeField(rollup, "SwapPss")
	return resident + swapped, hasResident || hasSwapped
}
