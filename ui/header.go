package ui

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
)

// header returns the first line, and the agents' share if it had no room for that.
func (m *console) header() (first string, leftOut span) {
	t := m.theme
	l := t.line(m.width).add(t.badge, " agtree ")
	for _, flag := range []struct {
		on    bool
		label string
	}{{m.Badge != "", m.Badge}, {m.ReadOnly, "read-only"}, {m.paused, "paused"}} {
		if flag.on {
			l.add(t.warn, " "+flag.label)
		}
	}
	if m.listing == nil {
		return l.String(), span{}
	}
	c := m.listing.Totals
	if m.failure != nil {
		c.Live, c.Settled, c.Unknown = 0, 0, c.Agents
	}

	counts := []span{{t.strong, "  " + text.Count(c.Agents, "agent")}}
	for _, count := range []struct {
		n int
		span
	}{
		{c.Live, span{t.good, strconv.Itoa(c.Live) + " live"}},
		{c.Settled, span{t.calm, strconv.Itoa(c.Settled) + " settled"}},
		{c.Unknown, span{t.faint, strconv.Itoa(c.Unknown) + " unknown"}},
		{c.Abandoned, span{t.warn, strconv.Itoa(c.Abandoned) + " abandoned"}},
		{c.Leftovers, span{t.warn, text.Count(c.Leftovers, "leftover")}},
		{c.Zombies, span{t.odd, text.Count(c.Zombies, "zombie")}},
	} {
		if count.n > 0 {
			counts = append(counts, span{count.style, "  " + count.text})
		}
	}
	gauges := m.gauges()
	// On a narrow screen the last counts give way to the barest gauges.
	for len(counts) > 2 && t.width(counts...)+t.width(gauges[len(gauges)-1]...) >= l.room {
		counts = slices.Delete(counts, 2, 3)
	}
	l.spans(counts...)
	for _, spans := range gauges[:len(gauges)-1] {
		if l.flushRight(spans...) {
			return l.String(), span{}
		}
	}
	l.flushRight(gauges[len(gauges)-1]...)
	return l.String(), span{t.faint, "agents use " + m.share()}
}

// share is the agents' part of all cores, and their memory.
func (m *console) share() string {
	l := m.listing
	return fmt.Sprintf("%.0f%% %s", 100*min(l.Totals.Load/float32(max(l.Machine.Cores, 1)), 1), text.Size(l.Totals.Memory))
}

// gauges returns the host's CPU and memory with the agents' share, from the fullest form to the barest.
func (m *console) gauges() [][]span {
	t, host := m.theme, m.listing.Machine
	if host.MemTotal == 0 {
		return [][]span{{{t.faint, " CPU and MEM unavailable "}}}
	}
	cpuLabel, memLabel := []span{{t.faint, " CPU "}}, []span{{t.faint, "  MEM "}}
	cpu := []span{{t.faint, "  -"}}
	if samples := m.history.machine; len(samples) > 0 {
		cpu = []span{{t.strong, fmt.Sprintf("%2.0f%%", 100*samples[len(samples)-1])}}
	}
	used := float64(host.MemUsed) / float64(host.MemTotal)
	memory, space := []span{{t.strong, text.Size(host.MemUsed)}}, []span{{"", " "}}
	spark, bar := append(t.sparkline(m.history.machine, historyLength), space...), append(t.bar(t.heat(used), used, 8), space...)
	total := []span{{t.faint, "/" + text.Size(host.MemTotal)}}
	share := []span{{t.faint, "  agents "}, {t.accent, m.share()}}
	return [][]span{
		slices.Concat(cpuLabel, spark, cpu, memLabel, bar, memory, total, share, space),
		slices.Concat(cpuLabel, spark, cpu, memLabel, memory, share, space),
		slices.Concat(cpuLabel, cpu, memLabel, memory, share, space),
		slices.Concat(cpuLabel, cpu, memLabel, memory, space),
	}
}
