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
	// Descriptors, if set, are shared with other Readers.
	Descriptors *Descriptors
}

// Reader takes snapshots, and carries details from one to the next. It is for
// one goroutine at a time; the snapshots that it returns are never changed.
type Reader struct {
	system
	root            string
	markers, places map[string]bool
	matters         func(*Process) bool
	descriptors     *Descriptors
	last            *Snapshot
	// beforeLast is the time of the snapshot before that.
	beforeLast time.Duration
}

// NewReader returns a Reader. It holds no descriptor between calls.
func NewReader(o Options) *Reader {
	r := &Reader{root: o.Root, markers: set(o.Markers), places: set(o.Places), matters: o.Matters, last: &Snapshot{}}
	r.descriptors = o.Descriptors
	if r.descriptors == nil {
		r.descriptors = NewDescriptors()
	}
	if r.root == "" {
		r.root = "/proc"
	}
	return r
}

func set(names []string) map[string]bool {
	s := make(map[string]bool, len(names))
	for _, name := range names {
		s[name] = true
	}
	return s
}

// Snapshot reads every process afresh.
func (r *Reader) Snapshot() (*Snapshot, error) { return r.take(false, Focus{}) }

// Refresh is Snapshot for a display: it still covers the whole table, but
// reuses the entries of processes that have not run since the last call.
func (r *Reader) Refresh() (*Snapshot, error) { return r.take(true, Focus{}) }

// RefreshFor is Refresh for a display that does not show everything. A bystander is checked in every second call,
// and of many that have run most are read only if they may have exec'd. Of a burst of members' children only the command lines are read until the next call.
func (r *Reader) RefreshFor(focus Focus) (*Snapshot, error) { return r.take(true, focus) }

func (r *Reader) take(cheap bool, focus Focus) (*Snapshot, error) {
	s := &Snapshot{Resolution: resolution, Self: os.Getpid(), Began: bootClock(), Refreshed: cheap}
	if err := r.scan(s, focus); err != nil {
		return nil, err
	}
	s.Clock = Now()
	if r.carry(s); r.matters != nil {
		r.skim(s, Focus{Matters: r.matters})
	} else if focus.Matters != nil && len(r.last.Processes) == 0 && len(s.Processes) > crowd {
		r.skim(s, focus)
	} else {
		r.describeOrSketch(s.Processes, s.Now, r.sketchable(s, focus), focus.NeedsWhole)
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
	return &Reader{root: r.root, markers: r.markers, places: r.places, descriptors: r.descriptors, last: r.last, beforeLast: r.beforeLast}
}

// carry brings details over from the last snapshot, and measures the load since.
func (r *Reader) carry(s *Snapshot) {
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
		switch was := &old[0]; {
		case p.Zombie() || p.exiting && p.State != 'Z':
			p.Details = was.Details
		case was.sketched:
			p.Details = unread
		case was.image == p.image && was.Name == p.Name:
			if p.Details = was.Details; !p.measured && (p.clock != was.clock || p.CPU != was.CPU) && p.OnPipe() {
				r.followStdin(p)
			}
		}
		switch was := &old[0]; {
		case p.skipped:
		case p.clock > 0 && was.clock > 0 && was.skipped:
			p.Load = s.load(was.Load, p.clock-was.clock, s.Now-r.beforeLast)
		case p.clock > 0 && was.clock > 0:
			p.Load = s.load(was.Load, p.clock-was.clock, elapsed)
		default:
			p.Load = s.load(was.Load, p.CPU-was.CPU, elapsed)
		}
		if p.reapedCPU > old[0].reapedCPU {
			reapers = append(reapers, p)
		}
	}
	if s.Refreshed {
		elapsed = max(elapsed, loadWindow)
	}
	addReapedLoad(reapers, r.last, s.has, elapsed)
}

// loadWindow is the least time that a refresh measures load over.
const loadWindow = 500 * time.Millisecond

// load makes up a moment, as between two keys, with the load before it. Alone it would say little, and most about the reader itself.
func (s *Snapshot) load(before float32, used, elapsed time.Duration) float32 {
	const window, negligible = loadWindow, time.Microsecond
	if earlier := time.Duration(before * float32(window-elapsed)); s.Refreshed && elapsed < window {
		if earlier > negligible {
			used += earlier
		}
		elapsed = window
	}
	return share(used, elapsed)
}

func share(used, elapsed time.Duration) float32 {
	return float32(max(used, 0)) / float32(max(elapsed, time.Millisecond))
}

// Ancestry returns the calling process and its ancestors. It is the one
// Snapshot that is not the whole table, and says so in Restricted.
func (r *Reader) Ancestry() (*Snapshot, error) {
	s := &Snapshot{Resolution: resolution, Self: os.Getpid(), Clock: Now(), Restricted: "only ancestors were read"}
	for pid := s.Self; pid > 0 && s.Find(pid) == nil; {
		p, err := Read(pid)
		if err != nil && pid == s.Self {
			return nil, err
		} else if err != nil {
			break
		}
		i, _ := search(s.Processes, pid)
		s.Processes = slices.Insert(s.Processes, i, p)
		pid = p.PPID
	}
	r.describe(s.Processes, s.Now)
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
		} else if asked++; asked <= most {
			p.Tracer = cmp.Or(tracerOf(r.root, p.PID), -1)
		}
	}
}
