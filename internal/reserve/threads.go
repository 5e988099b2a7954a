package reserve

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// plenty is how many free slots let agtree use several cores, and start threads as it goes.
	plenty = 128
	// mostCores bounds the threads that run Go code; more would not make a look faster.
	mostCores = 4
	// mostReaders is how many reads that may block have a thread set aside.
	mostReaders = 4
	// inTransit covers the threads that have given up their work, but are not idle yet.
	inTransit = 3
)

// readers counts the goroutines of Go, and certain is how many of them need no new thread.
var readers, certain atomic.Int64

// Scarce reports whether so few slots are free that no optional process should be started.
func Scarce() bool { return Slots() < 2*mostReaders }

// Fit makes the runtime do with as few threads as it can, if slots are scarce. It reports whether they are.
func Fit() (scarce bool) {
	scarce = Slots() < plenty
	if scarce {
		runtime.GOMAXPROCS(1)
	}
	return scarce
}

// holdThreads starts threads and lets them go idle. The runtime keeps them, and takes one of those before it starts another.
func holdThreads(own int) {
	cores, reads := min(runtime.GOMAXPROCS(0), mostCores), mostReaders
	if Fit() {
		cores, reads = 1, 1
	}
	runtime.GOMAXPROCS(cores)
	count := cores + reads + own + inTransit
	if Slots() < count+inTransit {
		return
	}
	var started, ended sync.WaitGroup
	started.Add(count)
	for range count {
		ended.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			started.Done()
			started.Wait()
		})
	}
	ended.Wait()
	certain.Store(int64(reads))
}

// HasThreads reports whether Hold got its threads.
func HasThreads() bool { return certain.Load() > 0 }

// Go runs a read that may block for ever, and so needs a thread to itself. It
// waits at most so long for one, and reports whether the read has begun.
func Go(patience time.Duration, read func()) bool {
	for until := time.Now().Add(patience); ; time.Sleep(time.Millisecond) {
		if readers.Add(1) <= max(certain.Load(), 1) || Slots() >= plenty {
			go func() {
				defer readers.Add(-1)
				read()
			}()
			return true
		}
		readers.Add(-1)
		if !time.Now().Before(until) {
			return false
		}
	}
}
