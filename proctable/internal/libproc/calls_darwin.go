package libproc

import (
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

type system struct {
	pidInfo  func(pid, flavor int32, arg uint64, into unsafe.Pointer, size int32) int32
	fdInfo   func(pid, fd, flavor int32, into unsafe.Pointer, size int32) int32
	usage    func(pid, flavor int32, into unsafe.Pointer) int32
	path     func(pid int32, into unsafe.Pointer, size uint32) int32
	timebase [2]uint32
}

// System is this Mac's library.
var System = sync.OnceValue(func() Library {
	s := &system{}
	var timebase func(into unsafe.Pointer) int32
	for name, function := range map[string]any{
		"proc_pidinfo": &s.pidInfo, "proc_pidfdinfo": &s.fdInfo, "proc_pid_rusage": &s.usage,
		"proc_pidpath": &s.path, "mach_timebase_info": &timebase,
	} {
		purego.RegisterLibFunc(function, purego.RTLD_DEFAULT, name) // libSystem is in every process
	}
	timebase(unsafe.Pointer(&s.timebase))
	return Library{s}
})

func at(buffer []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(buffer)) }

func (s *system) PidInfo(pid, flavor int, into []byte) int {
	return int(s.pidInfo(int32(pid), int32(flavor), 0, at(into), int32(len(into))))
}

func (s *system) FdInfo(pid, fd, flavor int, into []byte) int {
	return int(s.fdInfo(int32(pid), int32(fd), int32(flavor), at(into), int32(len(into))))
}

// Usage asks for RUSAGE_INFO_V0, whose size is fixed.
func (s *system) Usage(pid int, into []byte) int {
	if s.usage(int32(pid), 0, at(into)) != 0 {
		return 0
	}
	return usageSize
}

func (s *system) Path(pid int, into []byte) int {
	return int(s.path(int32(pid), at(into), uint32(len(into))))
}

func (s *system) Timebase() (numerator, denominator uint32) { return s.timebase[0], s.timebase[1] }
