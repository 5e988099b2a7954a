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

// small is the RSS under which a display takes one process for all that are like it. Most of that is its program's shared pages.
const small = 4 << 20

// Scale keeps the Footprint of processes, which is slow to read. The zero value is ready, and safe for concurrent use.
type Scale struct {
	mutex   sync.Mutex
	weights map[ID]weight
	busy    atomic.Bool
	// footprint, if set, stands in for Footprint.
	footprint func(pid int) (int64, bool)
}

// Budget is how long weighing may take. On a busy machine most of Time goes to waiting
// for a core, so it then goes on until it has had that much CPU, for at most Overtime.
type Budget struct{ Time, Overtime time.Duration }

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

// Load is a process to weigh. Children counts those that it may share its pages with.
type Load struct {
	*Process
	Children int
}

type weight struct {
	bytes, rss int64
	children   int
	at         time.Time
}

func (w weight) holdsFor(l Load, since time.Time) bool {
	return w.at.After(since) && w.children == l.Children && isNear(l.RSS, w.rss)
}

func isNear(size, other int64) bool { return max(size-other, other-size) <= other/16 }

// Size is the memory of one process.
type Size struct {
	Bytes int64
	// IsRead means that it was read in this call. Otherwise it is an earlier reading, that of a process like it, or RSS.
	IsRead bool
}

// Weigh returns the footprint of each process. Within the budget it first reads
// those that have changed, or all of them if afresh, the largest first.
func (s *Scale) Weigh(loads []Load, budget Budget, afresh bool) []Size {
	began := time.Now()
	if budget.Time > 0 && afresh {
		for s.busy.Load() && time.Since(began) < budget.Time { // with a read that a display walked away from
			time.Sleep(time.Millisecond)
		}
		s.read(s.due(loads, began), budget, 0)
	} else if budget.Time > 0 {
		s.read(s.due(loads, began.Add(-reweighAfter)), budget, small)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	sizes := make([]Size, len(loads))
	for i, l := range loads {
		sizes[i] = Size{l.RSS, l.Zombie()}
		if w, known := s.weights[l.ID]; known && !l.Zombie() {
			sizes[i] = Size{max(w.bytes+l.RSS-w.rss, min(w.bytes, l.RSS)), w.at.After(began)} // what it has gained since is its own
		}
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
func (s *Scale) read(due []Load, budget Budget, alike int64) {
	if len(due) == 0 || s.busy.Swap(true) {
		return
	}
	done, isLeft := make(chan struct{}), budget.begin()
	read := func() {
		defer close(done)
		defer s.busy.Store(false)
		for _, k := range s.sample(due, isLeft, alike) {
			s.weighRest(k, isLeft)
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

// kin are processes of one program and size. Those that are unread borrow bytes as their weight.
type kin struct {
	bytes  int64
	unread []Load
}

// sample reads one process of each program and size, which stands for the others: forks would each count all of their
// shared pages. It does so for good if they are under alike in size.
func (s *Scale) sample(due []Load, isLeft func() bool, alike int64) (kins []kin) {
	var sample Load
	var k *kin
	for _, l := range due {
		switch {
		case k == nil || k.bytes == 0 || l.Exe != sample.Exe || !isNear(l.RSS, sample.RSS):
			if !isLeft() {
				return kins
			}
			kins = append(kins, kin{bytes: s.weigh(l)})
			sample, k = l, &kins[len(kins)-1]
		case l.RSS < alike:
			s.note(l, k.bytes, time.Now())
		default:
			s.note(l, k.bytes, time.Time{})
			k.unread = append(k.unread, l)
		}
	}
	return kins
}

// weighRest lends the lightest reading to those still unread, since the sample may be the one that shares nothing.
func (s *Scale) weighRest(k kin, isLeft func() bool) {
	for i := 0; i < len(k.unread) && isLeft(); i++ {
		if bytes := s.weigh(k.unread[i]); bytes < k.bytes && !isNear(bytes, k.bytes) {
			k.bytes = bytes
			for _, l := range k.unread[i+1:] {
				s.note(l, bytes, time.Time{})
			}
		}
	}
}

func (s *Scale) weigh(l Load) int64 {
	footprint := Footprint
	if s.footprint != nil {
		footprint = s.footprint
	}
	bytes, ok := footprint(l.PID)
	if !ok {
		bytes = l.RSS
	}
	s.note(l, bytes, time.Now())
	return bytes
}

// note keeps a weight. One with no time is borrowed, and replaces none that still holds.
func (s *Scale) note(l Load, bytes int64, at time.Time) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !at.IsZero() || !s.weights[l.ID].holdsFor(l, at) {
		s.weights[l.ID] = weight{bytes, l.RSS, l.Children, at}
	}
}
