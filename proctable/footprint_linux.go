package proctable

import (
	"bufio"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ReadFootprint returns that of a process, which is zero once it has exited. It walks the process's page tables, and may block.
func ReadFootprint(pid int) (f Footprint, ok bool) {
	dir, err := openProc("/proc/" + strconv.Itoa(pid))
	if err != nil {
		return f, isGone(err)
	}
	defer dir.close()
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if f, ok = dir.footprint(*buffer); ok {
		return f, true
	}
	p, err := dir.statAt("stat", *buffer)
	if err != nil || !p.isLeaderless() {
		return f, isGone(err) || (err == nil && p.RSS == 0)
	}
	thread, err := dir.livingThread(pid, *buffer)
	if err != nil {
		return f, isGone(err)
	}
	defer thread.close()
	return thread.footprint(*buffer)
}

func (d procDir) footprint(buffer []byte) (Footprint, bool) {
	rollup, err := d.read("smaps_rollup", buffer, len(buffer))
	if err != nil {
		return Footprint{}, false
	}
	f, ok := parseRollup(rollup)
	if shared, _ := sizeField(rollup, "Pss_Shmem"); shared >= small {
		lasting := min(shared, d.lastingSharedMemory())
		f = Footprint{max(f.Share-lasting, 0), max(f.Whole-lasting, 0), max(f.Own-lasting, 0)}
	}
	return f, ok
}

// lastingSharedMemory is a process's share of the files and System V segments that it has mapped, which outlive it.
func (d procDir) lastingSharedMemory() (size int64) {
	fd, err := unix.Openat(int(d), "smaps", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	smaps := os.NewFile(uintptr(fd), "smaps")
	defer func() { _ = smaps.Close() }()
	lasts := false
	for lines := bufio.NewScanner(smaps); lines.Scan(); {
		first, rest, _ := strings.Cut(lines.Text(), " ")
		if !strings.HasSuffix(first, ":") { // a heading: ADDRESSES MODE OFFSET DEVICE INODE PATH
			isShared := len(rest) > 3 && rest[3] == 's'
			lasts = isShared && (!strings.HasSuffix(rest, " (deleted)") || strings.Contains(rest, " /SYSV"))
		} else if lasts && first == "Pss:" {
			kilobytes, _ := strconv.ParseInt(strings.Trim(rest, " kB"), 10, 64)
			size += kilobytes << 10
		}
	}
	return size
}

func parseRollup(rollup []byte) (Footprint, bool) {
	size := func(name string) int64 {
		bytes, _ := sizeField(rollup, name)
		return bytes
	}
	resident, ok := sizeField(rollup, "Pss")
	f := unshared(resident + size("SwapPss"))
	if anonymous, isTold := sizeField(rollup, "Pss_Anon"); isTold { // since Linux 5.3
		files := resident - anonymous
		f.Whole, f.Own = files+size("Anonymous")+size("Swap"), max(files, size("Private_Clean")+size("Private_Dirty"))
	}
	return f, ok
}
