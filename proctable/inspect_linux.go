package proctable

import (
	"bytes"
	"cmp"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxInspected, maxThreads = 1024, 64
	outputTail               = 4 << 10
	// peerSearch bounds the search for the other ends of pipes and sockets.
	peerSearch = 100 * time.Millisecond
)

// inspector is the scratch of one Inspect.
type inspector struct {
	Inspection
	id     ID
	dir    procDir
	buffer []byte
}

// openIdentity opens a process's directory, which then stays bound to it.
func openIdentity(id ID) (procDir, error) {
	dir, err := openProc("/proc/" + strconv.Itoa(id.PID))
	if err != nil {
		return 0, ErrGone
	}
	if p, err := dir.statAt("stat", make([]byte, statSize)); err != nil || p.ID != id {
		dir.close()
		return 0, cmp.Or(err, ErrGone)
	}
	return dir, nil
}

// Inspect finds what a process waits on and has last written, and with full what else it has. It may block.
func Inspect(s *Snapshot, id ID, full bool) (*Inspection, error) {
	dir, err := openIdentity(id)
	if err != nil {
		return nil, err
	}
	defer dir.close()
	in := &inspector{id: id, dir: dir, buffer: make([]byte, 32<<10)}
	if err := in.readDescriptors(); err != nil {
		return nil, err
	}
	in.readCall()
	in.readOutput()
	if !full {
		findPeers(s, id.PID, in.Awaited)
		return &in.Inspection, nil
	}
	findPeers(s, id.PID, in.Descriptors)
	block, _ := dir.read("environ", in.buffer, maxEnviron)
	for entry := range bytes.SplitSeq(block, []byte{0}) {
		if name, _, isVariable := bytes.Cut(entry, []byte("=")); isVariable && len(in.Variables) < maxInspected {
			in.Variables = append(in.Variables, string(name[:min(len(name), 128)]))
		}
	}
	slices.Sort(in.Variables)
	return &in.Inspection, nil
}

// Variable returns the value that one variable had when a process started. It may block.
func Variable(id ID, name string) (string, error) {
	dir, err := openIdentity(id)
	if err != nil {
		return "", err
	}
	defer dir.close()
	block, err := dir.read("environ", make([]byte, maxArgv), maxEnviron)
	value := Vars(block).Get(name)
	return strings.Clone(value[:min(len(value), maxVar)]), err
}

func (in *inspector) readDescriptors() error {
	fds, err := in.dir.open("fd", unix.O_DIRECTORY)
	if err != nil {
		return err
	}
	defer fds.close()
	sockets := map[uint64][]*Descriptor{}
	_ = fds.eachPID(in.buffer[:unix.PathMax], func(fd int) {
		if len(in.Descriptors) < maxInspected {
			d := fds.describe(fd, in.buffer[unix.PathMax:])
			in.Descriptors = append(in.Descriptors, d)
			if strings.HasPrefix(d.link, "socket:") {
				sockets[d.inode] = append(sockets[d.inode], d)
			}
		}
	})
	if len(sockets) > 0 {
		describeSockets(sockets, in.buffer)
	}
	return nil
}

func (d procDir) describe(fd int, buffer []byte) *Descriptor {
	const wanted = unix.STATX_TYPE | unix.STATX_INO | unix.STATX_SIZE
	name := strconv.Itoa(fd)
	link := d.link(name, buffer)
	desc := &Descriptor{FD: fd, link: string(link), Writes: d.writes(name), inode: bracketed(link, "socket:[")}
	var file unix.Statx_t
	switch {
	case bytes.HasPrefix(link, []byte("pipe:")):
		desc.Kind, desc.farEnd = IsPipe, desc.link
	case bytes.HasPrefix(link, []byte("/dev/pts/")) || bytes.HasPrefix(link, []byte("/dev/tty")):
		desc.Kind, desc.Name = IsTerminal, desc.link
	case !bytes.HasPrefix(link, []byte("/")) || unix.Statx(int(d), name, unix.AT_STATX_DONT_SYNC, wanted, &file) != nil:
	case file.Mode&unix.S_IFMT == unix.S_IFIFO:
		desc.Kind = IsPipe
		desc.Name = desc.link
		desc.farEnd = desc.link
	case file.Mode&unix.S_IFMT != unix.S_IFCHR:
		desc.Kind = IsFile
		desc.Name = desc.link
		desc.inode = file.Ino
		desc.Size = int64(file.Size)
	}
	return desc
}

