package proctable

import (
	"bytes"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// A process wakes its own event loop with one number to an eventfd, or with one byte to a pipe.
const eventFDWakeUp, pipeWakeUp = 8, 1

func (src *procSource) holdings(pid int) *Holdings {
	folder := "/proc/" + strconv.Itoa(pid)
	fds, err := openProc(folder + "/fd")
	if isGone(err) {
		return nothingHeld
	}
	if err != nil {
		return &Holdings{Unread: true}
	}
	defer fds.close()

	h := &Holdings{}
	listing, target := src.buffer[:unix.PathMax], src.buffer[unix.PathMax:]
	_ = fds.eachPID(listing, func(fd int) {
		link, err := fds.readLink(strconv.Itoa(fd), target)
		if err == nil {
			h.add(fds, fd, link)
		} else if !isGone(err) {
			h.Unread = true
		}
	})
	h.dropOwnPipes()
	if h.HasSockets() {
		h.network = bracketed(procDir(unix.AT_FDCWD).link(folder+"/ns/net", target), "net:[")
	}
	return h
}

func (h *Holdings) add(fds procDir, fd int, link []byte) {
	if inode := bracketed(link, "socket:["); inode != 0 {
		h.sockets = append(h.sockets, Channel{FD: int32(fd), End: socketEnd(inode)})
		return
	}
	if inode := bracketed(link, "pipe:["); inode != 0 {
		h.Pipes = append(h.Pipes, Pipe(fd, inode, fds.direction(fd)))
		return
	}
	switch string(link) {
	case "anon_inode:[eventfd]":
		h.wakeUp = eventFDWakeUp
	case "anon_inode:[timerfd]":
		h.hasTimer = true
	case "anon_inode:inotify":
		h.inotifies = append(h.inotifies, fd)
	case "/dev/ptmx", "/dev/pts/ptmx":
		h.hoard.PTYs++
	case "/dev/fuse":
		h.Device = FUSE
	case "/dev/net/tun":
		h.Device = Tun
	case "/dev/null":
	default:
		if bytes.HasPrefix(link, []byte("/")) {
			h.addFile(fds, fd, link)
		}
	}
}

// addFile goes by what the kernel has cached, since a file's server may hang.
func (h *Holdings) addFile(fds procDir, fd int, path []byte) {
	const wanted = unix.STATX_TYPE | unix.STATX_INO | unix.STATX_SIZE | unix.STATX_MTIME | unix.STATX_NLINK | unix.STATX_BLOCKS
	var file unix.Statx_t
	if unix.Statx(int(fds), strconv.Itoa(fd), unix.AT_STATX_DONT_SYNC, wanted, &file) != nil {
		return
	}
	switch file.Mode & unix.S_IFMT {
	case unix.S_IFIFO:
		fifo := Pipe(fd, file.Ino^uint64(file.Dev_major)<<52^uint64(file.Dev_minor)<<40, fds.direction(fd))
		fifo.Address = string(path)
		h.Pipes = append(h.Pipes, fifo)
	case unix.S_IFREG:
		h.hasFile = true
		h.addToHoard(fd, path, &file)
		if fds.writes(strconv.Itoa(fd)) {
			h.files += file.Size + uint64(file.Mtime.Sec)<<32 + uint64(file.Mtime.Nsec)
		}
	}
}

// direction takes a FIFO that is open both ways for one that is read, as by a daemon that awaits commands on it.
func (d procDir) direction(fd int) ChannelKind {
	var link unix.Stat_t
	if unix.Fstatat(int(d), strconv.Itoa(fd), &link, unix.AT_SYMLINK_NOFOLLOW) == nil && link.Mode&unix.S_IRUSR != 0 {
		return PipeIn
	}
	return PipeOut
}

// dropOwnPipes forgets the pipes by which a process talks to itself. Its stdio is never one.
func (h *Holdings) dropOwnPipes() {
	if len(h.Pipes) < 2 {
		return
	}
	held := make(map[End]bool, len(h.Pipes))
	for _, pipe := range h.Pipes {
		held[pipe.End] = true
	}
	all := len(h.Pipes)
	h.Pipes = slices.DeleteFunc(h.Pipes, func(pipe Channel) bool { return pipe.FD > 2 && pipe.IsInherited() && held[pipe.FarEnd] })
	if len(h.Pipes) < all && h.wakeUp == 0 {
		h.wakeUp = pipeWakeUp
	}
}
