package proctable

import (
	"bytes"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// ReadHost returns the machine's CPU and memory use.
func ReadHost() (Host, error) {
	var h Host
	cwd, buffer := procDir(unix.AT_FDCWD), make([]byte, 1024)
	stat, err := cwd.read("/proc/stat", buffer[:256], 256)
	if err != nil {
		return h, err
	}
	h.Ticks = parseTicks(string(stat))
	memory, err := readMemory()
	h.MemTotal, h.MemUsed = memory.Total, memory.Total-memory.Available
	h.SwapTotal, h.SwapUsed = memory.SwapTotal, memory.SwapTotal-memory.SwapFree
	for _, c := range cgroupsOfInit() {
		c.narrow(&h)
	}
	averages, _ := cwd.read("/proc/loadavg", buffer, len(buffer))
	minute, _, _ := bytes.Cut(averages, []byte(" "))
	h.Load, _ = strconv.ParseFloat(string(minute), 64)
	return h, err
}

// ReadCores returns the CPU time of each core that is online.
func ReadCores() (cores []Ticks) {
	stat, _ := procDir(unix.AT_FDCWD).read("/proc/stat", make([]byte, 4<<10), 256<<10)
	for line := range strings.Lines(string(stat)) {
		if strings.HasPrefix(line, "cpu") && !strings.HasPrefix(line, "cpu ") {
			cores = append(cores, parseTicks(line))
		}
	}
	return cores
}

// parseTicks reads a cpu line of /proc/stat.
func parseTicks(line string) (t Ticks) {
	const idle, iowait, guest = 4, 5, 9 // guest time is counted in user time too
	fields := strings.Fields(line)
	for i, field := range fields[:min(len(fields), guest)] {
		ticks, _ := strconv.ParseUint(field, 10, 64)
		t.Total += ticks
		if i != idle && i != iowait {
			t.Busy += ticks
		}
	}
	return t
}

// ReadMemory returns the machine's.
func ReadMemory() (m Memory, _ error) {
	if PlaysMac {
		return m, ErrUnsupported
	}
	return readMemory()
}

func readMemory() (m Memory, _ error) {
	var buffer [1024]byte
	info, err := procDir(unix.AT_FDCWD).read("/proc/meminfo", buffer[:], len(buffer))
	m.Total, _ = sizeField(info, "MemTotal")
	m.Available, _ = sizeField(info, "MemAvailable")
	m.SwapTotal, _ = sizeField(info, "SwapTotal")
	m.SwapFree, _ = sizeField(info, "SwapFree")
	return m, err
}

// ReadPrivateSize returns what a process has in memory or in swap that is no file's. It never waits for the process.
func ReadPrivateSize(pid int) (size int64, isRunning bool) {
	var buffer [2048]byte
	status, _ := procDir(unix.AT_FDCWD).read("/proc/"+strconv.Itoa(pid)+"/status", buffer[:], 1<<16)
	for _, name := range []string{"RssAnon", "RssShmem", "VmSwap"} {
		part, isTold := sizeField(status, name)
		size, isRunning = size+part, isRunning || isTold
	}
	return size, isRunning
}

// sizeField returns a field that is given in kB, as bytes.
func sizeField(status []byte, name string) (size int64, found bool) {
	kilobytes, err := strconv.ParseInt(strings.TrimSuffix(strings.Join(statusField(status, name), ""), "kB"), 10, 64)
	return kilobytes << 10, err == nil
}

// ReadSwap returns how much of a process has been swapped out.
func ReadSwap(pid int) int64 {
	status, _ := procDir(unix.AT_FDCWD).read("/proc/"+strconv.Itoa(pid)+"/status", make([]byte, 1024), 1024)
	size, _ := sizeField(status, "VmSwap")
	return size
}
