package proctable

import (
	"bytes"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// ReadWrites returns a process's count, and whether the system tells it.
func ReadWrites(pid int) (_ Writes, isCounted bool) {
	counter, isCounted := readIO(pid)
	return Writes{Bytes: counter("wchar"), Calls: counter("syscw"), Dirtied: counter("write_bytes")}, isCounted && !PlaysMac
}

// ReadIO returns how many bytes a process has read and written, on any kind of descriptor but by send and recv.
func ReadIO(pid int) (total int64, ok bool) {
	counter, ok := readIO(pid)
	return counter("rchar") + counter("wchar"), ok
}

func readIO(pid int) (counter func(name string) int64, ok bool) {
	text, err := procDir(unix.AT_FDCWD).read("/proc/"+strconv.Itoa(pid)+"/io", make([]byte, 256), 256)
	return func(name string) int64 {
		n, _ := strconv.ParseInt(strings.Join(statusField(text, name), ""), 10, 64)
		return n
	}, err == nil
}

// LastTyped returns the span within which a key was last read from the terminal that is a process's stdin.
// The kernel notes that only once in eight seconds, so that nobody can time a password.
func LastTyped(p *Process) (from, until time.Time, isTold bool) {
	const granularity = 8
	if !p.OnTerminal() {
		return from, until, p.Stdin != ""
	}
	var terminal unix.Stat_t
	if unix.Stat("/proc/"+strconv.Itoa(p.PID)+"/fd/0", &terminal) != nil || PlaysMac {
		return from, until, false
	}
	second, _ := terminal.Atim.Unix()
	return time.Unix(second, 0), time.Unix(second-second%granularity+granularity, 0), true
}

// sleepsOnTimer is Activity.OnTimer. If a process awaits others, its time-outs are taken for housekeeping.
func sleepsOnTimer(p *Process, held *Holdings, awaitsOthers bool) bool {
	dir, err := openProc("/proc/" + strconv.Itoa(p.PID))
	if err != nil {
		return true
	}
	defer dir.close()
	buffer := make([]byte, 256)
	main := dir.callAt(".", buffer)
	switch {
	case main == OnTimer:
		return true
	case awaitsOthers:
		return false
	case held.hasTimer || held.Unread || PlaysMac:
		return true
	case main == OnSignal && p.Catches.Has(unix.SIGALRM):
		return true
	case dir.hasTimeout(".", main, buffer):
		return true
	}
	// Where the main thread only waits for the others, as in Go and Java, any of them may hold the timer.
	for _, thread := range dir.otherThreads(p) {
		call := dir.callAt(thread, buffer)
		if call == OnTimer || (main == OnThread && dir.hasTimeout(thread, call, buffer)) {
			return true
		}
	}
	return false
}

// otherThreads returns the folders of a process's threads, without the main one.
func (d procDir) otherThreads(p *Process) (folders []string) {
	if p.Threads <= 1 {
		return nil
	}
	tasks, err := d.open("task", unix.O_DIRECTORY)
	if err != nil {
		return nil
	}
	defer tasks.close()
	_ = tasks.eachPID(make([]byte, 4096), func(tid int) {
		if tid != p.PID && len(folders) < maxThreads {
			folders = append(folders, "task/"+strconv.Itoa(tid))
		}
	})
	return folders
}

func (d procDir) callAt(thread string, buffer []byte) Call {
	wait, _ := d.read(thread+"/wchan", buffer, len(buffer))
	call, _ := callOf(string(wait))
	return call
}

// hasTimeout reports whether a thread's wait may end by itself. Reading its arguments takes
// the right to trace the process, which Yama gives only to ancestors. Without that, any wait may.
func (d procDir) hasTimeout(thread string, call Call, buffer []byte) bool {
	if call != OnEvents && call != OnThread {
		return call == OnUnknown
	}
	line, _ := d.read(thread+"/syscall", buffer, len(buffer))
	return callHasTimeout(string(line))
}

// callHasTimeout reads a /proc/PID/syscall: the call's number, and then its arguments.
func callHasTimeout(line string) bool {
	const poll, oldSelect, epollWait = 7, 23, 232 // newer architectures lack these
	fields := strings.Fields(line)
	if len(fields) < 7 {
		return true
	}
	isGiven := func(argument int) bool { return fields[argument] != "0x0" }
	isFinite := func(argument int) bool { return !strings.HasSuffix(fields[argument], "ffffffff") }
	number, _ := strconv.Atoi(fields[0])
	isOld := func(call int) bool { return number == call && runtime.GOARCH == "amd64" }
	switch {
	case number == unix.SYS_EPOLL_PWAIT || isOld(epollWait):
		return isFinite(4)
	case isOld(poll):
		return isFinite(3)
	case number == unix.SYS_PPOLL:
		return isGiven(3)
	case number == unix.SYS_FUTEX || number == unix.SYS_EPOLL_PWAIT2:
		return isGiven(4)
	case number == unix.SYS_PSELECT6 || isOld(oldSelect):
		return isGiven(5)
	}
	return true
}

// TimeQueued returns how long a process's threads have waited for a core, in all.
func TimeQueued(p *Process) (queued time.Duration) {
	dir, err := openProc("/proc/" + strconv.Itoa(p.PID))
	if err != nil {
		return 0
	}
	defer dir.close()
	buffer := make([]byte, 128)
	for _, thread := range append(dir.otherThreads(p), ".") {
		line, _ := dir.read(thread+"/schedstat", buffer, len(buffer))
		if fields := bytes.Fields(line); len(fields) > 1 {
			nanoseconds, _ := number(fields[1])
			queued += time.Duration(nanoseconds)
		}
	}
	return queued
}
