package proctable

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/rota"
)

const (
	resolution = tick
	// rotation is the number of refreshes in which /proc is listed, and every entry is read again, regardless:
	// a parent's setpgid, or swapping, moves no clock. Bystanders have their own.
	rotation = 60
	// mostStirred is how many bystanders that have run are read in one refresh. More take turns.
	mostStirred = 64
	// maxRounds bounds how often a scan goes back for what moved under it.
	maxRounds = 4
)

type system struct {
	roll  roll
	round int
	// stirred is how many of the bystanders that the latest scan checked had run.
	stirred int
	ports   portCache
}

// scanner is one pass over procfs.
type scanner struct {
	*Reader
	dir      procDir
	snapshot *Snapshot
	cheap    bool
	// hasClocks means that a pid without a CPU clock is no process's, though it may be a thread's.
	hasClocks bool
	vanished  bool
	// period is the rotation, or longer if that would have more than a few entries read in each refresh.
	period int
	// stirredPeriod is in how many checks a bystander that has run has its turn.
	stirredPeriod int
	line          [statSize]byte
	// ahead, if set, has the entry of each pid that could be read in parallel.
	ahead []Process
}

// scan reads every entry, and sets Churn if one vanished first.
func (r *Reader) scan(s *Snapshot, focus Focus) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	dir.survey(s)
	r.round++

	// CPU clocks are addressed by our own namespace's pids.
	sc := &scanner{Reader: r, dir: dir, snapshot: s, cheap: s.Refreshed && !s.Foreign}
	if err := sc.readTable(focus); err != nil {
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

func (sc *scanner) readTable(focus Focus) error {
	bystanders, followers, isFocused := pidList(focus.Bystanders), pidList(focus.Followers), focus.IsMember != nil
	if len(followers) <= crowd {
		followers = nil
	}
	sc.hasClocks = sc.cheap && isProcess(sc.snapshot.Self)
	mayInfer := sc.hasClocks && sc.last.Restricted == "" && sc.round%rotation != 0
	if err := sc.roll.call(sc.dir, sc.last, mayInfer, isFocused); err != nil {
		return err
	}
	if len(sc.last.Processes) == 0 && (sc.cheap || sc.matters != nil) {
		sc.readAhead()
	}
	sc.period = max(rotation, (len(sc.roll.pids)-len(bystanders))/rota.PerRound)
	sc.stirredPeriod, sc.stirred = 1+sc.stirred/mostStirred, 0
	sc.vanished = !sc.roll.isListed // what was born and has died since was never asked after
	table, old := sc.ahead[:0], sc.last.Processes
	if table == nil {
		table = make([]Process, 0, len(sc.roll.pids)+burst)
	}
	for i, pid := range sc.roll.pids {
		if len(sc.ahead) > 0 && sc.ahead[i].Details != nil {
			table = append(table, sc.ahead[i])
			continue
		}
		for len(old) > 0 && old[0].PID < pid {
			old = old[1:]
		}
		table = table[:len(table)+1]
		var err error
		switch p := &table[len(table)-1]; {
		case !sc.hasClocks || len(old) == 0 || old[0].PID != pid:
			p.PID = pid
			err = sc.read(p, sc.cpuClock(pid))
		case bystanders.has(pid) && sc.mayBeLaxAbout(&old[0]):
			if *p = old[0]; !sc.skips(p) {
				err = sc.checkBystander(p)
			}
		case followers.has(pid) && old[0].Load == 0 && old[0].State == 'S' && !old[0].ran && sc.mayBeLaxAbout(&old[0]):
			if *p = old[0]; !sc.skips(p) {
				err = sc.check(p)
			}
		default:
			*p = old[0]
			err = sc.check(p)
		}
		if err != nil {
			return err
		} else if table[len(table)-1].Details == nil {
			table = table[:len(table)-1]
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
	sc.ahead = make([]Process, len(sc.roll.pids))
	var readers sync.WaitGroup
	for first, share := 0, max(leastShare, 1+len(sc.roll.pids)/min(runtime.GOMAXPROCS(0), 4)); first < len(sc.roll.pids); first += share {
		readers.Go(func() {
			var line [statSize]byte
			for i := first; i < min(first+share, len(sc.roll.pids)); i++ {
				clock := sc.cpuClock(sc.roll.pids[i])
				if p, err := sc.dir.stat(sc.roll.pids[i], line[:]); err == nil {
					sc.ahead[i] = p
					sc.ahead[i].clock = clock
				}
			}
		})
	}
	readers.Wait()
}

// check reads an entry again unless it still holds. A process cannot exec, stop, exit
// or leave its group without running, and a new holder of its pid has a clock of its own.
func (sc *scanner) check(p *Process) error {
	clock := readCPUClock(p.PID)
	if clock == 0 || clock != p.clock || p.ran || p.State == 'R' || p.State == 'D' || sc.isTurnOf(p) {
		return sc.read(p, clock)
	}
	p.skipped = false
	return nil
}

// isTurnOf reports whether an entry is due in the rotation, in this refresh or in one that skipped it.
func (sc *scanner) isTurnOf(p *Process) bool {
	since := (p.PID + sc.round) % sc.period
	return since == 0 || since == 1 && p.skipped
}

// mayBeLaxAbout is false for a process that may yet set its title, and for a pid that may have changed hands.
func (sc *scanner) mayBeLaxAbout(p *Process) bool {
	return p.Known && !p.early && p.clock > 0 && !sc.roll.latest.gaveOut(p.PID, sc.roll.earlier)
}

// skips passes over an entry in every second refresh. Neighbours go together, since the kernel keeps them so.
func (sc *scanner) skips(p *Process) bool {
	const neighbours = 64
	if p.skipped || (p.PID/neighbours+sc.round)%2 == 0 {
		return false
	}
	p.skipped = true
	return true
}

// checkBystander reads an entry again if its process has gone or may have exec'd, or has run and has its turn: it may have a new name.
func (sc *scanner) checkBystander(p *Process) error {
	clock, was, id := readCPUClock(p.PID), p.habit, p.ID
	used := clock - p.clock
	ran := was.ran || used > 0
	if ran {
		sc.stirred++
	}
	if was.explains(used) && (!ran || (p.PID+sc.round/2)%sc.stirredPeriod != 0) {
		p.habit, p.clock = was.after(used), clock
		p.ran = ran
		return nil
	}
	err := sc.read(p, clock)
	if p.ID == id {
		p.habit = was.after(used)
	}
	return err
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
	clock, _ := tryCPUClock(pid)
	return clock
}

func tryCPUClock(pid int) (_ time.Duration, ok bool) {
	const schedClock = 2
	var ts unix.Timespec
	_, _, errno := syscall.RawSyscall6(unix.SYS_CLOCK_GETTIME, uintptr(^pid<<3|schedClock), uintptr(unsafe.Pointer(&ts)), 0, 0, 0, 0)
	return time.Duration(ts.Nano()), errno == 0
}

// read replaces an entry, or takes its Details away if there is none to be had. Its clock
// must have been read first, so that whatever happens in between shows as movement next time.
func (sc *scanner) read(p *Process, clock time.Duration) (err error) {
	pid := p.PID
	if clock == 0 && sc.hasClocks && !isProcess(pid) {
		err = ErrGone
	} else if *p, err = sc.dir.stat(pid, sc.line[:]); err == nil && p.Threads > 1 && !sc.roll.isListed && !isProcess(pid) {
		err = ErrGone // a thread has a stat too
	}
	switch p.PID, p.clock = pid, clock; {
	case err == nil:
		return nil
	case errors.Is(err, ErrGone):
		sc.vanished = true
	case !errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("pid %d: %w", pid, err)
	case sc.snapshot.Restricted == "":
		sc.snapshot.Restricted = "some entries are denied to this user"
	}
	p.Details = nil
	return nil
}

// rereadOrphans reads again each process whose parent died after it was read,
// so that no subtree hangs from a pid that is gone or has a new holder.
func (sc *scanner) rereadOrphans() error {
	s := sc.snapshot
	var parent *Process
	var reborn, lost bool
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.PPID == 0 || p.Details == nil {
			continue
		}
		if parent == nil || parent.PID != p.PPID {
			if parent = s.Find(p.PPID); parent != nil && (parent.skipped || parent.ran) { // it is no bystander any more
				if err := sc.read(parent, readCPUClock(parent.PID)); err != nil {
					return err
				}
				lost = lost || parent.Details == nil
			}
			was := sc.last.Find(p.PPID)
			reborn = parent != nil && was != nil && was.ID != parent.ID
		}
		if parent != nil && parent.Details != nil && !reborn && !parent.Zombie() && parent.Start <= p.Start {
			continue
		}
		if err := sc.read(p, sc.cpuClock(p.PID)); err != nil {
			return err
		}
		lost = lost || p.Details == nil
	}
	if lost {
		s.Processes = slices.DeleteFunc(s.Processes, func(p Process) bool { return p.Details == nil })
	}
	return nil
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
