package proctable

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/agtree/agtree/internal/reserve"
)

// remeasureAfter is for the changes that move no RSS, as when another process lets go of shared pages.
const remeasureAfter = 2 * time.Minute

// small is the RSS under which one process may stand for all that are like it. Most of that is its program's shared pages.
const small = 4 << 20

// Sizer keeps the Footprint of processes, which is slow to read. The zero value is ready, and safe for concurrent use.
type Sizer struct {
	mutex        sync.Mutex
	measurements map[ID]measurement
	busy         atomic.Bool
	// footprint, if set, stands in for ReadFootprint.
	footprint func(pid int) (Footprint, bool)
}

// Budget is how long measuring may take. On a busy machine most of Time goes to waiting
// for a core, so it then goes on until it has had that much CPU, for at most Overtime.
type Budget struct {
	Time, Overtime time.Duration
	// Samples lets one small process stand for others of its program and size, as it always does on a display.
	Samples bool
}

// begin returns a function that tells whether any of it is left.
func (b Budget) begin() (isLeft func() bool) {
	began, used := time.Now(), ownCPU()
	return func() bool {
		elapsed := time.Since(began)
		return elapsed < b.Time || (elapsed < b.Time+b.Overtime && ownCPU()-used < b.Time)
	}
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Subject is a process to measure. It may share its pages with its Parent, which can be nil.
type Subject struct {
	*Process
	Parent *Process

	relatives int
}

// Footprint is what a process has in memory and in swap.
type Footprint struct {
	// Share has its part of the pages that it shares with forks, Whole has all of them, and Own has none.
	Share, Whole, Own int64
}

func unshared(bytes int64) Footprint { return Footprint{bytes, bytes, bytes} }

type measurement struct {
	Footprint
	rss       int64
	relatives int
	at        time.Time
	// isRSS means that nothing better could be read.
	isRSS bool
}

// grown brings it up to date: what a process has gained since is its own.
func (m measurement) grown(rss int64) Footprint {
	grow := func(bytes int64) int64 { return max(bytes+rss-m.rss, min(bytes, rss)) }
	if m.isRSS {
		return Footprint{Share: rss, Whole: rss}
	}
	return Footprint{grow(m.Share), grow(m.Whole), grow(m.Own)}
}

func (m measurement) holdsFor(p Subject, since time.Time) bool {
	return m.at.After(since) && m.relatives == p.relatives && isNear(p.RSS, m.rss)
}

func isNear(size, other int64) bool { return max(size-other, other-size) <= other/16 }

// Size is the memory of one process.
type Size struct {
	Bytes int64
	// IsRead means that it was read in this call.
	IsRead bool
	// IsEstimate means that it rests on no reading that still holds.
	IsEstimate bool
}

// Measure returns what ending each process would free. Within the budget it first reads
// those that have changed, or all of them if afresh, the largest first.
func (s *Sizer) Measure(subjects []Subject, budget Budget, afresh bool) []Size {
	began, families := time.Now(), findFamilies(subjects)
	if budget.Time > 0 && afresh {
		for s.busy.Load() && time.Since(began) < budget.Time { // with a read that a display walked away from
			time.Sleep(time.Millisecond)
		}
		s.read(s.due(subjects, began), budget)
	} else if budget.Time > 0 {
		budget.Samples = true
		s.read(s.due(subjects, began.Add(-remeasureAfter)), budget)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sizes := make([]Size, len(subjects))
	for i, p := range subjects {
		sizes[i] = Size{Bytes: s.footprintOf(p.Process).Share, IsRead: p.Zombie(), IsEstimate: !p.Zombie()}
		if m, isKnown := s.measurements[p.ID]; isKnown && !p.Zombie() {
			sizes[i].IsRead = m.at.After(began)
			sizes[i].IsEstimate = m.isRSS || !isNear(p.RSS, m.rss)
		}
	}
	for _, f := range families {
		s.mendSizes(f, subjects, sizes)
	}
	return sizes
}

// footprintOf goes by RSS for a process that has not been measured. The caller holds the mutex.
func (s *Sizer) footprintOf(p *Process) Footprint {
	if m, isKnown := s.measurements[p.ID]; isKnown && !p.Zombie() {
		return m.grown(p.RSS)
	}
	return Footprint{Share: p.RSS, Whole: p.RSS}
}

// due also forgets the processes that are no longer asked about.
func (s *Sizer) due(subjects []Subject, since time.Time) (due []Subject) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if old := s.measurements; old == nil || len(old) > 2*len(subjects) {
		s.measurements = map[ID]measurement{}
		for _, p := range subjects {
			if m, known := old[p.ID]; known {
				s.measurements[p.ID] = m
			}
		}
	}
	var aged []Subject
	for _, p := range subjects {
		switch m := s.measurements[p.ID]; {
		case p.Zombie() || p.Stuck || p.putOff || m.holdsFor(p, since):
		case m.holdsFor(p, time.Time{}):
			aged = append(aged, p)
		default:
			due = append(due, p)
		}
	}
	slices.SortFunc(due, func(a, b Subject) int { return cmp.Compare(b.RSS, a.RSS) })
	slices.SortFunc(aged, func(a, b Subject) int { return s.measurements[a.ID].at.Compare(s.measurements[b.ID].at) })
	return append(due, aged...)
}

// read walks away from a read that blocks, and starts no other until that has returned.
func (s *Sizer) read(due []Subject, budget Budget) {
	if len(due) == 0 || s.busy.Swap(true) {
		return
	}
	done, isLeft := make(chan struct{}), budget.begin()
	read := func() {
		defer close(done)
		defer s.busy.Store(false)
		var sample Subject
		var found Footprint
		var isRSS bool
		for i := 0; i < len(due) && isLeft(); i++ {
			p := due[i]
			isAlike := found.Whole > 0 && p.RSS < small && p.Exe == sample.Exe && isNear(p.RSS, sample.RSS)
			if !budget.Samples || !isAlike {
				sample = p
				found, isRSS = s.measure(p)
			}
			s.mutex.Lock()
			s.measurements[p.ID] = measurement{found, p.RSS, p.relatives, time.Now(), isRSS}
			s.mutex.Unlock()
		}
	}
	if !reserve.Go(min(budget.Time, patience/4), read) {
		s.busy.Store(false)
		return
	}
	for wait, again := budget.Time, true; again; wait = patience / 4 {
		again = isLeft()
		select {
		case <-done:
			return
		case <-time.After(wait):
		}
	}
}

func (s *Sizer) measure(p Subject) (_ Footprint, isRSS bool) {
	read := ReadFootprint
	if s.footprint != nil {
		read = s.footprint
	}
	if found, ok := read(p.PID); ok {
		return found, false
	}
	return unshared(p.RSS), true
}
