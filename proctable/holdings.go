package proctable

// Holdings is what one process holds open. It is never changed, so snapshots share it.
type Holdings struct {
	// Unread means that its descriptors could not be read.
	Unread bool
	// Pipes are in the order of their descriptors, without those of which it holds both ends.
	Pipes  []Channel
	Device Device

	sockets []Channel
	// wakeUp is the size of the write by which it wakes its own event loop, or 0 if it has no way to.
	wakeUp int64
	// files changes when a file that it holds open for writing does.
	files uint64
	// hasFile means that it holds any regular file.
	hasFile bool
	// network is its network namespace, if it holds a socket.
	network  uint64 //nolint:unused,nolintlint // only on Linux
	hasTimer bool   //nolint:unused,nolintlint // only on Linux
	// inotifies are the descriptors by which it watches files.
	inotifies []int
	hoard     Hoard
	// err is set if the system's answer could not be understood.
	err error
}

// HasSockets reports whether it holds any socket.
func (h *Holdings) HasSockets() bool { return len(h.sockets) > 0 }

// Stdio returns those of its pipes that are its stdin, stdout or stderr.
func (h *Holdings) Stdio() []Channel {
	count := 0
	for count < len(h.Pipes) && h.Pipes[count].FD <= 2 {
		count++
	}
	return h.Pipes[:count]
}

// Device is one through which the kernel sends a process other people's requests.
type Device uint8

// The devices.
const (
	NoDevice Device = iota
	FUSE
	Tun
)

// Channel is a descriptor that can lead to another process.
type Channel struct {
	Kind ChannelKind
	FD   int32
	// End is the one that the process holds. FarEnd is 0 if the other end has closed, or is on another machine.
	End, FarEnd End
	// Address is the path of a FIFO or a Unix socket, or the far address of a TCP connection.
	Address string
	// Port is the one on the server's side. A UDP socket has its own, unless it is connected.
	Port int

	// traffic changes with the bytes that pass. It is 0 where the kernel counts none.
	traffic uint64
}

// ChannelKind says what a channel is, and which end of it is held.
type ChannelKind uint8

// The kinds of channel.
const (
	PipeIn ChannelKind = iota + 1
	PipeOut
	// SocketPair is a connected Unix socket with no name.
	SocketPair
	Listener
	// Accepted is the server's end of a connection, and Dialled is the client's.
	Accepted
	Dialled
	// Datagram is a UDP socket.
	Datagram
	// LockWait is a place in the queue for a lock on a file. Its peer is the lock's holder.
	LockWait
)

// IsInherited reports whether a process can get at the other end only from a common ancestor.
func (c Channel) IsInherited() bool { return c.isPipeLike() && c.Address == "" }

func (c Channel) isPipeLike() bool {
	return c.Kind == PipeIn || c.Kind == PipeOut || c.Kind == SocketPair
}

// End names one end of a pipe or a socket on this machine.
type End uint64

func socketEnd(inode uint64) End { return End(inode << 2) }

// Pipe returns the reading or the writing end of the pipe that has a number.
func Pipe(fd int, number uint64, kind ChannelKind) Channel {
	reading, writing := End(number<<2|1), End(number<<2|2)
	if kind == PipeIn {
		return Channel{Kind: PipeIn, FD: int32(fd), End: reading, FarEnd: writing}
	}
	return Channel{Kind: PipeOut, FD: int32(fd), End: writing, FarEnd: reading}
}