// writes goes by the mode of a descriptor's link, which is the mode that it was opened in.
func (d procDir) writes(name string) bool {
	var link unix.Stat_t
	return unix.Fstatat(int(d), name, &link, unix.AT_SYMLINK_NOFOLLOW) == nil && link.Mode&unix.S_IWUSR != 0
}

func describeSockets(sockets map[uint64][]*Descriptor, buffer []byte) {
	set := func(inode uint64, kind DescriptorKind, name string, peer uint64) {
		for _, d := range sockets[inode] {
			d.Kind, d.Name = kind, name
			if peer != 0 {
				d.farEnd = "socket:[" + strconv.FormatUint(peer, 10) + "]"
			}
		}
	}
	left := len(sockets)
	for inode := range sockets {
		_ = eachUnix(anyState, inode, buffer, func(s unixSocket) {
			kind := IsListener
			left--
			if s.connected || s.name == "" {
				kind = IsConnection
			}
			set(inode, kind, strings.TrimRight(s.name, "\x00"), s.peer)
		})
	}
	if left == 0 {
		return
	}
	var held []tcpSocket
	byEnds := map[[2]netip.AddrPort]uint64{}
	_ = eachTCP(1<<tcpListen, buffer, func(s tcpSocket) { set(s.inode, IsListener, ":"+strconv.Itoa(int(s.local.Port())), 0) })
	_ = eachTCP(1<<tcpEstablished|1<<tcpConnecting, buffer, func(s tcpSocket) {
		byEnds[[2]netip.AddrPort{s.local, s.remote}] = s.inode
		if sockets[s.inode] != nil {
			held = append(held, s)
		}
	})
	for _, s := range held {
		set(s.inode, IsConnection, s.remote.String(), byEnds[[2]netip.AddrPort{s.remote, s.local}])
	}
}

// readCall takes the main thread's, unless that only waits for another thread.
func (in *inspector) readCall() {
	main := "."
	call, on := callOf(in.text("wchan"))
	in.Call = call
	if tasks, err := in.dir.open("task", unix.O_DIRECTORY); err == nil {
		read, deferring := 0, in.Call == OnThread
		_ = tasks.eachPID(make([]byte, 4096), func(tid int) {
			read++
			if deferring && read <= maxThreads {
				thread := "task/" + strconv.Itoa(tid)
				if call, kind := callOf(in.text(thread + "/wchan")); call > in.Call {
					in.Call = call
					on = kind
					main = thread
				}
			}
		})
		tasks.close()
	}
	// This file takes the right to trace the process, which Yama gives only to its ancestors.
	fields := strings.Fields(in.text(main + "/syscall"))
	number, first := -1, -1
	if len(fields) > 3 {
		number, _ = strconv.Atoi(fields[0])
		if argument, err := strconv.ParseInt(fields[1], 0, 32); err == nil {
			first = int(argument)
		}
	}
	in.findAwaited(number, first, on)
}

func (in *inspector) text(name string) string {
	content, _ := in.dir.read(name, in.buffer, len(in.buffer))
	return string(content)
}

func (in *inspector) findAwaited(call, argument int, on DescriptorKind) {
	where := func(test func(*Descriptor) bool) []*Descriptor {
		return slices.DeleteFunc(slices.Clone(in.Descriptors), func(d *Descriptor) bool { return !test(d) })
	}
	switch call {
	case unix.SYS_WRITE, unix.SYS_WRITEV, unix.SYS_SENDTO, unix.SYS_SENDMSG:
		in.Call = OnOutput
	case unix.SYS_READ, unix.SYS_READV, unix.SYS_RECVFROM, unix.SYS_RECVMSG:
		in.Call = OnInput
	}
	switch {
	case in.Call == OnLock:
		wait := readLockWaits()[in.id.PID]
		in.LockHolder = wait.holder
		in.Awaited = where(func(d *Descriptor) bool { return d.Kind == IsFile && (d.inode == wait.inode || d.FD == argument) })
	case (in.Call == OnInput || in.Call == OnOutput) && call >= 0:
		in.Awaited = where(func(d *Descriptor) bool { return d.FD == argument })
	case in.Call == OnEvents && in.polled(argument) != nil:
		polled := in.polled(argument)
		in.Awaited = where(func(d *Descriptor) bool { return slices.Contains(polled, d.FD) && in.mayBlock(d, false) })
	case in.Call == OnEvents || in.Call == OnInput || in.Call == OnOutput:
		in.Awaited = where(func(d *Descriptor) bool {
			return (on == IsOther || d.Kind == on) && in.mayBlock(d, in.Call == OnOutput)
		})
		in.Perhaps = in.Call == OnEvents || len(in.Awaited) > 1
	}
}

