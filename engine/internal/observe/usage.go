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
	const rereadAfter = 10 * time.Second
	m := &o.usages
	m.mutex.Lock()
	defer m.mutex.Unlock()
	latest, result := map[proctable.ID]usage{}, map[proctable.ID]present.Usage{}
	for n := range f.All() {
		if n.Agent == nil && !everyone || n.Kernel || n.Zombie() {
			continue
		}
		u, known := m.usage[n.ID]
		if cpu := n.CPUClock(); known && cpu == u.cpu && f.Now-u.at < rereadAfter {
			u.IO = 0
		} else {
			io, _ := proctable.ReadIO(n.PID)
			if u.IO = 0; known && f.Now > m.usageAt {
				u.IO = int64(float64(max(io-u.io, 0)) / (f.Now - m.usageAt).Seconds())
			}
			u.Swap, u.cpu, u.at, u.io = proctable.ReadSwap(n.PID), cpu, f.Now, io
		}
		latest[n.ID], result[n.ID] = u, u.Usage
	}
	m.usage, m.usageAt = latest, f.Now
	return result
}
