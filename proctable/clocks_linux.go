package proctable

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// ReadCPUClock returns the CPU time that a process has used by now, or 0 if that cannot be read.
func ReadCPUClock(pid int) time.Duration {
	clock, _ := tryCPUClock(pid)
	return clock
}

func tryCPUClock(pid int) (_ time.Duration, ok bool) {
	const schedClock = 2
	var ts unix.Timespec
	_, _, errno := syscall.RawSyscall6(unix.SYS_CLOCK_GETTIME, uintptr(^pid<<3|schedClock), uintptr(unsafe.Pointer(&ts)), 0, 0, 0, 0)
	return time.Duration(ts.Nano()), errno == 0
}

func bootClock() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &ts) // cannot fail on a kernel that Go runs on
	return time.Duration(ts.Nano())
}

// Awake is a clock that stands still while the machine sleeps.
func Awake() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts)
	return time.Duration(ts.Nano())
}
