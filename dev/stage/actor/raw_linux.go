package main

import (
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/stage/scene"
)

// After a bare fork there is no Go runtime, so the child may make only raw
// system calls, from functions that never grow the stack.

const maskSize = 8

//go:nosplit
func setMask(mask uint64) (old uint64) {
	_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGPROCMASK, unix.SIG_SETMASK, uintptr(unsafe.Pointer(&mask)), uintptr(unsafe.Pointer(&old)), maskSize, 0, 0)
	return old
}

//go:nosplit
func fork() (child bool) {
	pid, _, errno := syscall.RawSyscall(unix.SYS_CLONE, uintptr(unix.SIGCHLD), 0, 0)
	return errno == 0 && pid == 0
}

// multiply forks children that sleep in steps. One that hops forks and exits after each step.
func multiply(count int, step time.Duration, ignoreTerm, hop, sessions bool) {
	var onTerm [4]uint64 // struct sigaction; 0 is SIG_DFL, and 1 SIG_IGN
	if ignoreTerm {
		onTerm[0] = 1
	}
	pause := unix.NsecToTimespec(int64(step))
	old := setMask(^uint64(0))
	for range count {
		forkSleeper(&pause, &onTerm, hop, sessions)
	}
	setMask(old)
}

//go:nosplit
func forkSleeper(pause *unix.Timespec, onTerm *[4]uint64, hop, sessions bool) {
	const mostSteps = 30_000
	if !fork() {
		return
	}
	for _, sig := range [...]syscall.Signal{unix.SIGTERM, unix.SIGINT} { // with Go's handler, it would seem to listen for Ctrl-C
		_, _, _ = syscall.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(onTerm)), 0, maskSize, 0, 0)
	}
	setMask(^uint64(1 << (unix.SIGTERM - 1)))
	for range mostSteps {
		if sessions {
			_, _, _ = syscall.RawSyscall(unix.SYS_SETSID, 0, 0, 0)
		}
		_, _, _ = syscall.RawSyscall(unix.SYS_NANOSLEEP, uintptr(unsafe.Pointer(pause)), 0, 0)
		if hop && !fork() {
			break
		}
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 0, 0, 0)
}

// squat starts a command under a chosen pid, the moment that it comes free.
func squat(pid int, cmd *exec.Cmd, hold *os.File) {
	runtime.LockOSThread()
	path := must(syscall.BytePtrFromString(cmd.Path))
	argv, env := must(syscall.SlicePtrFromStrings(cmd.Args)), must(syscall.SlicePtrFromStrings(cmd.Env))
	wanted := new(int32(pid))
	kept = append(kept, wanted)
	// struct clone_args, with exit_signal, set_tid and set_tid_size
	args := [10]uint64{4: uint64(unix.SIGCHLD), 8: uint64(uintptr(unsafe.Pointer(wanted))), 9: 1}
	for cloneAs(&args, hold.Fd(), path, &argv[0], &env[0]) == unix.EEXIST {
		time.Sleep(500 * time.Microsecond)
	}
	check(hold.Close())
	_, _ = unix.Wait4(pid, nil, 0, nil)
}

//go:nosplit
func cloneAs(args *[10]uint64, hold uintptr, path *byte, argv, env **byte) syscall.Errno {
	pid, _, errno := syscall.RawSyscall(unix.SYS_CLONE3, uintptr(unsafe.Pointer(args)), unsafe.Sizeof(*args), 0)
	if errno != 0 || pid != 0 {
		return errno
	}
	_, _, _ = syscall.RawSyscall(unix.SYS_SETSID, 0, 0, 0)
	_, _, _ = syscall.RawSyscall(unix.SYS_DUP3, hold, holdFD, 0)
	_, _, _ = syscall.RawSyscall(unix.SYS_EXECVE, uintptr(unsafe.Pointer(path)), uintptr(unsafe.Pointer(argv)), uintptr(unsafe.Pointer(env)))
	_, _, _ = syscall.RawSyscall(unix.SYS_EXIT_GROUP, 1, 0, 0)
	return 0
}

// deny makes the kernel lack a feature, for this thread and what it execs.
func deny(feature scene.Feature) {
	rule := map[scene.Feature]struct {
		call, argument, test, value uint32
		errno                       unix.Errno
	}{
		scene.Pidfds:      {unix.SYS_PIDFD_OPEN, 0, unix.BPF_JGE, 0, unix.ENOSYS},
		scene.GroupPidfds: {unix.SYS_PIDFD_SEND_SIGNAL, 3, unix.BPF_JGE, 1, unix.EINVAL},
		scene.Subreapers:  {unix.SYS_PRCTL, 0, unix.BPF_JEQ, unix.PR_SET_CHILD_SUBREAPER, unix.EINVAL},
		scene.CPUClocks:   {unix.SYS_CLOCK_GETTIME, 0, unix.BPF_JGE, 1 << 31, unix.EINVAL},
	}[feature]
	const load, firstArgument = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, 16
	filter := []unix.SockFilter{
		{Code: load},
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: rule.call, Jf: 3},
		{Code: load, K: firstArgument + 8*rule.argument},
		{Code: uint16(unix.BPF_JMP | rule.test), K: rule.value, Jf: 1},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(rule.errno)},
		{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW},
	}
	program := &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	kept = append(kept, program)
	check(unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
	check(unix.Prctl(unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(program)), 0, 0))
}
