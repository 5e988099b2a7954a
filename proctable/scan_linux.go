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

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/roundrobin"
)

const (
	resolution = tick
	// rotation is the number of refreshes in which /proc is listed, and every entry is read again, regardless:
	// a parent's setpgid, or swapping, moves no clock. Bystanders have their own.
	rotation = 60
	// maxRounds bounds how often a scan goes back for what moved under it.
	maxRounds = 4
)

// scanner lists the table, and reads each entry that may have changed since the last scan.
type scanner struct {
	root  string
	pids  pidLister
	round int
	// awake is how many of the bystanders that the latest scan checked had run.
	awake int
}

// scanPass is one pass over procfs.
type scanPass struct {
	*scanner
	dir            procDir
	snapshot, last *Snapshot
	// usesClocks means that CPU clocks tell which entries still hold. hasClocks means
	// also that a pid without a clock is no process's, though it may be a thread's.
	usesClocks, hasClocks bool
	vanished              bool
	// period is the rotation, or longer if that would have more than a few entries read in each refresh.
	period int
	// awakePeriod is in how many checks a bystander that has run has its turn.
	awakePeriod int
	line        [statSize]byte
	// ahead, if set, has the entry of each pid that could be read in parallel.
	ahead []Process
}

// scan reads every entry, and sets Churn if one vanished first.
func (r *scanner) scan(s, last *Snapshot, focus Focus) error {
	dir, err := openProc(r.root)
	if err != nil {
		return err
	}
	defer dir.close()
	dir.survey(s)
	r.round++
	// CPU clocks are addressed by our own namespace's pids.
	sc := &scanPass{scanner: r, dir: dir, snapshot: s, last: last, usesClocks: s.Refreshed && !s.Foreign}
	if err := sc.run(focus); err != nil {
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

func (sc *scanPass) run(focus Focus) error {
	sc.hasClocks = sc.usesClocks && isProcess(sc.snapshot.Self)
	if err := sc.pids.update(sc.dir, sc.last, sc.wayToFindPIDs(focus)); err != nil {
		return err
	}
	if len(sc.last.Processes) == 0 {
		sc.readAhead()
	}
	sc.period = max(rotation, (len(sc.pids.inUse)-len(focus.Bystanders))/roundrobin.PerRound)
	sc.awakePeriod, sc.awake = 1+sc.awake/mostAwake, 0
	sc.vanished = !sc.pids.isListed // what was born and has died since was never asked after
	if err := sc.readTable(focus.Bystanders); err != nil {
		return err
	}
	for range maxRounds {
		sc.snapshot.Churn = sc.snapshot.Churn || sc.vanished
		sc.vanished = false
		if err := sc.rereadOrphans(); err != nil || !sc.vanished {
			return err
		}
	}
	return nil
}

func (sc *scanPass) wayToFindPIDs(focus Focus) findPIDs {
	switch {
	case !sc.hasClocks || sc.last.Restricted != "" || sc.round%rotation == 0:
		return byListing
	case focus.IsMember == nil:
		return byCounters
	}
	return byProbing
}

func (sc *scanPass) readTable(bystanders pidList) error {
	table, old := sc.ahead[:0], sc.last.Processes
	if table == nil {
		table = make([]Process, 0, len(sc.pids.inUse)+burst)
	}
	for i, pid := range sc.pids.inUse {
		if len(sc.ahead) > 0 && sc.ahead[i].Details != nil {
			table = append(table, sc.ahead[i])
			continue
		}
		for len(old) > 0 && old[0].PID < pid {
			old = old[1:]
		}
		table = table[:len(table)+1]
		p := &table[len(table)-1]
		var err error
		switch {
		case !sc.hasClocks || len(old) == 0 || old[0].PID != pid:
			p.PID = pid
			err = sc.read(p, sc.cpuClock(pid))
		case bystanders.has(pid) && sc.mayBeLaxAbout(&old[0]):
			*p = old[0]
			err = sc.checkBystander(p)
		default:
			*p = old[0]
			err = sc.check(p)
		}
		if err != nil {
			return err
		}
		if p.Details == nil {
			table = table[:len(table)-1]
		}
	}
	sc.snapshot.Processes = table
	return nil
}

// readAhead uses every core for a first scan, on which somebody waits. What fails is read again in turn.
func (sc *scanPass) readAhead() {
	const leastShare, mostReaders = 200, 4
	pids := sc.pids.inUse
	sc.ahead = make([]Process, len(pids))
	share := max(leastShare, 1+len(pids)/min(runtime.GOMAXPROCS(0), mostReaders))
	var readers sync.WaitGroup
	for first := 0; first < len(pids); first += share {
		readers.Go(func() {
			var line [statSize]byte
			for i := first; i < min(first+share, len(pids)); i++ {
				clock := sc.cpuClock(pids[i])
				if p, err := sc.dir.stat(pids[i], line[:]); err == nil {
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
func (sc *scanPass) check(p *Process) error {
	clock := ReadCPUClock(p.PID)
	mayHaveRun := clock == 0 || clock != p.clock || p.ran
	wasAwake := p.State == 'R' || p.State == 'D' // which it can cease to be without running
	if mayHaveRun || wasAwake || sc.isTurnOf(p) {
		return sc.read(p, clock)
	}
	p.skipped = false
	return nil
}

// isTurnOf reports whether an entry is due in the rotation, in this refresh or in one that skipped it.
func (sc *scanPass) isTurnOf(p *Process) bool {
	since := (p.PID + sc.round) % sc.period
	return since == 0 || (since == 1 && p.skipped)
}

// cpuClock reads a process's CPU clock, which takes a tenth of the time of its
// stat and needs no privilege. It returns 0 where the full read must be done.
func (sc *scanPass) cpuClock(pid int) time.Duration {
	if !sc.usesClocks {
		return 0
	}
	return ReadCPUClock(pid)
}

// read replaces an entry, or takes its Details away if there is none to be had. Its clock
// must have been read first, so that whatever happens in between shows as movement next time.
func (sc *scanPass) read(p *Process, clock time.Duration) (err error) {
	pid := p.PID
	*p, err = sc.stat(pid, clock)
	p.PID, p.clock = pid, clock
	switch {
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

func (sc *scanPass) stat(pid int, clock time.Duration) (Process, error) {
	if clock == 0 && sc.hasClocks && !isProcess(pid) {
		return Process{}, ErrGone
	}
	p, err := sc.dir.stat(pid, sc.line[:])
	mayBeThread := err == nil && p.Threads > 1 && !sc.pids.isListed // which has a stat too
	if mayBeThread && !isProcess(pid) {
		return p, ErrGone
	}
	return p, err
}

// rereadOrphans reads again each process whose parent died after it was read,
// so that no subtree hangs from a pid that is gone or has a new holder.
func (sc *scanPass) rereadOrphans() error {
	s := sc.snapshot
	var parent *Process
	var reborn, lost bool
	for i := range s.Processes {
		p := &s.Processes[i]
		if p.PPID == 0 || p.Details == nil {
			continue
		}
		if parent == nil || parent.PID != p.PPID {
			parent = s.Find(p.PPID)
			if parent != nil && parent.MayBeStale() { // it is no bystander any more
				if err := sc.read(parent, ReadCPUClock(parent.PID)); err != nil {
					return err
				}
				lost = lost || parent.Details == nil
			}
			reborn = parent != nil && sc.hasNewHolder(parent)
		}
		parentRuns := parent != nil && parent.Details != nil && !parent.Zombie()
		if parentRuns && !reborn && parent.Start <= p.Start {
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

// hasNewHolder reports whether a process's pid was another's in the last snapshot.
func (sc *scanPass) hasNewHolder(p *Process) bool {
	if p.Started+resolution < sc.last.Began {
		return false
	}
	was := sc.last.Find(p.PID)
	return was != nil && was.ID != p.ID
}

// Read reads one process now, without its details.
func Read(pid int) (Process, error) { return readUnder("/proc", pid) }

func readUnder(root string, pid int) (Process, error) {
	var line [statSize]byte
	return procDir(unix.AT_FDCWD).statAt(root+"/"+strconv.Itoa(pid)+"/stat", line[:])
}
