// Package metrics serves what a watcher sees to Prometheus.
//
// Its one rule: a label is a word from the catalog or the config, never text from a process.
package metrics

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
	"github.com/agtree/agtree/view/problems"
)

// Metrics are the latest listing, and counters. It is safe for concurrent use.
type Metrics struct {
	mutex                 sync.Mutex
	latest                *view.Listing
	stops                 map[view.Outcome]float64
	firings               map[firing]float64
	freed, dropped, leads float64
}

type firing struct{ rule, result string }

// New returns Metrics that have seen nothing.
func New() *Metrics {
	return &Metrics{stops: map[view.Outcome]float64{view.Stopped: 0, view.Survivors: 0}, firings: map[firing]float64{}}
}

func (m *Metrics) locked(do func()) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	do()
}

// Hear counts an event.
func (m *Metrics) Hear(e view.Event) {
	m.locked(func() {
		switch e.Kind {
		case view.Looked:
			m.latest = e.Listing
		case view.StopEnded:
			m.stops[e.Stop.Outcome]++
			m.freed += float64(e.Stop.FreedBytes)
		case view.RuleFired:
			m.firings[firing{text.Clean(e.Rule.Name), map[bool]string{true: "ok", false: "error"}[e.Rule.Error == ""]}]++
		}
	})
}

// Dropped counts a line that was not written.
func (m *Metrics) Dropped() { m.locked(func() { m.dropped++ }) }

// Leads says that this watcher applies rules.
func (m *Metrics) Leads() { m.locked(func() { m.leads = 1 }) }

// Text returns them all in Prometheus's text format.
func (m *Metrics) Text() []byte {
	var p page
	var latest *view.Listing
	m.locked(func() {
		m.writeCounters(&p)
		latest = m.latest
	})
	if latest != nil {
		writeTotals(&p, latest)
		writeKinds(&p, latest)
		writeProblems(&p, latest)
	}
	return p.Bytes()
}

func (m *Metrics) writeCounters(p *page) {
	p.family("stops_total", "Stops by this watcher.")
	for _, outcome := range slices.Sorted(maps.Keys(m.stops)) {
		p.sample(m.stops[outcome], "outcome", string(outcome))
	}
	p.family("rule_firings_total", "Times that a rule has fired.")
	for _, f := range slices.SortedFunc(maps.Keys(m.firings), func(a, b firing) int { return cmp.Or(cmp.Compare(a.rule, b.rule), cmp.Compare(a.result, b.result)) }) {
		p.sample(m.firings[f], "result", f.result, "rule", f.rule)
	}
	p.family("freed_bytes_total", "Memory that this watcher's stops have freed.").sample(m.freed)
	p.family("dropped_lines_total", "Events and messages that their reader did not take in time.").sample(m.dropped)
	p.family("applies_rules", "1 if this is the watcher that applies rules.").sample(m.leads)
}

func writeTotals(p *page, l *view.Listing) {
	var left filter.Use
	for _, g := range l.Leftovers {
		left.Add(filter.UseOf(g.Processes...))
	}
	p.family("last_look_timestamp_seconds", "When the processes were last read.").sample(float64(l.Time.UnixMilli()) / 1000)
	p.family("waiting_agents", "Agents that wait for their user.").sample(float64(l.Totals.Waiting))
	p.family("abandoned_agents", "Agents that nobody attends to any more.").sample(float64(l.Totals.Abandoned))
	p.family("leftover_processes", "Processes whose agent is gone.").sample(float64(left.Running))
	p.family("leftover_memory_bytes", "Memory of the processes whose agent is gone.").sample(float64(left.Memory))
	p.family("zombie_processes", "Zombies among agents' processes and leftovers.").sample(float64(l.Totals.Zombies))
	p.family("doubts", "Things that could not be seen.").sample(float64(len(l.Doubts)))
}

func writeProblems(p *page, l *view.Listing) {
	counts := map[string]float64{}
	for _, problem := range l.Problems {
		counts[problem.Kind]++
	}
	p.family("problems", "Things that are wrong with agents and their jobs.")
	for _, kind := range problems.Kinds {
		p.sample(counts[kind.Name], "kind", kind.Name)
	}
}

func writeKinds(p *page, l *view.Listing) {
	totals := byKind(l)
	kinds := slices.Sorted(maps.Keys(totals))
	p.family("agents", "Running agents.")
	for _, kind := range kinds {
		for _, verdict := range []view.Verdict{view.Live, view.Settled, view.Unknown} {
			p.sample(float64(totals[kind].verdicts[verdict]), "kind", kind, "verdict", string(verdict))
		}
	}
	each := func(name, help string, value func(*kindTotals) float64) {
		p.family(name, help)
		for _, kind := range kinds {
			p.sample(value(totals[kind]), "kind", kind)
		}
	}
	each("agent_processes", "Processes in agents' trees.", func(k *kindTotals) float64 { return float64(k.Running) })
	each("agent_memory_bytes", "Memory of agents' trees.", func(k *kindTotals) float64 { return float64(k.Memory) })
	each("agent_largest_memory_bytes", "Memory of the largest agent's tree.", func(k *kindTotals) float64 { return float64(k.largest) })
	each("agent_cpu_cores", "CPU that agents' trees used since the look before.", func(k *kindTotals) float64 { return float64(k.Load) })
}

type kindTotals struct {
	filter.Use
	largest  int64
	verdicts map[view.Verdict]int
}

// byKind counts a nested agent's processes for the outermost, so that kinds add up.
func byKind(l *view.Listing) map[string]*kindTotals {
	kinds := map[string]*kindTotals{}
	for _, a := range l.Agents {
		if kinds[a.Kind] == nil {
			kinds[a.Kind] = &kindTotals{verdicts: map[view.Verdict]int{}}
		}
		k := kinds[a.Kind]
		k.verdicts[a.Verdict]++
		if !a.Nested {
			k.Add(filter.UseOf(a.Tree()...))
		}
		k.largest = max(k.largest, a.TotalMemory)
	}
	return kinds
}
