package observe

import (
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/engine/store"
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
func (o *Observer) Save() {
	o.saver.writing.Lock()
	defer o.saver.writing.Unlock()
	o.saveActivities()
	o.saveMemory()
}

// SaveSoon is Save for a loop. It skips its turn rather than spend more than a
// small share of the time on writing.
func (o *Observer) SaveSoon() {
	if !o.saver.writing.TryLock() {
		return
	}
	defer o.saver.writing.Unlock()
	now := time.Now()
	if o.saver.nextActivities.IsZero() {
		o.saver.nextActivities = now.Add(activitiesEvery)
	}
	if now.After(o.saver.nextActivities) {
		o.saveActivities()
	}
	if !now.Before(o.saver.next) {
		o.saveMemory()
	}
}

func (o *Observer) saveMemory() {
	const rest, share = time.Second, 200
	began := time.Now()
	o.mutex.Lock()
	if o.Store == nil || !o.saver.unsaved {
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

func (o *Observer) saveActivities() {
	o.saver.nextActivities = time.Now().Add(activitiesEvery)
	all := &o.activities
	all.mutex.Lock()
	stored := store.Activities{Members: maps.Clone(all.members), Containers: all.containers, Seen: all.seen}
	all.mutex.Unlock()
	if len(stored.Members)+len(stored.Containers) > 0 {
		o.Store.SaveActivities(stored)
	}
}
