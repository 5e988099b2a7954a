package proctable

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	resolution = tick
	// rotation is the number of refreshes in which every entry is read again
	// regardless: a parent's setpgid, or swapping, moves no clock.
	rotation = 30
	// maxRounds bounds how often a scan goes back for what moved under it.
	maxRounds = 4
)

type system struct {
	pids    []int
	listing []byte
	round   int
	ports   portCache
	// listed is the census from just before the latest listing.
	listed census
}

// scanner is one pass over procfs.
type scanner struct {
	*Reader
	dir      procDir
	snapshot *Snapshot
	cheap    bool
	vanished bool
	line     [statSize]byte
	// ahead, if set, has the entry of each pid that could be read in parallel.
	ahead []Process
}

// scan reads every entry, and sets Churn if one vanished first.
func (r *Reader) scan(s *Snapshot, cheap bool) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	dir.survey(s)
	r.round++

	// CPU clocks are addressed by our own namespace's pids.
	sc := &scanner{Reader: r, dir: dir, snapshot: s, cheap: cheap && !s.Foreign}
	if err := sc.readTable(); err != nil {
		return fmt.Errorf("reading %s: %w", r.root, err)
	}
	if len(s.Processes) == 0 {
		return fmt.Errorf("%s lists no process: is procfs mounted there?", r.root)
	}
	if s.Restricted == "" && s.Find(1) == nil {
		s.Restricted = "pid 1 is hidden, so other processes may be"
	}
	return nil
}

func (sc *scanner) readTable() error {
	if !sc.cheap || !sc.listingHolds() {
		if err := sc.list(); err != nil {
			return err
		}
	}
	if len(sc.last.Processes) == 0 && (sc.cheap || sc.matters != nil) {
		sc.readAhead()
	}
	table, old := sc.ahead[:0], sc.last.Processes
	if table == nil {
		table = make([]Process, 0, len(sc.pids))
	}
	for i, pid := range sc.pids {
		for len(old) > 0 && old[0].PID < pid {
			old = old[1:]
		}
		if len(sc.ahead) > 0 && sc.ahead[i].Details != nil {
			table = append(table, sc.ahead[i])
			continue
		}
		clock := sc.cpuClock(pid)
		if len(old) > 0 && old[0].PID == pid && sc.unchanged(&old[0], clock) {
			table = append(table, old[0])
			continue
		}
		p, ok, err := sc.read(pid, clock)
		if err != nil {
			return err
		} else if ok {
			table = append(table, p)
		}
	}
	sc.snapshot.Processes = table

	for range maxRounds {
		sc.snapshot.Churn, sc.vanished = sc.snapshot.Churn || sc.vanished, false
		if err := sc.rereadOrphans(); err != nil || !sc.vanished {
			return err
		}
	}
	return nil
}

// readAhead uses every core for a first scan, on which somebody waits. What fails is read again in turn.
func (sc *scanner) readAhead() {
	const leastShare = 200
	sc.ahead = make([]Process, len(sc.pids))
	var readers sync.WaitGroup
	for first, share := 0, max(leastShare, 1+len(sc.pids)/min(runtime.GOMAXPROCS(0), 4)); first < len(sc.pids); first += share {
		readers.Go(func() {
			var line [statSize]byte
			for i := first; i < min(first+share, len(sc.pids)); i++ {
				clock := sc.cpuClock(sc.pids[i])
				if p, err := sc.dir.stat(sc.pids[i], line[:]); err == nil {
					sc.ahead[i] = p
					sc.ahead[i].clock = clock
				}
			}
		})
	}
	readers.Wait()
}

func (sc *scanner) list() error {
	if sc.listing == nil {
		sc.listing = make([]byte, 32<<10)
	}
	before := sc.dir.census()
	sc.pids, sc.listed = sc.pids[:0], census{}
	if err := sc.dir.eachPID(sc.listing, func(pid int) { sc.pids = append(sc.pids, pid) }); err != nil {
		return err
	}
	slices.Sort(sc.pids)
	sc.listed = before
	return nil
}

