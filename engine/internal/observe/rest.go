package observe

import (
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// A machine is at rest while no process comes, goes or changes, and every member uses too little CPU to count as working.
// A display then judges it only about as often as a watcher does, and shows the same forest in between.
const (
	// judgeEvery is in how many refreshes one is judged, and longestRest bounds the time.
	judgeEvery  = 3
	longestRest = 2500 * time.Millisecond
)

// mayShowAgain reports whether the forest that a display has will do for a new snapshot too.
func (o *Observer) mayShowAgain(shown *model.Forest, s *proctable.Snapshot) bool {
	if shown == nil || shown != o.last || !isAtRest(shown, s) {
		o.refreshesAtRest = 0
		return false
	}
	o.refreshesAtRest++
	isDue := o.refreshesAtRest%judgeEvery == 1 // so also the first, which reads what the one before it put off
	if isDue || s.Now-shown.Now > longestRest {
		return false
	}
	o.recent.statuses.Hasten()
	return true
}

func isAtRest(f *model.Forest, s *proctable.Snapshot) bool {
	if len(f.Containers) > 0 || !s.HasSameTableAs(f.Snapshot) { // what a container does is not in the table
		return false
	}
	i := 0
	for n := range f.All() {
		now := &s.Processes[i]
		i++
		if n.Agent == nil || n.PID == f.Self {
			continue
		}
		if max(n.Load, now.Load) > 1.0/idleShare || now.Reaped != n.Reaped {
			return false
		}
	}
	return true
}
