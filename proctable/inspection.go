package proctable

import (
	"strconv"
	"strings"
)

// Inspection is what a process is doing, read only when somebody asks. It takes no byte from any pipe, socket or terminal.
type Inspection struct {
	Call Call
	// Awaited are the descriptors that the call is on. With Perhaps, it may be on only some of them.
	Awaited []*Descriptor
	Perhaps bool
	// LockHolder is the pid that has the lock of an OnLock, if that is known.
	LockHolder  int
	Descriptors []*Descriptor

	// These are read only for a full inspection. Output is the end of OutputPath, a regular file that is its stdout or stderr.
	Output     []byte
	OutputPath string
	Variables  []string
}

// Call is the kind of system call that a process sleeps in. A later one says more of why it is stuck.
type Call uint8

// The calls.
const (
	OnUnknown Call = iota
	OnThread
	OnTimer
	OnSignal
	// OnEvents is poll and its like, on several descriptors at once.
	OnEvents
	OnChild
	OnInput
	OnOutput
	OnLock
)

// DescriptorKind is what a descriptor leads to.
type DescriptorKind uint8

// The kinds of descriptor.
const (
	IsOther DescriptorKind = iota
	IsFile
	IsPipe
	IsTerminal
	IsConnection
	IsListener
)

// Descriptor is one that a process holds.
type Descriptor struct {
	FD   int
	Kind DescriptorKind
	// Name is a path, or a socket's far address; for a listener, its own.
	Name   string
	Writes bool
	// Peer is the pid at the other end, if one was found.
	Peer int

	// link is its own, and farEnd the one that a holder of the other end shows.
	link, farEnd string
	inode        uint64
}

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

// parseLockWait finds, in /proc/locks, the lock that a process is queued for: its holder and its file's inode.
func parseLockWait(locks string, pid int) (holder int, inode uint64) {
	const pidAt, fileAt = 4, 5
	for line := range strings.Lines(locks) {
		fields := strings.Fields(strings.Replace(line, "->", "", 1))
		if len(fields) <= fileAt {
			continue
		}
		switch who, _ := strconv.Atoi(fields[pidAt]); {
		case !strings.Contains(line, "->"):
			holder = max(who, 0)
		case who == pid:
			inode, _ = strconv.ParseUint(fields[fileAt][strings.LastIndexByte(fields[fileAt], ':')+1:], 10, 64)
			return holder, inode
		}
	}
	return 0, 0
}