// listingHolds reports whether no process can have appeared since the latest
// listing. A procfs that fakes the census, or hides entries, is always listed.
func (sc *scanner) listingHolds() bool {
	credible := sc.listed.lastPID > 0 && sc.listed.processes >= uint64(len(sc.pids)) && sc.snapshot.Restricted == ""
	return credible && sc.round%rotation != 0 && sc.dir.census() == sc.listed
}

// unchanged reports whether an entry still holds. A process cannot exec, stop,
// exit or leave its group without running, and a new holder of its pid has a
// clock of its own.
func (sc *scanner) unchanged(old *Process, clock time.Duration) bool {
	return clock > 0 && clock == old.clock && old.State != 'R' && old.State != 'D' &&
		(old.PID+sc.round)%rotation != 0
}

// cpuClock reads a process's CPU clock, which takes a tenth of the time of its
// stat and needs no privilege. It returns 0 where the full read must be done.
func (sc *scanner) cpuClock(pid int) time.Duration {
	if !sc.cheap {
		return 0
	}
	return readCPUClock(pid)
}

func readCPUClock(pid int) time.Duration {
	const schedClock = 2
	var ts unix.Timespec
	_, _, errno := unix.RawSyscall(unix.SYS_CLOCK_GETTIME, uintptr(^pid<<3|schedClock), uintptr(unsafe.Pointer(&ts)), 0)
	if errno != 0 {
		return 0
	}
	return time.Duration(ts.Nano())
}

// read reads one entry. Its clock must have been read first, so that whatever
// happens in between shows as movement next time.
func (sc *scanner) read(pid int, clock time.Duration) (p Process, ok bool, err error) {
	p, err = sc.dir.stat(pid, sc.line[:])
	switch {
	case errors.Is(err, ErrGone):
		sc.vanished = true
		return p, false, nil
	case errors.Is(err, fs.ErrPermission):
		if sc.snapshot.Restricted == "" {
			sc.snapshot.Restricted = "some entries are denied to this user"
		}
		return p, false, nil
	case err != nil:
		return p, false, fmt.Errorf("pid %d: %w", pid, err)
	}
	p.clock = clock
	return p, true, nil
}

// rereadOrphans reads again each process whose parent died after it was read,
// so that no subtree hangs from a pid that is gone or has a new holder.
func (sc *scanner) rereadOrphans() error {
	s := sc.snapshot
	var parent *Process
	var reborn, lost bool
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.PPID == 0 {
			continue
		}
		if parent == nil || parent.PID != p.PPID {
			parent = s.Find(p.PPID)
			was := sc.last.Find(p.PPID)
			reborn = parent != nil && was != nil && was.ID != parent.ID
		}
		if parent != nil && !reborn && !parent.Zombie() && parent.Start <= p.Start {
			continue
		}
		switch fresh, ok, err := sc.read(p.PID, sc.cpuClock(p.PID)); {
		case err != nil:
			return err
		case ok:
			*p = fresh
		default:
			p.Details, lost = nil, true
		}
	}
	if lost {
		s.Processes = slices.DeleteFunc(s.Processes, func(p Process) bool { return p.Details == nil })
	}
	return nil
}

// forkedSince reports whether a process can have appeared since the latest listing.
func (r *Reader) forkedSince() bool {
	dir, err := openProc(r.root)
	if err != nil {
		return true
	}
	defer dir.close()
	return r.listed.lastPID == 0 || dir.census() != r.listed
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

// Read reads one process now, without its details.
func Read(pid int) (Process, error) { return readUnder("/proc", pid) }

func readUnder(root string, pid int) (Process, error) {
	var line [statSize]byte
	return procDir(unix.AT_FDCWD).statAt(root+"/"+strconv.Itoa(pid)+"/stat", line[:])
}

func bootClock() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &ts) // cannot fail on a kernel that Go runs on
	return time.Duration(ts.Nano())
}

// Awake is a clock that stands still while the machine sleeps.
func Awake() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &ts)
	return time.Duration(ts.Nano())
}
