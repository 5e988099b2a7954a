package proctable

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
	"golang.org/x/sys/unix"
)

const resolution = time.Microsecond

// From <sys/proc.h>.
const (
	stateStopped = 4      // SSTOP
	stateZombie  = 5      // SZOMB
	flagSystem   = 0x200  // P_SYSTEM
	flagLeaving  = 0x2000 // P_WEXIT
	flagExeced   = 0x4000 // P_EXEC
)

type scanner struct {
	root string
	// kept is how many entries the last snapshot had.
	kept int
}

func (r *scanner) scan(s, _ *Snapshot, _ Focus) error {
	entries, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	if err != nil {
		return fmt.Errorf("reading kern.proc.all: %w", err)
	}
	uid := os.Geteuid()
	s.Processes = make([]Process, 0, r.kept)
	for i := range entries {
		if entries[i].Proc.P_pid == 0 { // kernel_task
			continue
		}
		p := fromKinfo(&entries[i])
		if image, err := thisMac().Image(p.PID); err == nil {
			p.image = uint64(image)
		} else if !p.Zombie() {
			p.image = uint64(bootClock()) // an exec cannot be ruled out, so its details are read again
		}
		// Only root may ask for the usage of another user's process.
		if !p.Zombie() && (uid == 0 || uid == int(entries[i].Eproc.Ucred.Uid)) {
			addUsage(&p)
		}
		s.Processes = append(s.Processes, p)
	}
	if len(s.Processes) == 0 {
		return errors.New("kern.proc.all lists no process")
	}
	slices.SortStableFunc(s.Processes, func(a, b Process) int { return a.PID - b.PID })
	// One that exits during the sysctl is listed both alive and as a zombie.
	s.Processes = slices.CompactFunc(s.Processes, func(a, b Process) bool { return a.PID == b.PID })
	r.kept = len(s.Processes)
	return nil
}

func fromKinfo(k *unix.KinfoProc) Process {
	started := time.Duration(k.Proc.P_starttime.Nano())
	p := Process{
		ID:      ID{PID: int(k.Proc.P_pid), Start: uint64(started / resolution)},
		PPID:    int(k.Eproc.Ppid),
		PGID:    int(k.Eproc.Pgid),
		Name:    unix.ByteSliceToString(k.Proc.P_comm[:]),
		Started: started,
		Nice:    k.Proc.P_nice,
		State:   'S', // p_stat says SRUN of sleeping processes too
		Kernel:  k.Proc.P_flag&flagSystem != 0 && k.Proc.P_pid != 1,
		Forked:  k.Proc.P_flag&flagExeced == 0,
		Catches: Signals(k.Proc.P_sigcatch),
		Ignores: Signals(k.Proc.P_sigignore),
		Details: unread,
	}
	p.setMacTerminal(k.Proc.P_flag, k.Eproc.Tdev, k.Eproc.Tpgid)
	switch {
	case k.Proc.P_stat == stateZombie:
		p.State = 'Z'
	case k.Proc.P_flag&flagLeaving != 0: // which is set before its files close
		p.exiting = true
	case k.Proc.P_stat == stateStopped:
		p.State = 'T'
	}
	if sid, err := unix.Getsid(p.PID); err == nil {
		p.SID = sid
	}
	return p
}

func addUsage(p *Process) {
	if task, err := thisMac().Task(p.PID); err == nil {
		p.CPU = task.CPU
		p.RSS = task.Resident
		p.Threads = task.Threads
		if task.Runs && p.State == 'S' {
			p.State = 'R'
		}
	}
}

func readKinfo(pid int) (*unix.KinfoProc, error) {
	// The slice form tells an absent pid, which gives no entry, from a failure.
	entries, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if errors.Is(err, unix.ESRCH) || (err == nil && len(entries) == 0) {
		return nil, ErrGone
	}
	if err != nil {
		return nil, err
	}
	return &entries[0], nil
}

// Read reads one process now, without its details.
func Read(pid int) (Process, error) {
	k, err := readKinfo(pid)
	if err != nil {
		return Process{}, err
	}
	return fromKinfo(k), nil
}

func readUnder(_ string, pid int) (Process, error) { return Read(pid) }

// forkedSince cannot tell here, and so says yes.
func (r *scanner) forkedSince() bool { return true }

func (r *scanner) eachPID(visit func(pid int)) error {
	entries, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	for i := range entries {
		if pid := int(entries[i].Proc.P_pid); pid != 0 {
			visit(pid)
		}
	}
	return err
}

func (r *detailReader) readDetails(j *job, _ *[]byte) *Details {
	// This is refused for other users, and omits the environment of Apple's own binaries.
	procargs, _ := unix.SysctlRaw("kern.procargs2", j.id.PID)
	d := thisMac().details(r, j.id.PID, procargs)
	k, err := readKinfo(j.id.PID)
	if err != nil || fromKinfo(k).ID != j.id {
		return unread
	}
	d.UID = int(k.Eproc.Ucred.Uid)
	return d
}

// bootClock is the wall clock here, since that is what macOS stamps a start with.
func bootClock() time.Duration { return time.Duration(time.Now().UnixNano()) }

// Cwd returns a process's working directory, or "".
func Cwd(pid int) string { return thisMac().Cwd(pid) }

// Realm names the boot, outside which an identity means nothing.
func Realm() (string, error) { return unix.Sysctl("kern.bootsessionuuid") }

// ReadHost returns the machine's CPU and memory use.
func ReadHost() (Host, error) {
	times, err := cpu.Times(false)
	if err != nil || len(times) == 0 {
		return Host{}, errors.Join(ErrUnsupported, err)
	}
	memory, err := mem.VirtualMemory()
	if err != nil {
		return Host{}, err
	}
	h := Host{Ticks: ticksOf(times[0]), MemUsed: int64(memory.Total - memory.Available), MemTotal: int64(memory.Total)}
	if swap, err := mem.SwapMemory(); err == nil {
		h.SwapUsed, h.SwapTotal = int64(swap.Used), int64(swap.Total)
	}
	if average, err := load.Avg(); err == nil {
		h.Load = average.Load1
	}
	return h, nil
}

// ReadCores returns the CPU time of each core.
func ReadCores() (cores []Ticks) {
	times, _ := cpu.Times(true)
	for _, core := range times {
		cores = append(cores, ticksOf(core))
	}
	return cores
}

func ticksOf(t cpu.TimesStat) Ticks {
	busy := t.User + t.System + t.Nice
	return Ticks{Busy: uint64(busy * 100), Total: uint64((busy + t.Idle) * 100)}
}

// ReadCPUClock returns 0 for a process that is gone, or another user's.
func ReadCPUClock(pid int) time.Duration {
	p := Process{ID: ID{PID: pid}}
	addUsage(&p)
	return p.CPU
}

// Awake is a clock that stands still while the machine sleeps.
func Awake() time.Duration {
	var ts unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_UPTIME_RAW, &ts)
	return time.Duration(ts.Nano())
}
