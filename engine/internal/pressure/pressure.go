// Package pressure samples available memory and, while that falls, the size of every process. Package shortage judges the samples.
//
// Its one rule: a check reads only counters, which never wait for a process, a disk or another program.
package pressure

import (
	"sync"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/shortage"
	"github.com/agtree/agtree/proctable"
)

// Monitor keeps the samples of the last half minute. The zero value is ready, and safe for concurrent use.
type Monitor struct {
	mutex sync.Mutex
	// owners are those of the latest forest.
	owners Owners
	limits limits
	pools  pools
	growth growth
}

// Status is the result of one check.
type Status struct {
	// CheckAgainIn is how long memory may go unwatched.
	CheckAgainIn time.Duration
	// IsFalling means that memory may get short, so that new processes should be seen soon.
	IsFalling bool
	// NeedsTime means that little is left, and that only a later check can tell whether it is falling.
	NeedsTime bool
	// Shortage is nil unless memory is short.
	Shortage *Shortage
}

// See tells it which processes there are, whose they are, and which of them the user has kept.
func (m *Monitor) See(f *model.Forest, kept map[proctable.ID]bool) {
	if f.Foreign {
		return
	}
	owners, cgroups := NewOwners(f, kept), m.limits.over(f)
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.owners.Forest == nil || m.owners.Now <= f.Now {
		m.owners = owners
		m.pools.follow(cgroups)
	}
}

// Check takes a sample, and says how memory stands.
func (m *Monitor) Check() Status {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	now := proctable.Now().Now
	status := Status{CheckAgainIn: shortage.LongestUnwatched}
	var short []*pool
	for _, p := range m.pools.sample(now) {
		status.CheckAgainIn = min(status.CheckAgainIn, p.CheckAgainIn())
		status.IsFalling = status.IsFalling || p.MayGetShort()
		status.NeedsTime = status.NeedsTime || p.IsScarceAndNew()
		if p.IsShort() {
			short = append(short, p)
		}
	}
	if !status.IsFalling || m.owners.Forest == nil {
		m.growth = growth{}
		return status
	}
	if len(short) > 0 || m.growth.isDue(now) {
		m.growth.read(m.owners, now)
	}
	for _, p := range short {
		if found := m.explain(p); status.Shortage == nil || len(found.Tops) > 0 {
			status.Shortage = found
		}
	}
	return status
}

// ForgetGrowth is for after a stop: only what grows from now on can be the cause of another.
func (m *Monitor) ForgetGrowth() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.growth = growth{}
}
