package pressure

import (
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/roundrobin"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/shortage"
	"github.com/agtree/agtree/proctable"
)

// Gauge reads the memory of the machine or, unless it is the zero value, of one cgroup.
type Gauge struct{ cgroup proctable.MemoryCgroup }

func (g Gauge) isOfMachine() bool { return g == Gauge{} }

// Left returns what is available now, with swap.
func (g Gauge) Left() (bytes int64, isKnown bool) {
	machine, err := proctable.ReadMemory()
	memory, isKnown := g.read(machine)
	return memory.Available + memory.SwapFree, isKnown && err == nil
}

func (g Gauge) read(machine proctable.Memory) (_ proctable.Memory, isKnown bool) {
	if g.isOfMachine() {
		return machine, machine.Total > 0
	}
	return g.cgroup.Read(machine)
}

// Counts reports whether a process takes its memory from there.
func (g Gauge) Counts(pid int) bool {
	return g.isOfMachine() || slices.Contains(proctable.ReadMemoryCgroups(pid), g.cgroup)
}

type pool struct {
	shortage.Pool
	Gauge
}

// pools are the machine's memory, and that of each cgroup with a limit over an agent.
type pools []*pool

// follow keeps the samples of the pools that there were already.
func (all *pools) follow(cgroups []proctable.MemoryCgroup) {
	var next pools
	for _, cgroup := range append([]proctable.MemoryCgroup{{}}, cgroups...) {
		p := &pool{Gauge: Gauge{cgroup}}
		if i := slices.IndexFunc(*all, func(old *pool) bool { return old.Gauge == p.Gauge }); i >= 0 {
			p = (*all)[i]
		}
		next = append(next, p)
	}
	*all = next
}

// sample returns the pools that could be read.
func (all pools) sample(now time.Duration) (sampled pools) {
	machine, err := proctable.ReadMemory()
	if err != nil {
		return nil
	}
	for _, p := range all {
		memory, isKnown := p.read(machine)
		if !isKnown {
			continue
		}
		if total := memory.Total + memory.SwapTotal; total != p.Total { // a new limit, or less swap, is no fall
			p.Pool = shortage.Pool{Total: total}
		}
		p.Available = p.Available.With(shortage.Sample{At: now, Bytes: memory.Available + memory.SwapFree})
		sampled = append(sampled, p)
	}
	return sampled
}

// limits finds the cgroups that limit each agent. An agent can be moved, and a limit can be set, at any time.
type limits struct {
	mutex   sync.Mutex
	byAgent map[proctable.ID][]proctable.MemoryCgroup
	turns   roundrobin.Turns
}

// over returns those over any running agent. Of many agents that it knows already, a refresh reads only some again.
func (l *limits) over(f *model.Forest) (all []proctable.MemoryCgroup) {
	machine, err := proctable.ReadMemory()
	if err != nil {
		return nil
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	known := l.byAgent
	l.byAgent = make(map[proctable.ID][]proctable.MemoryCgroup, len(f.Agents))
	l.turns.Begin(!f.Refreshed)
	isLimit := map[proctable.MemoryCgroup]bool{}
	for _, a := range f.Agents {
		cgroups, isKnown := known[a.ID]
		if !isKnown || l.turns.Next() {
			cgroups = readLimits(a.ID.PID, machine, isLimit)
		}
		l.byAgent[a.ID] = cgroups
		for _, cgroup := range cgroups {
			if !slices.Contains(all, cgroup) {
				all = append(all, cgroup)
			}
		}
	}
	return all
}

// readLimits notes in isLimit what it learns of each cgroup, since agents share most of theirs.
func readLimits(pid int, machine proctable.Memory, isLimit map[proctable.MemoryCgroup]bool) []proctable.MemoryCgroup {
	return slices.DeleteFunc(proctable.ReadMemoryCgroups(pid), func(cgroup proctable.MemoryCgroup) bool {
		if _, isKnown := isLimit[cgroup]; !isKnown {
			isLimit[cgroup] = cgroup.HasLimit(machine)
		}
		return !isLimit[cgroup]
	})
}
