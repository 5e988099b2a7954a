package recorder

import (
	"cmp"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// mostWatches bounds the descriptors and goroutines that Exits holds.
const mostWatches = 1024

// Exits learns how agents and jobs end. A nil one learns nothing.
type Exits struct {
	// room is how many processes it may watch at once. Jobs get only half of that.
	room, watching int
	// oomKills is the kernel's count at the last three listings, the latest last.
	oomKills [3]int
}

// NewExits leaves most descriptors to the stops of its process.
func NewExits() *Exits {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	count := proctable.OOMKills()
	return &Exits{room: int(min(limit.Cur/8, mostWatches)), oomKills: [3]int{count, count, count}}
}

func (e *Exits) watchAgent(id view.ID) *proctable.ExitWatch {
	if e == nil || e.watching >= e.room {
		return nil
	}
	w := proctable.WatchExit(id)
	if w != nil {
		e.watching++
	}
	return w
}

func (e *Exits) watchJob(id view.ID) *proctable.ExitWatch {
	if e == nil || e.watching >= e.room/2 {
		return nil
	}
	return e.watchAgent(id)
}

// finish returns what a watch has learnt, and closes it.
func (e *Exits) finish(w *proctable.ExitWatch) (_ proctable.Exit, hasExited bool) {
	if w == nil {
		return proctable.Exit{}, false
	}
	defer w.Close()
	e.watching--
	return w.Exit()
}

func (e *Exits) countOOMKills() {
	if e != nil {
		e.oomKills = [3]int{e.oomKills[1], e.oomKills[2], proctable.OOMKills()}
	}
}

// explain sets the Ending of an agent's last event. It goes back two listings, since a large process takes a while to die.
func (e *Exits) explain(ended *view.HistoryEvent) {
	isKilled := ended.Signal == unix.SignalName(syscall.SIGKILL)
	isUnknown := ended.Signal == "" && ended.ExitCode == nil
	if e != nil && (isKilled || isUnknown) {
		ended.OOMKills = max(e.oomKills[2]-e.oomKills[0], 0)
	}
	switch {
	case isUnknown:
		ended.Ending = view.EndedUnknown
	case ended.OOMKills > 0:
		ended.Ending = view.EndedForMemory
	case ended.Signal != "":
		ended.Ending = view.EndedBySignal
	default:
		ended.Ending = view.EndedByExit
	}
}

func setStatus(event *view.HistoryEvent, exit proctable.Exit) {
	switch {
	case exit.Status == nil:
	case exit.Status.Signaled():
		event.Signal = cmp.Or(unix.SignalName(exit.Status.Signal()), exit.Status.Signal().String())
	default:
		event.ExitCode = new(exit.Status.ExitStatus())
	}
}
