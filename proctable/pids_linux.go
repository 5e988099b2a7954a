package proctable

import (
	"bytes"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// pidCounters are two numbers that a new process changes: the latest pid given out
// and, for one that chose its pid or was still being forked, the count of processes.
type pidCounters struct{ lastPID, processes int }

func (d procDir) pidCounters() (c pidCounters) {
	var root unix.Stat_t
	var buffer [128]byte
	line, err := d.read("loadavg", buffer[:], len(buffer))
	if err != nil || unix.Fstat(int(d), &root) != nil {
		return c
	}
	last, _ := number(bytes.TrimSpace(line[bytes.LastIndexByte(line, ' ')+1:]))
	return pidCounters{int(last), int(root.Nlink)}
}

// gaveOut reports whether a pid may have got a new holder between an earlier reading and this one.
func (c pidCounters) gaveOut(pid int, since pidCounters) bool {
	if c.lastPID < since.lastPID { // the numbers have wrapped around
		return pid > since.lastPID || pid <= c.lastPID
	}
	return since.lastPID == 0 || (pid > since.lastPID && pid <= c.lastPID)
}

// pidLister knows which pids are in use, and what that rests on.
type pidLister struct {
	inUse  []int
	buffer []byte
	// latest and earlier are from just before the last two updates.
	latest, earlier pidCounters
	// elsewhere is how many processes the kernel counted that the last listing lacked, as those of other namespaces.
	elsewhere int
	// isListed means that inUse is a listing, and no inference.
	isListed bool
}

// findPIDs is a way to find the pids in use. Listing all of /proc costs as much as asking after each process does.
type findPIDs uint8

const (
	byListing findPIDs = iota
	// byCounters takes those of the last snapshot, if no pid was given out since.
	byCounters
	// byProbing takes those of the last snapshot, and tries each that was given out since.
	byProbing
)

// update falls back on a listing where the way that it is given will not do.
func (r *pidLister) update(dir procDir, last *Snapshot, way findPIDs) error {
	since := r.earlier // a fork may have had its pid at the latest update, and still not have been visible
	r.earlier, r.latest = r.latest, dir.pidCounters()
	mayInfer := way == byProbing || (way == byCounters && r.latest == r.earlier)
	r.isListed = !mayInfer || !r.infer(last, since)
	if !r.isListed {
		return nil
	}
	if r.buffer == nil {
		r.buffer = make([]byte, 32<<10)
	}
	r.inUse = r.inUse[:0]
	if err := dir.eachPID(r.buffer, func(pid int) { r.inUse = append(r.inUse, pid) }); err != nil {
		r.latest = pidCounters{}
		return err
	}
	slices.Sort(r.inUse)
	r.elsewhere = r.latest.processes - len(r.inUse)
	return nil
}

// infer reports whether it could. A procfs that fakes the counters is always listed.
func (r *pidLister) infer(last *Snapshot, since pidCounters) bool {
	hasWrapped := r.earlier.lastPID < since.lastPID || r.latest.lastPID < r.earlier.lastPID
	if hasWrapped || r.elsewhere < 0 || !r.canProbe(since, r.latest) {
		return false
	}
	r.inUse = r.inUse[:0]
	for i := range last.Processes {
		r.inUse = append(r.inUse, last.Processes[i].PID)
	}
	for pid := since.lastPID + 1; pid <= r.latest.lastPID; pid++ {
		if last.Find(pid) == nil && isProcess(pid) {
			r.inUse = append(r.inUse, pid)
		}
	}
	slices.Sort(r.inUse)
	return r.latest.processes-len(r.inUse) <= r.elsewhere
}

// canProbe reports whether trying each pid that was given out between two readings is cheaper than a listing.
func (r *pidLister) canProbe(from, to pidCounters) bool {
	const few = 64
	return from.lastPID > 0 && to.lastPID >= from.lastPID && to.lastPID-from.lastPID <= max(len(r.inUse), few)
}

// isProcess is false for a free pid, and for a thread's.
func isProcess(pid int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, exists := tryCPUClock(pid)
	return exists && (pid != unix.Gettid() || pid == unix.Getpid()) // the kernel takes the caller's own thread for its process
}

// forkedSince reports whether the counters have moved since the latest scan.
func (r *scanner) forkedSince() bool {
	dir, err := openProc(r.root)
	if err != nil {
		return true
	}
	defer dir.close()
	return r.pids.latest.lastPID == 0 || dir.pidCounters() != r.pids.latest
}

func (r *scanner) eachPID(visit func(pid int)) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	// A few entries at a time, so that each is fresh when it is visited.
	return dir.eachPID(make([]byte, 256), visit)
}

// eachNewPID visits at least the processes that have started since the latest scan.
// One whose pid is free again may have forked first, so it goes on until no more were given out.
func (r *scanner) eachNewPID(visit func(pid int)) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	from, to := r.pids.latest, dir.pidCounters()
	for rounds := 0; !r.pids.isListed && rounds < maxRounds && r.pids.canProbe(from, to); rounds++ {
		lost := false
		for pid := from.lastPID + 1; pid <= to.lastPID; pid++ {
			if isProcess(pid) {
				visit(pid)
			} else {
				lost = true
			}
		}
		from, to = to, dir.pidCounters()
		if !lost || to.lastPID == from.lastPID {
			return nil
		}
	}
	return r.eachPID(visit)
}
