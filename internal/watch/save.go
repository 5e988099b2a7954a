package watch

import (
	"sync"
	"time"
)

// saver spaces out the writes of what has been seen.
type saver struct {
	// unsaved is under the Watcher's mutex, and next under writing.
	unsaved bool
	next    time.Time
	writing sync.Mutex
}

// Save stores the members seen so far for later runs, if there are new ones.
func (w *Watcher) Save() { w.save(true) }

// SaveSoon is Save for a loop. It skips its turn rather than spend more than a
// small share of the time on writing.
func (w *Watcher) SaveSoon() { w.save(false) }

func (w *Watcher) save(now bool) {
	const rest, share = time.Second, 200
	if now {
		w.saver.writing.Lock()
	} else if !w.saver.writing.TryLock() {
		return
	}
	defer w.saver.writing.Unlock()

	began := time.Now()
	w.mutex.Lock()
	if w.Store == nil || !w.saver.unsaved || !now && began.Before(w.saver.next) {
		w.mutex.Unlock()
		return
	}
	memory, snapshot := w.memory.Lasting(), w.last.Snapshot
	w.saver.unsaved = false
	w.mutex.Unlock()

	if len(memory.Origins) > 0 {
		w.Store.SaveSeen(memory, snapshot)
	}
	w.saver.next = began.Add(rest + min(share*time.Since(began), time.Minute))
}
