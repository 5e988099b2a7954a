// Package metrics serves what a watcher sees to Prometheus.
//
// Its one rule: a label is a word from the catalog or the config, never text from a process.
package metrics

import (
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/agtree/agtree/filter"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("agtree_"+name, help, labels, nil)
}

// Metrics is a prometheus.Collector of the latest listing, and of counters. It is safe for concurrent use.
type Metrics struct {
	latest         atomic.Pointer[view.Listing]
	stops, firings *prometheus.CounterVec
	freed, dropped prometheus.Counter
	leads          prometheus.Gauge
}

// New returns Metrics that have seen nothing.
func New() *Metrics {
	counter := func(name, help string) prometheus.CounterOpts {
		return prometheus.CounterOpts{Name: "agtree_" + name + "_total", Help: help}
	}
	m := &Metrics{
		stops:   prometheus.NewCounterVec(counter("stops", "Stops by this watcher."), []string{"outcome"}),
		firings: prometheus.NewCounterVec(counter("rule_firings", "Times that a rule has fired."), []string{"rule", "result"}),
		freed:   prometheus.NewCounter(counter("freed_bytes", "Memory that this watcher's stops have freed.")),
		dropped: prometheus.NewCounter(counter("dropped_lines", "Events and messages that their reader did not take in time.")),
		leads:   prometheus.NewGauge(prometheus.GaugeOpts{Name: "agtree_applies_rules", Help: "1 if this is the watcher that applies rules."}),
	}
	m.stops.WithLabelValues(string(view.Stopped))
	m.stops.WithLabelValues(string(view.Survivors))
	return m
}

// Hear counts an event.
func (m *Metrics) Hear(e view.Event) {
	switch e.Kind {
	case view.Looked:
		m.latest.Store(e.Listing)
	case view.StopEnded:
		m.stops.WithLabelValues(string(e.Stop.Outcome)).Inc()
		m.freed.Add(float64(e.Stop.FreedBytes))
	case view.RuleFired:
		m.firings.WithLabelValues(text.Clean(e.Rule.Name), map[bool]string{true: "ok", false: "error"}[e.Rule.Error == ""]).Inc()
	}
}

// Dropped counts a line that was not written.
func (m *Metrics) Dropped() { m.dropped.Inc() }

// Leads says that this watcher applies rules.
func (m *Metrics) Leads() { m.leads.Set(1) }

// Describe sends nothing, which makes the collector an unchecked one.
func (m *Metrics) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (m *Metrics) Collect(to chan<- prometheus.Metric) {
	for _, c := range []prometheus.Collector{m.stops, m.firings, m.freed, m.dropped, m.leads} {
		c.Collect(to)
	}
	l := m.latest.Load()
	if l == nil {
		return
	}
	send := func(desc *prometheus.Desc, value float64, labels ...string) {
		to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	var left filter.Use
	for _, g := range l.Leftovers {
		left.Add(filter.UseOf(g.Processes...))
	}
	send(gauge("last_look_timestamp_seconds", "When the processes were last read."), float64(l.Time.UnixMilli())/1000)
	send(gauge("waiting_agents", "Agents that wait for their user."), float64(l.Totals.Waiting))
	send(gauge("abandoned_agents", "Agents that nobody attends to any more."), float64(l.Totals.Abandoned))
	send(gauge("leftover_processes", "Processes whose agent is gone."), float64(left.Running))
	send(gauge("leftover_memory_bytes", "Memory of the processes whose agent is gone."), float64(left.Memory))
	send(gauge("zombie_processes", "Zombies among agents' processes and leftovers."), float64(l.Totals.Zombies))
	send(gauge("doubts", "Things that could not be seen."), float64(len(l.Doubts)))
	for kind, k := range byKind(l) {
		for _, verdict := range []view.Verdict{view.Live, view.Settled, view.Unknown} {
			send(gauge("agents", "Running agents.", "kind", "verdict"), float64(k.verdicts[verdict]), kind, string(verdict))
		}
		send(gauge("agent_processes", "Processes in agents' trees.", "kind"), float64(k.Running), kind)
		send(gauge("agent_memory_bytes", "Memory of agents' trees.", "kind"), float64(k.Memory), kind)
		send(gauge("agent_largest_memory_bytes", "Memory of the largest agent's tree.", "kind"), float64(k.largest), kind)
		send(gauge("agent_cpu_cores", "CPU that agents' trees used since the look before.", "kind"), float64(k.Load), kind)
	}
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
		if k.verdicts[a.Verdict]++; !a.Nested {
			k.Add(filter.UseOf(a.Tree()...))
		}
		k.largest = max(k.largest, a.TotalMemory)
	}
	return kinds
}
