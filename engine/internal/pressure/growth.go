package pressure

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/shortage"
	"github.com/agtree/agtree/proctable"
)

// growth follows the size of every process, for as long as memory falls.
type growth struct {
	processes map[proctable.ID]*process
	// readings are the times at which it has read them all, and took is how long the latest reading did.
	readings []time.Duration
	took     time.Duration
}

type process struct {
	shortage.Process
	command commandKey
	started time.Duration
	// cpu is its clock as of its latest size. A process that has not run since cannot have grown.
	cpu time.Duration
	// inherited is what a fork had from its parent when it was first seen. That took no memory.
	inherited int64
	// listed is the latest reading that found it running.
	listed time.Duration
}

// isDue keeps reading to a tenth of the time.
func (g *growth) isDue(now time.Duration) bool {
	return len(g.readings) == 0 || now-g.latest() > 10*g.took
}

func (g *growth) latest() time.Duration { return g.readings[len(g.readings)-1] }

func (g *growth) read(owners Owners, now time.Duration) {
	if g.processes == nil {
		g.processes = map[proctable.ID]*process{}
	}
	for n := range owners.All() {
		if n.Kernel || n.Zombie() {
			continue
		}
		p := g.processes[n.ID]
		if p == nil {
			p = newProcess(n, now)
			g.processes[n.ID] = p
		}
		p.command = owners.commandOf(n)
		p.read(n, now)
	}
	for _, p := range g.processes {
		if p.listed != now {
			p.resize(0, now)
		}
	}
	isOld := func(t time.Duration) bool { return t < now-shortage.Window }
	maps.DeleteFunc(g.processes, func(_ proctable.ID, p *process) bool { return isOld(p.listed) })
	g.readings = append(slices.DeleteFunc(g.readings, isOld), now)
	g.took = proctable.Now().Now - now
}

func newProcess(n *model.Node, now time.Duration) *process {
	p := &process{Process: shortage.Process{ID: n.ID}, started: n.Started}
	if n.Started >= now-shortage.Window {
		p.Size = shortage.Series{{At: n.Started}}
	}
	if n.Forked && n.Parent != nil {
		own, _ := proctable.ReadPrivateSize(n.PID)
		parents, _ := proctable.ReadPrivateSize(n.PPID)
		p.inherited = min(own, parents)
	}
	return p
}

func (p *process) read(n *model.Node, now time.Duration) {
	cpu := proctable.ReadCPUClock(n.PID)
	if cpu != 0 && cpu == p.cpu {
		p.listed = now
		return
	}
	size, isRunning := proctable.ReadPrivateSize(n.PID)
	if !isRunning {
		return
	}
	if n.Forked {
		size = max(size-p.inherited, 0)
	}
	p.cpu, p.listed = cpu, now
	p.resize(size, now)
}

func (p *process) resize(bytes int64, now time.Duration) {
	if len(p.Size) == 0 || p.Size.Last().Bytes != bytes {
		p.Size = p.Size.With(shortage.Sample{At: now, Bytes: bytes})
	}
}

// commands returns those that take their memory from where a gauge reads.
func (g *growth) commands(gauge Gauge) (commands []shortage.Command) {
	groups := map[commandKey][]*process{}
	for _, p := range g.processes {
		groups[p.command] = append(groups[p.command], p)
	}
	for _, group := range groups {
		hasChanged := slices.ContainsFunc(group, func(p *process) bool { return len(p.Size) > 1 })
		if hasChanged && gauge.Counts(largest(group).ID.PID) {
			commands = append(commands, commandOf(group))
		}
	}
	return commands
}

func largest(group []*process) *process {
	return slices.MaxFunc(group, func(a, b *process) int { return cmp.Compare(a.Size.Last().Bytes, b.Size.Last().Bytes) })
}

func commandOf(group []*process) shortage.Command {
	c := shortage.Command{Started: group[0].started}
	for _, p := range group {
		c.Started = min(c.Started, p.started)
		c.Processes = append(c.Processes, p.Process)
	}
	return c
}
