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
