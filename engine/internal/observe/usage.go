package observe

import (
	"sync"
	"time"

	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// usages has each process's I/O and swap, as of a time on the boot clock.
type usages struct {
	mutex   sync.Mutex
	usage   map[proctable.ID]usage
	usageAt time.Duration
}

type usage struct {
	present.Usage
	cpu, at time.Duration
	io      int64
}

// Usage returns the I/O and swap of members, or of everyone. It rereads those of a process that has run, and now and then of any.
func (o *Observer) Usage(f *model.Forest, everyone bool) map[proctable.ID]present.Usage {
	all := &o.usages
	all.mutex.Lock()
	defer all.mutex.Unlock()
	latest, result := map[proctable.ID]usage{}, map[proctable.ID]present.Usage{}
	for n := range f.All() {
		isShown := n.Agent != nil || everyone
		if isShown && !n.Kernel && !n.Zombie() {
			u := all.next(n, f.Now)
			latest[n.ID], result[n.ID] = u, u.Usage
		}
	}
	all.usage, all.usageAt = latest, f.Now
	return result
}

func (all *usages) next(n *model.Node, now time.Duration) usage {
	const rereadAfter = 10 * time.Second
	was, isKnown := all.usage[n.ID]
	u := usage{cpu: n.CPUClock(), at: now}
	if isKnown && u.cpu == was.cpu && now-was.at < rereadAfter {
		was.IO = 0
		return was
	}
	u.Swap = proctable.ReadSwap(n.PID)
	u.io, _ = proctable.ReadIO(n.PID)
	if isKnown && now > all.usageAt {
		u.IO = int64(float64(max(u.io-was.io, 0)) / (now - all.usageAt).Seconds())
	}
	return u
}
