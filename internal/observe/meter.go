package observe

import (
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/present"
	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// A process counts as quiet while it moves no byte, and uses under a thousandth of a core: an idle event loop still wakes.
const idleShare, mostIdleCPU = 1000, 100 * time.Millisecond

// meter follows each member's use of CPU and I/O from look to look, and from run to run.
type meter struct {
	mutex  sync.Mutex
	pulses map[proctable.ID]state.Pulse
	// seen is when the pulses were read, on the clock of proctable.Awake.
	seen time.Duration
	// usage is as of usageAt, on the boot clock.
	usage   map[proctable.ID]usage
	usageAt time.Duration
}

type usage struct {
	present.Usage
	cpu, at time.Duration
	io      int64
}

// LastActive returns when each member was last seen to do something, or else first seen, on the clock of proctable.Awake.
// It is valid only until done is called.
func (o *Observer) LastActive(f *model.Forest) (active func(proctable.ID) time.Duration, done func()) {
	m, now := &o.meter, proctable.Awake()
	m.mutex.Lock()
	if m.pulses == nil {
		m.pulses, m.seen = o.Store.Pulses()
	}
	members, allowance := 0, min((now-m.seen)/idleShare, mostIdleCPU)
	var traffic proctable.Traffic
	for n := range f.All() {
		if n.Agent == nil || n.Zombie() || f.Foreign {
			continue
		}
		members++
		if was, known := m.pulses[n.ID]; !known {
			m.pulses[n.ID] = state.Pulse{CPU: n.CPUClock(), Active: now}
		} else if cpu := n.CPUClock(); cpu > was.CPU {
			m.pulses[n.ID] = beat(n.PID, &traffic, was, cpu, allowance, now)
		}
	}
	if m.seen = now; len(m.pulses) > members {
		maps.DeleteFunc(m.pulses, func(id proctable.ID, _ state.Pulse) bool { return f.Lookup(id) == nil })
	}
	return func(id proctable.ID) time.Duration { return m.pulses[id].Active }, m.mutex.Unlock
}

// beat is the pulse of a process that has run. Its counters of I/O are read only if its CPU leaves the question open.
func beat(pid int, traffic *proctable.Traffic, was state.Pulse, cpu, allowance, now time.Duration) state.Pulse {
	if cpu-was.CPU > allowance {
		return state.Pulse{CPU: cpu, Active: now}
	}
	io, readable := proctable.ReadIO(pid)
	network, told := traffic.Of(pid)
	if pulse := (state.Pulse{CPU: cpu, IO: io + int64(network>>16) + 1, Active: now}); !readable || !told || pulse.IO != was.IO {
		return pulse
	}
	was.CPU = cpu
	return was
}

func (o *Observer) savePulses() {
	m := &o.meter
	m.mutex.Lock()
	pulses, seen := maps.Clone(m.pulses), m.seen
	m.mutex.Unlock()
	if len(pulses) > 0 {
		o.Store.SavePulses(pulses, seen)
	}
}

// Usage returns the I/O and swap of members, or of everyone. It rereads those of a process that has run, and now and then of any.
func (o *Observer) Usage(f *model.Forest, everyone bool) map[proctable.ID]present.Usage {
	const rereadAfter = 10 * time.Second
	m := &o.meter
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
