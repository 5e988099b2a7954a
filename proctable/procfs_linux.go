package proctable

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

const statSize = 2048

// procDir is an open directory of procfs. One for a pid stays bound to that
// process, whoever gets the number next.
type procDir int

func openProc(root string) (procDir, error) {
	dir, err := procDir(unix.AT_FDCWD).open(root, unix.O_DIRECTORY)
	if err != nil {
		return 0, fmt.Errorf("opening %s: %w", root, err)
	}
	return dir, nil
}

func (d procDir) open(name string, flags int) (procDir, error) {
	for {
		fd, err := unix.Openat(int(d), name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0)
		if !errors.Is(err, unix.EINTR) {
			return procDir(fd), err
		}
	}
}

func (d procDir) close() { _ = unix.Close(int(d)) }

// read reads a file into buffer, which it grows up to limit.
func (d procDir) read(name string, buffer []byte, limit int) ([]byte, error) {
	file, err := d.open(name, 0)
	if err != nil {
		return nil, err
	}
	defer file.close()
	for n := 0; ; {
		got, err := unix.Read(int(file), buffer[n:])
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil {
			return nil, err
		}
		// These files fill the buffer if they can, so a short read is the end.
		n += got
		if n < len(buffer) || n >= limit {
			return buffer[:n], nil
		}
		buffer = append(buffer, make([]byte, n)...)
	}
}

func (d procDir) readLink(name string, buffer []byte) ([]byte, error) {
	n, err := unix.Readlinkat(int(d), name, buffer)
	if err != nil {
		return nil, err
	}
	return buffer[:n], nil
}

// link is readLink where any failure means no link.
func (d procDir) link(name string, buffer []byte) []byte {
	target, _ := d.readLink(name, buffer)
	return target
}

func isGone(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH)
}

func (d procDir) stat(pid int, buffer []byte) (Process, error) {
	return d.statAt(strconv.Itoa(pid)+"/stat", buffer)
}

func (d procDir) statAt(name string, buffer []byte) (Process, error) {
	line, err := d.read(name, buffer, statSize)
	if isGone(err) {
		return Process{}, ErrGone
	}
	if err != nil {
		return Process{}, err
	}
	p, err := ParseStat(line)
	if err == nil && p.Threads == 0 { // being reaped: its parent and group read as nonsense
		return Process{}, ErrGone
	}
	if p.isLeaderless() {
		p.RSS = d.threadRSS(path.Dir(name), p.PID, buffer)
	}
	return p, err
}

// threadRSS is for a process whose main thread has exited, and so tells of no memory.
func (d procDir) threadRSS(name string, pid int, buffer []byte) int64 {
	dir, err := d.open(name, unix.O_DIRECTORY)
	if err != nil {
		return 0
	}
	defer dir.close()
	thread, err := dir.livingThread(pid, buffer)
	if err != nil {
		return 0
	}
	defer thread.close()
	line, _ := thread.read("stat", buffer, statSize)
	p, _ := ParseStat(line)
	return p.RSS
}

// eachPID visits the numbered entries of a directory.
func (d procDir) eachPID(buffer []byte, visit func(int)) error {
	const lengthAt, nameAt = 16, 19 // struct linux_dirent64
	if _, err := unix.Seek(int(d), 0, 0); err != nil {
		return err
	}
	for {
		n, err := unix.Getdents(int(d), buffer)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if err != nil || n == 0 {
			return err
		}
		for entries := buffer[:n]; len(entries) > 0; entries = entries[binary.NativeEndian.Uint16(entries[lengthAt:]):] {
			name := entries[nameAt:]
			if pid, ok := number(name[:bytes.IndexByte(name, 0)]); ok {
				visit(int(pid))
			}
		}
	}
}

// namespace returns the PID namespace of the process whose directory this is.
func (d procDir) namespace(buffer []byte) uint64 {
	return bracketed(d.link("ns/pid", buffer), "pid:[")
}

// bracketed returns the number in a link such as "socket:[123]", or 0.
func bracketed(link []byte, prefix string) uint64 {
	rest, ok := bytes.CutPrefix(link, []byte(prefix))
	if !ok {
		return 0
	}
	n, _ := number(bytes.TrimSuffix(rest, []byte("]")))
	return n
}

// survey finds out whose procfs this is, and whether it hides anything.
func (d procDir) survey(s *Snapshot) {
	buffer := make([]byte, 4096)
	s.Namespace = bracketed(d.link("self/ns/pid", buffer), "pid:[")
	s.Foreign = string(d.link("self", buffer)) != strconv.Itoa(s.Self)
	// The numbers may agree by chance. NSpid has one for each level below the mount's.
	if status, err := d.read("self/status", buffer, 1<<16); err == nil && len(statusField(status, "NSpid")) > 1 {
		s.Foreign = true
	}
	if s.Foreign {
		s.Self = 0
	}
	if os.Geteuid() != 0 && d.hidesOthers() {
		s.Restricted = "/proc is mounted with hidepid, which hides other users' processes"
	}
}

func (d procDir) hidesOthers() bool {
	mounts, _ := os.ReadFile("/proc/self/mountinfo")
	var stat unix.Stat_t
	if unix.Fstat(int(d), &stat) != nil {
		return false
	}
	groups, _ := os.Getgroups()
	device := fmt.Sprintf("%d:%d", unix.Major(stat.Dev), unix.Minor(stat.Dev))
	return hidepid(mounts, device, append(groups, os.Getegid()))
}

// hidepid reports whether the procfs on a device hides processes from a user in these groups.
func hidepid(mountinfo []byte, device string, groups []int) bool {
	for line := range bytes.Lines(mountinfo) {
		if !bytes.Contains(line, []byte("hidepid=")) {
			continue
		}
		fields := strings.Fields(string(line))
		if len(fields) < 4 || fields[2] != device {
			continue
		}
		options := strings.Split(fields[len(fields)-1], ",")
		exempt := slices.ContainsFunc(groups, func(gid int) bool { return slices.Contains(options, "gid="+strconv.Itoa(gid)) })
		return !exempt || slices.Contains(options, "hidepid=ptraceable")
	}
	return false
}

// statusField returns the values on one line of a file such as status or meminfo.
func statusField(text []byte, name string) []string {
	for line := range bytes.Lines(text) {
		if rest, ok := bytes.CutPrefix(line, []byte(name+":")); ok {
			return strings.Fields(string(rest))
		}
	}
	return nil
}
