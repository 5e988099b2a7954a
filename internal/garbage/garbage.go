// Package garbage times Go's collector for a program that works in rounds.
//
// Left alone, the collector starts in mid-round, when the last round's tables and the next one's are both alive.
// Between rounds it has a third less to mark, and the same memory lasts for more rounds.
package garbage

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// firstRounds is how many rounds pass, after a start or other work, before one is like the next.
	firstRounds = 3
	// leastAllowed is how much garbage may gather on a small heap. On any other it is a little more than is alive.
	leastAllowed = 2 << 20
	// tight and loose are the runtime's own goal, in percent of what is alive. The loose one is only a backstop.
	tight, loose = 60, 160
)

var books struct {
	sync.Mutex
	rounds, goal int
	// atRound and atCollection are the bytes allocated in all, at the latest of each, and alive is what that collection left.
	atRound, atCollection, alive uint64
}

// Expect leaves collecting to the runtime for a few rounds, and keeps the heap small, for work that is no round's.
func Expect() {
	books.Lock()
	defer books.Unlock()
	books.rounds = 0
	setGoal(tight)
}

// BetweenRounds collects if one more round like the last would leave too much.
func BetweenRounds() {
	if !isDue() {
		return
	}
	runtime.GC()
	books.Lock()
	defer books.Unlock()
	if books.atCollection, books.alive = books.atRound, read("/gc/heap/live:bytes"); books.rounds >= firstRounds {
		setGoal(loose)
	}
}

func isDue() bool {
	books.Lock()
	defer books.Unlock()
	allocated := read("/gc/heap/allocs:bytes")
	afterNext := allocated + allocated - books.atRound
	books.atRound, books.rounds = allocated, books.rounds+1
	return books.rounds == firstRounds || books.rounds > firstRounds && afterNext-books.atCollection > max(books.alive+books.alive/10, leastAllowed)
}

// setGoal stops the world for a moment, so it does that only for a change.
func setGoal(percent int) {
	if books.goal != percent {
		books.goal = percent
		debug.SetGCPercent(percent)
	}
}

func read(name string) uint64 {
	sample := []metrics.Sample{{Name: name}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
