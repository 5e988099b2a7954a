package proctable

import (
	"cmp"
	"os"
	"slices"
	"time"
)

// Options says what a Reader reads.
type Options struct {
	// Root is where procfs is mounted; "" means /proc.
	Root string
	// Markers and Places name the only environment variables that are kept.
	Markers, Places []string
	// Matters, if set, makes snapshots quick, and fit only for a summary: the details of most
	// childless processes are not read, unless it picks them by their name, or one of their ancestors.
	Matters func(*Process) bool
}

// Reader takes snapshots, and carries details from one to the next. It is for
// one goroutine at a time; the snapshots that it returns are never changed.
type Reader struct {
	scanner scanner
	details *detailReader
	matters func(*Process) bool
	last    *Snapshot
	// beforeLast is the time of the snapshot before that.
	beforeLast time.Duration
}

// NewReader returns a Reader. It holds no descriptor between calls.
func NewReader(o Options) *Reader {
	root := cmp.Or(o.Root, "/proc")
	return &Reader{
		scanner: scanner{root: root},
		details: &detailReader{root: root, wanted: usesOf(o.Markers, o.Places)},
		matters: o.Matters,
		last:    &Snapshot{},
	}
}

// Snapshot reads every process afresh.
func (r *Reader) Snapshot() (*Snapshot, error) { return r.take(&Snapshot{}, Focus{}) }

// Refresh is Snapshot for a display: it still covers the whole table, but reuses the entries of processes
// that have not run since the last call. A focus lets it read less of what the display does not show.
func (r *Reader) Refresh(focus Focus) (*Snapshot, error) {
	return r.take(&Snapshot{Refreshed: true}, focus)
}

func (r *Reader) take(s *Snapshot, focus Focus) (*Snapshot, error) {
	s.Resolution, s.Self = resolution, os.Getpid()
	s.Began = bootClock()
	if r.matters != nil {
		focus = Focus{Matters: r.matters}
	}
	if err := r.scanner.scan(s, r.last, focus); err != nil {
		return nil, err
	}
	s.Clock = Now()
	r.carryOver(s)
	isFirstOfCrowd := len(r.last.Processes) == 0 && len(s.Processes) > crowd
	if r.matters != nil || (focus.Matters != nil && isFirstOfCrowd) {
		r.details.describeWhatMatters(s, focus)
	} else {
		r.details.describe(s.Processes, s.Now, focus.briefFor(s, r.last))
	}
	if err := r.converge(s); err != nil {
		return nil, err
	}
	r.checkYoungParents(s)
	r.findTracers(s)
	r.last, r.beforeLast = s, r.last.Now
	return s, nil
}

// Fork returns a Reader for another goroutine, which starts from the details that this one has.
func (r *Reader) Fork() *Reader {
	return &Reader{scanner: scanner{root: r.scanner.root}, details: r.details, last: r.last, beforeLast: r.beforeLast}
}

// carryOver brings details over from the last snapshot, and measures the load since.
func (r *Reader) carryOver(s *Snapshot) {
	old, elapsed := r.last.Processes, s.Now-r.last.Now
	var reapers []*Process
	for i := range s.Processes {
		p := &s.Processes[i]
		for len(old) > 0 && old[0].PID < p.PID {
			old = old[1:]
		}
		if len(old) == 0 || old[0].ID != p.ID {
			if r.last.Now > 0 {
				p.Load = share(p.CPU+p.reapedCPU, max(elapsed, s.Now-p.Started))
			}
			continue
		}
		was := &old[0]
		r.details.carryOver(p, was)
		r.measureLoad(s, p, was)
		if p.reapedCPU > was.reapedCPU {
			reapers = append(reapers, p)
		}
	}
	if s.Refreshed {
		elapsed = max(elapsed, loadWindow)
	}
	addReapedLoad(reapers, r.last, s.Has, elapsed)
}

func (r *Reader) measureLoad(s *Snapshot, p, was *Process) {
	hasClocks := p.clock > 0 && was.clock > 0
	switch {
	case p.skipped:
	case hasClocks && was.skipped:
		p.Load = s.load(was.Load, p.clock-was.clock, s.Now-r.beforeLast)
	case hasClocks:
		p.Load = s.load(was.Load, p.clock-was.clock, s.Now-r.last.Now)
	default:
		p.Load = s.load(was.Load, p.CPU-was.CPU, s.Now-r.last.Now)
	}
}

// Ancestry returns the calling process and its ancestors. It is the one
// Snapshot that is not the whole table, and says so in Restricted.
func (r *Reader) Ancestry() (*Snapshot, error) {
	s := &Snapshot{Resolution: resolution, Self: os.Getpid(), Clock: Now(), Restricted: "only ancestors were read"}
	for pid := s.Self; pid > 0 && s.Find(pid) == nil; {
		p, err := Read(pid)
		if err != nil && pid == s.Self {
			return nil, err
		}
		if err != nil {
			break
		}
		i, _ := search(s.Processes, pid)
		s.Processes = slices.Insert(s.Processes, i, p)
		pid = p.PPID
	}
	r.details.describe(s.Processes, s.Now, brief{})
	return s, nil
}

// findTracers asks once about each zombie that has none, and about only so many at a time.
func (r *Reader) findTracers(s *Snapshot) {
	const most = 256
	asked := 0
	for i := range s.Processes {
		p := &s.Processes[i]
		if !p.Zombie() || p.Tracer < 0 {
			continue
		}
		if was := r.last.Find(p.PID); was != nil && was.ID == p.ID && was.Tracer < 0 {
			p.Tracer = -1
		} else if asked < most {
			asked++
			p.Tracer = cmp.Or(tracerOf(r.scanner.root, p.PID), -1)
		}
	}
}
