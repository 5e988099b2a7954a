package proctable

import (
	"os"
	"strconv"
	"strings"
)

// callsByWait maps a piece of the name of the kernel function in which a thread sleeps. The first that fits counts.
var callsByWait = []struct {
	piece string
	call  Call
	// on is the kind of descriptor, where the name tells.
	on DescriptorKind
}{
	{"pipe_write", OnOutput, IsPipe},
	{"pipe_", OnInput, IsPipe},
	{"wait_for_partner", OnInput, IsPipe},
	{"fifo_open", OnInput, IsPipe},
	{"tty_write", OnOutput, IsTerminal},
	{"tty_read", OnInput, IsTerminal},
	{"accept", OnInput, IsListener},
	{"sk_stream_wait_memory", OnOutput, IsConnection},
	{"sock_alloc_send", OnOutput, IsConnection},
	{"unix_stream", OnInput, IsConnection},
	{"sk_wait", OnInput, IsConnection},
	{"wait_for_connect", OnInput, IsConnection},
	{"skb_wait", OnInput, IsOther},
	{"wait_woken", OnInput, IsOther},
	{"locks_", OnLock, IsFile},
	{"flock", OnLock, IsFile},
	{"setlk", OnLock, IsFile},
	{"lock_file_wait", OnLock, IsFile},
	{"poll", OnEvents, IsOther},
	{"select", OnEvents, IsOther},
	{"do_wait", OnChild, IsOther},
	{"kernel_wait", OnChild, IsOther},
	{"vfork", OnChild, IsOther},
	{"sigsuspend", OnSignal, IsOther},
	{"sigtimedwait", OnSignal, IsOther},
	{"pause", OnSignal, IsOther},
	{"nanosleep", OnTimer, IsOther},
	{"futex", OnThread, IsOther},
}

func callOf(wait string) (Call, DescriptorKind) {
	for _, c := range callsByWait {
		if strings.Contains(wait, c.piece) {
			return c.call, c.on
		}
	}
	return OnUnknown, IsOther
}

func readLockWaits() map[int]lockWait {
	locks, _ := os.ReadFile("/proc/locks")
	return parseLockWaits(string(locks))
}

// parseLockWaits finds, in /proc/locks, the lock that each waiting pid is queued for.
func parseLockWaits(locks string) map[int]lockWait {
	const pidAt, fileAt = 4, 5
	waits, holder := map[int]lockWait{}, 0
	for line := range strings.Lines(locks) {
		fields := strings.Fields(strings.Replace(line, "->", "", 1))
		if len(fields) <= fileAt {
			continue
		}
		pid, _ := strconv.Atoi(fields[pidAt])
		if !strings.Contains(line, "->") {
			holder = max(pid, 0)
			continue
		}
		file := fields[fileAt]
		inode, _ := strconv.ParseUint(file[strings.LastIndexByte(file, ':')+1:], 10, 64)
		waits[pid] = lockWait{holder, inode}
	}
	return waits
}
