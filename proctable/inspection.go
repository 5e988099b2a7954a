package proctable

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
	// Size is a file's length.
	Size int64
	// Peer is the pid at the other end, if one was found.
	Peer int

	// link is its own, and farEnd the one that a holder of the other end shows.
	link, farEnd string //nolint:unused,nolintlint // only on Linux
	inode        uint64 //nolint:unused,nolintlint // only on Linux
}
