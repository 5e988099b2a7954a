package filter

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/view"
)

// Order is a way to sort.
type Order string

// The orders. Each puts first what somebody would look for: the oldest, the largest, or who has waited longest.
const (
	ByAge     Order = "age"
	ByCPU     Order = "cpu"
	ByMemory  Order = "mem"
	ByTime    Order = "time"
	ByWaiting Order = "waiting"
)

// Orders lists them all.
var Orders = []Order{ByAge, ByCPU, ByMemory, ByTime, ByWaiting}

// Use is what one or several processes use.
type Use struct {
	Memory, IO, Swap int64
	// Estimated is how far off Memory could be.
	Estimated int64
	// Time is seconds of CPU, and Load cores.
	Time    float64
	Load    float32
	Threads int32
	// Running leaves out the Zombies, and Live counts those of them that are.
	Running, Zombies, Live int32
}

// UseOf sums some processes.
func UseOf(processes ...*view.Process) (sum Use) {
	for _, p := range processes {
		one := Use{Memory: p.Memory, IO: p.IO, Swap: p.Swap, Time: p.CPU, Load: p.Load, Threads: p.Threads, Running: 1}
		one.Estimated = view.TallyOf(p.Memory, p.RSS, p.MemEstimated).Estimated
		if p.Zombie() {
			one = Use{Zombies: 1}
		} else if p.Mark == view.MarkLive {
			one.Live = 1
		}
		sum.Add(one)
	}
	return sum
}

// Add counts more in.
func (u *Use) Add(more Use) {
	u.Memory += more.Memory
	u.IO += more.IO
	u.Swap += more.Swap
	u.Time += more.Time
	u.Load += more.Load
	u.Estimated += more.Estimated
	u.Threads += more.Threads
	u.Running += more.Running
	u.Zombies += more.Zombies
	u.Live += more.Live
}

// Size writes its memory.
func (u Use) Size() string { return view.Tally{Bytes: u.Memory, Estimated: u.Estimated}.String() }

// Rank is all that an order goes by.
type Rank struct {
	ID view.ID
	*Use
	// Agent is set for an agent's own row.
	Agent *view.Agent
}

// Compare falls back on age.
func (o Order) Compare(a, b Rank) (order int) {
	switch o {
	case ByCPU:
		order = cmp.Compare(b.Load, a.Load)
	case ByMemory:
		order = cmp.Compare(b.Memory, a.Memory)
	case ByTime:
		order = cmp.Compare(b.Time, a.Time)
	case ByWaiting:
		order = cmp.Compare(b.urgency(), a.urgency())
		if order == 0 && a.urgency() > 0 {
			order = a.Agent.StatusSince.Compare(b.Agent.StatusSince.Time)
		}
	}
	if order != 0 {
		return order
	}
	return a.ID.Compare(b.ID)
}

func (r Rank) urgency() int {
	if r.Agent == nil {
		return 0
	}
	return 1 + slices.Index([]string{view.Busy, view.Idle, view.Waiting}, r.Agent.Status)
}
