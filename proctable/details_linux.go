package proctable

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// errMidExec means that the process is between two programs.
var errMidExec = errors.New("in the middle of an exec")

func (r *detailReader) readDetails(j *job, shared *[]byte) *Details {
	const tries = 4
	dir, err := openProc(r.root + "/" + strconv.Itoa(j.id.PID))
	if err != nil {
		return unreadFor(err)
	}
	defer dir.close()
	from := dir
	if j.leaderless {
		if from, err = dir.livingThread(j.id.PID, *shared); err != nil {
			return unreadFor(err)
		}
		defer from.close()
		if p, err := dir.statAt("stat", *shared); err != nil || p.ID != j.id {
			return unreadFor(cmp.Or(err, ErrGone))
		}
	}
	var owner unix.Stat_t
	if err := unix.Fstat(int(dir), &owner); err != nil {
		return unreadFor(err)
	}
	for try := 1; ; try++ {
		d := &Details{UID: int(owner.Uid), Known: true}
		switch err := r.readImage(from, j, d, *shared); {
		case err == nil:
			return d
		case !errors.Is(err, errMidExec) || try == tries:
			return unreadFor(err)
		}
		time.Sleep(time.Millisecond)
	}
}

// readArgv reads just a command line and its owner. It returns nil if it cannot.
func (r *detailReader) readArgv(pid int, buffer []byte) *Details {
	file, err := procDir(unix.AT_FDCWD).open(r.root+"/"+strconv.Itoa(pid)+"/cmdline", 0)
	if err != nil {
		return nil
	}
	defer file.close()
	var owner unix.Stat_t
	n, err := unix.Read(int(file), buffer)
	if err != nil || n == 0 || unix.Fstat(int(file), &owner) != nil {
		return nil
	}
	return &Details{Argv: splitArgv(buffer[:n]), UID: int(owner.Uid), Known: true, EnvironUnread: true, putOff: true}
}

// followStdin notices that a process has let go of its pipe, as a server does that goes on by itself.
func (r *detailReader) followStdin(p *Process) {
	var buffer [256]byte
	link, err := procDir(unix.AT_FDCWD).readLink(r.root+"/"+strconv.Itoa(p.PID)+"/fd/0", buffer[:])
	if string(link) == p.Stdin || (err != nil && !isGone(err)) {
		return
	}
	if now, err := readUnder(r.root, p.PID); err == nil && now.ID == p.ID && !now.exiting {
		p.setStdin(string(link))
	}
}

// unreadFor returns the details of a process whose read failed: it has either gone, or is in doubt.
func unreadFor(err error) *Details {
	if isGone(err) {
		return unread
	}
	return blocked
}

// readImage reads what the process's latest exec gave it.
func (r *detailReader) readImage(dir procDir, j *job, d *Details, buffer []byte) error {
	exe, exeErr := dir.readLink("exe", buffer)
	d.Exe = string(bytes.TrimSuffix(exe, []byte(DeletedSuffix)))
	block, err := dir.read("cmdline", buffer, maxArgv)
	if err != nil {
		return err
	}
	if len(block) == 0 {
		return cmp.Or(j.recheck(dir, buffer), errMidExec)
	}
	d.Argv = splitArgv(block)
	d.Tag = dir.tag(j.id.PID, buffer)
	d.EnvironUnread = errors.Is(exeErr, fs.ErrPermission)
	if d.EnvironUnread { // and so is the rest
		if d.Tag != (ID{}) {
			return j.recheck(dir, buffer)
		}
		return nil
	}
	j.program.Store(&program{d.Argv, d.Exe, d.UID, d.Tag})

	if block, err = dir.read("environ", buffer, maxEnviron); isGone(err) {
		return err
	}
	if err != nil {
		d.EnvironUnread, d.partial = true, !errors.Is(err, fs.ErrPermission)
	}
	empty := len(block) == 0
	if PlaysMac && IsSystemProgram(d.Exe) {
		block, d.Withheld = nil, true
	}
	d.takeEnvironment(block, r.wanted)
	d.Stdin = string(dir.link("fd/0", buffer))
	d.Namespace = dir.namespace(buffer)
	// A marker or a tag can make a target, and an exit or an exec empties any environment for a moment.
	if d.Markers != "" || d.Tag != (ID{}) || empty {
		return j.recheck(dir, buffer)
	}
	return nil
}

