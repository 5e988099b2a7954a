package proctable

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// ExitWatch learns when and how a process ends, although it is no child of ours. It costs a descriptor, and no thread.
type ExitWatch struct {
	id     ID
	fd     int
	file   *os.File
	exited atomic.Pointer[time.Time]
}

// WatchExit returns nil if the process has gone, or if the kernel has no pidfds.
func WatchExit(id ID) *ExitWatch {
	if PlaysMac {
		return nil
	}
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return nil
	}
	p, err := Read(id.PID) // only now, since the pid may have changed hands before it was opened
	if err != nil || p.ID != id || unix.SetNonblock(fd, true) != nil {
		_ = unix.Close(fd)
		return nil
	}
	w := &ExitWatch{id: id, fd: fd, file: os.NewFile(uintptr(fd), "pidfd")}
	go w.noteTime()
	return w
}

// noteTime waits in the runtime's poller, until the exit or Close.
func (w *ExitWatch) noteTime() {
	conn, err := w.file.SyscallConn()
	if err == nil && conn.Read(func(uintptr) bool { return w.hasExited() }) == nil {
		w.exited.Store(new(time.Now()))
	}
}

func (w *ExitWatch) hasExited() bool {
	ready, err := unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}}, 0)
	return err == nil && ready > 0
}

// Exit has the status of a zombie on any kernel, and that of a process which has been reaped from Linux 6.15.
func (w *ExitWatch) Exit() (exit Exit, hasExited bool) {
	at := w.exited.Load()
	if at == nil && !w.hasExited() {
		return exit, false
	}
	exit.At = time.Now()
	if at != nil {
		exit.At = *at
	}
	exit.Status = statusOfZombie(w.id) // first, so that one which is reaped between the two is not missed
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if unix.IoctlPidfdInfo(w.fd, &info) == nil && info.Mask&unix.PIDFD_INFO_EXIT != 0 {
		exit.Status = new(syscall.WaitStatus(info.Exit_code))
	}
	return exit, true
}

// Close must be the last call.
func (w *ExitWatch) Close() { _ = w.file.Close() }

func statusOfZombie(id ID) *syscall.WaitStatus {
	const fieldState, fieldWaits, fieldExitStatus = 3, 35, 52
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(id.PID) + "/stat")
	if p, err := ParseStat(line); err != nil || p.ID != id {
		return nil
	}
	fields := strings.Fields(string(line[bytes.LastIndexByte(line, ')')+1:]))
	// Somebody who may not read the status is shown a 0, and then also in the field that says whether it waits.
	if len(fields) <= fieldExitStatus-fieldState || fields[fieldWaits-fieldState] == "0" {
		return nil
	}
	status, err := strconv.Atoi(fields[fieldExitStatus-fieldState])
	if err != nil {
		return nil
	}
	return new(syscall.WaitStatus(status))
}

// OOMKills counts the processes that the kernel has killed for want of memory since boot, in any cgroup.
func OOMKills() int {
	var buffer [8192]byte
	counters, _ := procDir(unix.AT_FDCWD).read("/proc/vmstat", buffer[:], 1<<16)
	_, rest, _ := bytes.Cut(counters, []byte("\noom_kill "))
	digits, _, _ := bytes.Cut(rest, []byte("\n"))
	count, _ := number(digits)
	return int(count)
}
