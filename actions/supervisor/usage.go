package supervisor

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// usageOfChildren returns the kernel's account of all that has been reaped below this process: its CPU,
// and the peak RSS of the largest one. Unlike a measurement, that misses no brief process.
func usageOfChildren() (cpu time.Duration, largest int64) {
	var children unix.Rusage
	if unix.Getrusage(unix.RUSAGE_CHILDREN, &children) != nil {
		return 0, 0
	}
	cpu = time.Duration(children.Utime.Nano() + children.Stime.Nano())
	largest = int64(int(children.Maxrss)) // the field has 32 bits on some systems
	if runtime.GOOS != "darwin" {
		largest <<= 10
	}
	return cpu, largest
}