// tag asks by pid first, which is cheap, but believes only the file.
func (d procDir) tag(pid int, buffer []byte) ID {
	var limit unix.Rlimit
	if PlaysMac || (unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && DecodeTag(limit.Cur) == (ID{})) {
		return ID{}
	}
	limits, _ := d.read("limits", buffer, len(buffer))
	_, rest, _ := bytes.Cut(limits, []byte("Max file locks"))
	soft, _, _ := bytes.Cut(bytes.TrimLeft(rest, " "), []byte(" "))
	value, _ := strconv.ParseUint(string(soft), 10, 64)
	return DecodeTag(value)
}

// recheck fails unless what was just read is of the process that was listed, in one program that still runs.
func (j *job) recheck(dir procDir, buffer []byte) error {
	p, err := dir.statAt("stat", buffer)
	switch {
	case err != nil:
		return err
	case p.exiting:
		return ErrGone
	case j.leaderless: // this is one of its threads, whose start and image are not the ones listed
		return nil
	case p.ID != j.id:
		return ErrGone
	case p.image != j.image:
		j.image = p.image
		return errMidExec
	}
	return nil
}

// livingThread opens a thread other than the main one, which has exited and
// taken its view of the process with it.
func (d procDir) livingThread(pid int, buffer []byte) (procDir, error) {
	tasks, err := d.open("task", unix.O_DIRECTORY)
	if err != nil {
		return 0, err
	}
	defer tasks.close()
	other := pid
	_ = tasks.eachPID(buffer, func(tid int) {
		if other == pid {
			other = tid
		}
	})
	return tasks.open(strconv.Itoa(other), unix.O_DIRECTORY)
}

// Cwd returns a process's working directory, or "".
func Cwd(pid int) string {
	dir, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
	return dir
}

// OpenFiles returns the paths that a process holds open.
func OpenFiles(pid int) []string {
	var paths []string
	eachDescriptor(pid, make([]byte, 2*unix.PathMax), func(link []byte) {
		if bytes.HasPrefix(link, []byte("/")) {
			paths = append(paths, string(link))
		}
	})
	return paths
}

func eachDescriptor(pid int, buffer []byte, visit func(link []byte)) {
	dir, err := openProc("/proc/" + strconv.Itoa(pid) + "/fd")
	if err != nil {
		return
	}
	defer dir.close()
	listing, link := buffer[:len(buffer)/2], buffer[len(buffer)/2:]
	_ = dir.eachPID(listing, func(fd int) { visit(dir.link(strconv.Itoa(fd), link)) })
}

// ThreadOwner returns the process that a thread id belongs to, or 0 if it is no thread id.
func ThreadOwner(tid int) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", tid))
	if owner, _ := strconv.Atoi(strings.Join(statusField(status, "Tgid"), "")); owner != tid {
		return owner
	}
	return 0
}

func tracerOf(root string, pid int) int32 {
	status, _ := procDir(unix.AT_FDCWD).read(root+"/"+strconv.Itoa(pid)+"/status", make([]byte, 512), 512)
	tracer, _ := strconv.ParseInt(strings.Join(statusField(status, "TracerPid"), ""), 10, 32)
	return int32(tracer)
}

// Realm names the boot and the PID namespace, outside which an identity means nothing.
func Realm() (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	namespace, err := os.Readlink("/proc/self/ns/pid")
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s-%d", bytes.TrimSpace(boot), bracketed([]byte(namespace), "pid:[")), nil
}
