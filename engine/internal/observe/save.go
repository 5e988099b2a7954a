package observe

import (
	"sync"
	"time"
)

const activitiesEvery = time.Minute

// saver spaces out the writes of what has been seen.
type saver struct {
	// unsaved is under the Observer's mutex, and next under writing.
	unsaved              bool
	next, nextActivities time.Time
	writing              sync.Mutex
}

// Save stores the members seen so far for later runs, if there are new ones.
func (o *Observer) Save() { o.save(true) }

// SaveSoon is Save for a loop. It skips its turn rather than spend more than a
// small share of the time on writing.
func (o *Observer) SaveSoon() { o.save(false) }

func (o *Observer) save(now bool) {
	const rest, share = time.Second, 200
	if now {
		o.saver.writing.Lock()
	} else if !o.saver.writing.TryLock() {
		return
	}
	defer o.saver.writing.Unlock()

	began := time.Now()
	if o.saver.nextActivities.IsZero() && !now {
		o.saver.nextActivities = began.Add(activitiesEvery)
	} else if now || began.After(o.saver.nextActivities) {
		o.saver.nextActivities = began.Add(activitiesEvery)
		o.saveActivities()
	}
	o.mutex.Lock()
	if o.Store == nil || !o.saver.unsaved || !now && began.Before(o.saver.next) {
		o.mutex.Unlock()
		return
	}
	memory, snapshot := o.memory.Lasting(), o.last.Snapshot
	o.saver.unsaved = false
	o.mutex.Unlock()

	if len(memory.Origins) > 0 {
		o.Store.SaveSeen(memory, snapshot)
	}
	o.saver.next = began.Add(rest + min(share*time.Since(began), time.Minute))
}
