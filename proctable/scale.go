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

// reweighAfter is for the changes that move no RSS, as when another process lets go of shared pages.
const reweighAfter = 2 * time.Minute

// small is the RSS under which one process may stand for all that are like it. Most of that is its program's shared pages.
const small = 4 << 20

// Scale keeps the Footprint of processes, which is slow to read. The zero value is ready, and safe for concurrent use.
type Scale struct {
	mutex   sync.Mutex
	weights map[ID]weight
	busy    atomic.Bool
	// footprint, if set, stands in for ReadFootprint.
	footprint func(pid int) (Footprint, bool)
}

// Budget is how long weighing may take. On a busy machine most of Time goes to waiting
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
		return elapsed < b.Time || elapsed < b.Time+b.Overtime && ownCPU()-used < b.Time
	}
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Load is a process to weigh. It may share its pages with its Parent, which can be nil, and with so many Children.
type Load struct {
	*Process
	Parent   *Process
	Children int
}

// Footprint is what a process has in memory and in swap, counted three ways.
type Footprint struct {
	// Share has its part of the pages that it shares with forks, Whole has all of them, and Own has none.
	Share, Whole, Own int64
}

func unshared(bytes int64) Footprint { return Footprint{bytes, bytes, bytes} }

type weight struct {
	Footprint
	rss      int64
	children int
	at       time.Time
	// isRSS means that nothing better could be read.
	isRSS bool
}

// grown brings one of its sizes up to date: what a process has gained since is its own.
func (w weight) grown(bytes int64, l Load) int64 { return max(bytes+l.RSS-w.rss, min(bytes, l.RSS)) }

func (w weight) holdsFor(l Load, since time.Time) bool {
	return w.at.After(since) && w.children == l.Children && isNear(l.RSS, w.rss)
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

// Weigh returns what ending each process would free. Within the budget it first reads
// those that have changed, or all of them if afresh, the largest first.
func (s *Scale) Weigh(loads []Load, budget Budget, afresh bool) []Size {
	began := time.Now()
	if budget.Time > 0 && afresh {
		for s.busy.Load() && time.Since(began) < budget.Time { // with a read that a display walked away from
			time.Sleep(time.Millisecond)
		}
		s.read(s.due(loads, began), budget)
	} else if budget.Time > 0 {
		budget.Samples = true
		s.read(s.due(loads, began.Add(-reweighAfter)), budget)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sizes := make([]Size, len(loads))
	for i, l := range loads {
		sizes[i] = Size{l.RSS, l.Zombie(), !l.Zombie()}
		if w, known := s.weights[l.ID]; known && !l.Zombie() {
			sizes[i] = Size{w.grown(w.Share, l), w.at.After(began), w.isRSS || !isNear(l.RSS, w.rss)}
		}
	}
	for _, family := range families(loads) {
		s.reconcile(family, loads, sizes)
	}
	return sizes
}

// due also forgets the processes that are no longer asked about.
func (s *Scale) due(loads []Load, since time.Time) (due []Load) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if old := s.weights; old == nil || len(old) > 2*len(loads) {
		s.weights = map[ID]weight{}
		for _, l := range loads {
			if w, known := old[l.ID]; known {
				s.weights[l.ID] = w
			}
		}
	}
	var aged []Load
	for _, l := range loads {
		switch w := s.weights[l.ID]; {
		case l.Zombie() || l.Stuck || l.sketched || w.holdsFor(l, since):
		case w.holdsFor(l, time.Time{}):
			aged = append(aged, l)
		default:
			due = append(due, l)
		}
	}
	slices.SortFunc(due, func(a, b Load) int { return cmp.Compare(b.RSS, a.RSS) })
	slices.SortFunc(aged, func(a, b Load) int { return s.weights[a.ID].at.Compare(s.weights[b.ID].at) })
	return append(due, aged...)
}

// read walks away from a read that blocks, and starts no other until that has returned.
func (s *Scale) read(due []Load, budget Budget) {
	if len(due) == 0 || s.busy.Swap(true) {
		return
	}
	done, isLeft := make(chan struct{}), budget.begin()
	read := func() {
		defer close(done)
		defer s.busy.Store(false)
		var sample Load
		var found Footprint
		var isRSS bool
		for i := 0; i < len(due) && isLeft(); i++ {
			l := due[i]
			isAlike := found.Share > 0 && l.RSS < small && l.Exe == sample.Exe && isNear(l.RSS, sample.RSS)
			if !budget.Samples || !isAlike {
				sample = l
				found, isRSS = s.weigh(l)
			}
			s.mutex.Lock()
			s.weights[l.ID] = weight{found, l.RSS, l.Children, time.Now(), isRSS}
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

func (s *Scale) weigh(l Load) (_ Footprint, isRSS bool) {
	read := ReadFootprint
	if s.footprint != nil {
		read = s.footprint
	}
	if found, ok := read(l.PID); ok {
		return found, false
	}
	return unshared(l.RSS), true
}
