package proctable

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

func (r *Reader) readDetails(j *job, shared *[]byte) Details {
	buffer := *shared
	dir, err := openProc(r.root + "/" + strconv.Itoa(j.id.PID))
	if err != nil {
		return *unread
	}
	defer dir.close()
	var owner unix.Stat_t
	if unix.Fstat(int(dir), &owner) != nil {
		return *unread
	}
	from := dir
	if j.leaderless {
		if from, err = dir.livingThread(j.id.PID, buffer); err != nil {
			return *unread
		}
		defer from.close()
	}

	d := Details{UID: int(owner.Uid), Known: true}
	d.Exe = string(bytes.TrimSuffix(from.link("exe", buffer), []byte(" (deleted)")))
	for try := 0; ; try++ {
		block, _ := from.read("cmdline", buffer, maxArgv)
		// In the middle of an exec there is an executable, but no argv yet.
		if d.Argv = splitArgv(block); d.Argv != nil || d.Exe == "" || try == 3 {
			break
		}
		time.Sleep(time.Millisecond)
	}
	if d.Exe == "" { // another user's, and so is the rest
		return d
	}
	block, _ := from.read("environ", buffer, maxEnviron)
	if len(block) == 0 && from.link("exe", buffer) == nil { // it is exiting, which is not the same as unmarked
		return *unread
	}
	d.Markers, d.Places = pick(block, r.markers), pick(block, r.places)
	d.Stdin = string(from.link("fd/0", buffer))
	d.Namespace = from.namespace(buffer)
	if d.Markers != "" {
		// A marker can make a target, so be sure that the pid had not changed hands.
		if p, err := dir.statAt("stat", buffer); err != nil || p.ID != j.id {
			return *unread
		}
	}
	return d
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

// ReadHost returns the machine's CPU and memory use.
func ReadHost() (Host, error) {
	var h Host
	cwd, buffer := procDir(unix.AT_FDCWD), make([]byte, 256)
	stat, err := cwd.read("/proc/stat", buffer, len(buffer))
	if err != nil {
		return h, err
	}
	const idle, iowait, guest = 4, 5, 9 // guest time is counted in user time too
	for i, field := range strings.Fields(string(stat)) {
		ticks, _ := strconv.ParseUint(field, 10, 64)
		if i >= guest {
			break
		}
		if h.Total += ticks; i != idle && i != iowait {
			h.Busy += ticks
		}
	}
	memory, err := cwd.read("/proc/meminfo", buffer, len(buffer))
	kilobytes := func(name string) int64 {
		n, _ := strconv.ParseInt(strings.TrimSuffix(strings.Join(statusField(memory, name), ""), "kB"), 10, 64)
		return n << 10
	}
	h.MemTotal = kilobytes("MemTotal")
	h.MemUsed = h.MemTotal - kilobytes("MemAvailable")
	return h, err
}
