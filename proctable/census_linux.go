package proctable

import (
	"bytes"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// census is two numbers that a new process changes: the latest pid given out
// and, for one that chose its pid or was still being forked, the count of processes.
type census struct{ lastPID, processes int }

func (d procDir) census() (c census) {
	var root unix.Stat_t
	var buffer [128]byte
	line, err := d.read("loadavg", buffer[:], len(buffer))
	if err != nil || unix.Fstat(int(d), &root) != nil {
		return c
	}
	last, _ := number(bytes.TrimSpace(line[bytes.LastIndexByte(line, ' ')+1:]))
	return census{int(last), int(root.Nlink)}
}

// gaveOut reports whether a pid may have got a new holder between an earlier census and this one.
func (c census) gaveOut(pid int, since census) bool {
	if c.lastPID < since.lastPID { // the numbers have wrapped around
		return pid > since.lastPID || pid <= c.lastPID
	}
	return pid > since.lastPID && pid <= c.lastPID || since.lastPID == 0
}

// roll is which pids are in use, and what that rests on.
type roll struct {
	pids   []int
	buffer []byte
	// latest and earlier are from just before the last two calls of the roll.
	latest, earlier census
	// elsewhere is how many processes the census counted that the last listing lacked, as those of other namespaces.
	elsewhere int
	// isListed means that pids is a listing, and no inference.
	isListed bool
}

// call finds the pids in use. Listing all of /proc costs as much as asking after each process does, so with mayInfer it
// takes those of the last snapshot if no pid was given out since. With mayProbe it also tries those that were.
func (r *roll) call(dir procDir, last *Snapshot, mayInfer, mayProbe bool) error {
	since := r.earlier // a fork may have had its pid at the latest census, and still not have been visible
	r.earlier, r.latest = r.latest, dir.census()
	if r.isListed = !mayInfer || !mayProbe && r.latest != r.earlier || !r.infer(last, since); !r.isListed {
		return nil
	}
	if r.buffer == nil {
		r.buffer = make([]byte, 32<<10)
	}
	r.pids = r.pids[:0]
	if err := dir.eachPID(r.buffer, func(pid int) { r.pids = append(r.pids, pid) }); err != nil {
		r.latest = census{}
		return err
	}
	slices.Sort(r.pids)
	r.elsewhere = r.latest.processes - len(r.pids)
	return nil
}

// infer reports whether it could. A procfs that fakes the census is always listed.
func (r *roll) infer(last *Snapshot, since census) bool {
	if since.lastPID == 0 || r.earlier.lastPID < since.lastPID || r.elsewhere < 0 || !r.canProbe(since, r.latest) || r.latest.lastPID < r.earlier.lastPID {
		return false
	}
	r.pids = r.pids[:0]
	for i := range last.Processes {
		r.pids = append(r.pids, last.Processes[i].PID)
	}
	for pid := since.lastPID + 1; pid <= r.latest.lastPID; pid++ {
		if last.Find(pid) == nil && isProcess(pid) {
			r.pids = append(r.pids, pid)
		}
	}
	slices.Sort(r.pids)
	return r.latest.processes-len(r.pids) <= r.elsewhere
}

// canProbe reports whether trying each pid that was given out between two censuses is cheaper than a listing.
func (r *roll) canProbe(from, to census) bool {
	const few = 64
	return from.lastPID > 0 && to.lastPID >= from.lastPID && to.lastPID-from.lastPID <= max(len(r.pids), few)
}

// isProcess is false for a free pid, and for a thread's.
func isProcess(pid int) bool {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_, exists := tryCPUClock(pid)
	return exists && (pid != unix.Gettid() || pid == unix.Getpid()) // the kernel takes the caller's own thread for its process
}

// forkedSince reports whether the census has moved since the latest call of the roll.
func (r *Reader) forkedSince() bool {
	dir, err := openProc(r.root)
	if err != nil {
		return true
	}
	defer dir.close()
	return r.roll.latest.lastPID == 0 || dir.census() != r.roll.latest
}

func (r *Reader) eachPID(visit func(pid int)) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	// A few entries at a time, so that each is fresh when it is visited.
	return dir.eachPID(make([]byte, 256), visit)
}

// eachNewPID visits at least the processes that have started since the latest call of the roll.
// One whose pid is free again may have forked first, so it goes on until no more were given out.
func (r *Reader) eachNewPID(visit func(pid int)) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	from, to := r.roll.latest, dir.census()
	for rounds := 0; !r.roll.isListed && rounds < maxRounds && r.roll.canProbe(from, to); rounds++ {
		lost := false
		for pid := from.lastPID + 1; pid <= to.lastPID; pid++ {
			if isProcess(pid) {
				visit(pid)
			} else {
				lost = true
			}
		}
		if from, to = to, dir.census(); !lost || to.lastPID == from.lastPID {
			return nil
		}
	}
	return r.eachPID(visit)
}
