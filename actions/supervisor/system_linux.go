package supervisor

import (
	"errors"
	"os"
	"unsafe"

	"github.com/agtree/agtree/proctable"

	"golang.org/x/sys/unix"
)

const descriptorDir = "/proc/self/fd"

// Self returns a path that runs this very binary, even if it was replaced on disk.
func Self() (string, error) {
	const link = "/proc/self/exe"
	if _, err := os.Stat(link); err == nil {
		return link, nil
	}
	return os.Executable()
}

func becomeSubreaper() bool {
	return !proctable.PlaysMac && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}

// childless reports the kernel's word that this process has no child, dead or alive.
func childless() bool {
	var info unix.Siginfo
	return errors.Is(unix.Waitid(unix.P_ALL, 0, &info, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|unix.WALL, nil), unix.ECHILD)
}

// rename sets the name in stat. prctl would name whichever thread we are on.
func rename(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// restoreDefault goes behind the runtime's back: after signal.Reset, Go still
// turns QUIT, SEGV and ABRT into a stack dump and exit 2.
func restoreDefault(sig unix.Signal) bool {
	const maskSize = 8
	var action [4]uint64 // struct sigaction; all zero is SIG_DFL
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(&action)), 0, maskSize, 0, 0)
	return errno == 0
}
