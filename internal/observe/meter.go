package observe

import (
	"maps"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/present"
	"github.com/agtree/agtree/internal/rota"
	"github.com/agtree/agtree/internal/state"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// A process counts as quiet while it moves no byte, and uses under a thousandth of a core: an idle event loop still wakes.
const idleShare, mostIdleCPU = 1000, 100 * time.Millisecond

// countersEvery is in how many refreshes a display has one round of its rota of I/O counters.
const countersEvery = 2

// meter follows each member's use of CPU and I/O from look to look, and from run to run.
type meter struct {
	mutex  sync.Mutex
	pulses map[proctable.ID]state.Pulse
	// seen is when the pulses were read, on the clock of proctable.Awake.
	seen time.Duration
	// counters are read in turns by a display, in one of so many of its rounds.
	counters rota.Rota
	round    int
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
	m.round++
	readsCounters := !f.Refreshed || m.round%countersEvery == 0
	if readsCounters {
		m.counters.Begin(!f.Refreshed)
	}
	for n := range f.All() {
		if n.Agent == nil || n.Zombie() || f.Foreign {
			continue
		}
		members++
		switch was, cpu := m.pulses[n.ID], n.CPUClock(); {
		case was.Active == 0 || cpu-was.CPU > allowance:
			m.pulses[n.ID] = state.Pulse{CPU: cpu, Active: now}
		case cpu <= was.CPU:
		case readsCounters && m.counters.Next():
			m.pulses[n.ID] = beat(n.PID, &traffic, was, cpu, now)
		default:
			m.pulses[n.ID] = m.putOff(was, cpu, now)
		}
	}
	if m.seen = now; len(m.pulses) > members {
		maps.DeleteFunc(m.pulses, func(id proctable.ID, _ state.Pulse) bool { return f.Lookup(id) == nil })
	}
	return func(id proctable.ID) time.Duration { return m.pulses[id].Active }, m.mutex.Unlock
}

// putOff is the pulse of a process that has run, and whose counters must wait. It stays as active as it was, and a nanosecond short, so that it stays due.
func (m *meter) putOff(was state.Pulse, cpu, now time.Duration) state.Pulse {
	if was.CPU = cpu - 1; was.Active >= m.seen {
		was.Active = now
	}
	return was
}

// beat is the pulse of a process that has run too little for its CPU to tell.
func beat(pid int, traffic *proctable.Traffic, was state.Pulse, cpu, now time.Duration) state.Pulse {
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