// polled returns what an epoll descriptor watches or, if that one is not known, what all of them do.
func (in *inspector) polled(epoll int) (fds []int) {
	for _, d := range in.Descriptors {
		if d.link != "anon_inode:[eventpoll]" || (epoll >= 0 && d.FD != epoll) {
			continue
		}
		for line := range strings.Lines(in.text("fdinfo/" + strconv.Itoa(d.FD))) {
			if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "tfd:" {
				fd, _ := strconv.Atoi(fields[1])
				fds = append(fds, fd)
			}
		}
	}
	return fds
}

// mayBlock leaves out the pipes by which an event loop wakes itself, and the copies of one descriptor.
func (in *inspector) mayBlock(d *Descriptor, writing bool) bool {
	twin := slices.IndexFunc(in.Descriptors, func(other *Descriptor) bool { return other.link == d.link && other.Writes == d.Writes })
	switch d.Kind {
	case IsPipe:
		isOtherEnd := func(other *Descriptor) bool { return other.link == d.link && other.Writes != d.Writes }
		return (d.Writes == writing || d.Name != "") && in.Descriptors[twin] == d && !slices.ContainsFunc(in.Descriptors, isOtherEnd)
	case IsTerminal, IsConnection, IsListener:
		return in.Descriptors[twin] == d
	}
	return false
}

// readOutput opens nothing but a regular file that has a size, which those of /proc have not.
func (in *inspector) readOutput() {
	for _, d := range in.Descriptors {
		if d.Kind != IsFile || (d.FD != 1 && d.FD != 2) || len(in.Output) > 0 {
			continue
		}
		handle, err := in.dir.open("fd/"+strconv.Itoa(d.FD), unix.O_PATH)
		if err != nil {
			continue
		}
		var info unix.Stat_t
		if unix.Fstat(int(handle), &info) == nil && info.Mode&unix.S_IFMT == unix.S_IFREG && info.Size > 0 {
			if file, err := procDir(unix.AT_FDCWD).open("/proc/self/fd/"+strconv.Itoa(int(handle)), unix.O_NONBLOCK); err == nil {
				tail := make([]byte, min(info.Size, outputTail))
				n, _ := unix.Pread(int(file), tail, info.Size-int64(len(tail)))
				in.Output, in.OutputPath = tail[:max(n, 0)], d.Name
				file.close()
			}
		}
		handle.close()
	}
}

// findPeers searches the nearest pids first, where the rest of a pipeline is.
func findPeers(s *Snapshot, pid int, descriptors []*Descriptor) {
	wanted := slices.DeleteFunc(slices.Clone(descriptors), func(d *Descriptor) bool { return d.farEnd == "" })
	at, _ := search(s.Processes, pid)
	deadline, buffer := time.Now().Add(peerSearch), make([]byte, 2*unix.PathMax)
	for step := 0; step <= 2*len(s.Processes) && len(wanted) > 0 && time.Now().Before(deadline); step++ {
		i := at + (step+1)/2*(step%2*2-1)
		if i < 0 || i >= len(s.Processes) || s.Processes[i].Kernel {
			continue
		}
		other := s.Processes[i].PID
		fds, err := openProc("/proc/" + strconv.Itoa(other) + "/fd")
		if err != nil {
			continue
		}
		_ = fds.eachPID(buffer[:unix.PathMax], func(fd int) {
			name := strconv.Itoa(fd)
			link := fds.link(name, buffer[unix.PathMax:])
			wanted = slices.DeleteFunc(wanted, func(d *Descriptor) bool {
				if d.farEnd == string(link) && (d.Kind != IsPipe || d.Writes != fds.writes(name)) {
					d.Peer = other
				}
				return d.Peer != 0
			})
		})
		fds.close()
	}
}
