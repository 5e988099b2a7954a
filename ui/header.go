package ui

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
)

// census is what the header counts.
type census struct {
	agents, live, settled, unknown, leftovers, zombies int
	usage
}

func takeCensus(agents []*model.Agent) (c census) {
	for _, a := range agents {
		for n := range a.Members() {
			c.add(usage{n.RSS, n.Load, 1})
			switch named := n.Names(); {
			case n.Mark == model.MarkZombie && named == nil:
				c.zombies++
			case n.Mark == model.MarkLeftover:
				c.leftovers++
			case named != nil && named.Core == n:
				c.agents++
				*map[model.Verdict]*int{model.Live: &c.live, model.Settled: &c.settled, model.Unknown: &c.unknown}[named.Verdict]++
			}
		}
	}
	return c
}

// header returns the first line, and the agents' share if it had no room for that.
func (m *console) header() (first string, leftOut span) {
	t, c := m.theme, m.census
	l := t.line(m.width).add(t.badge, " agtree ")
	for _, flag := range []struct {
		on    bool
		label string
	}{{m.Badge != "", m.Badge}, {m.ReadOnly, "read-only"}, {m.paused, "paused"}} {
		if flag.on {
			l.add(t.warn, " "+flag.label)
		}
	}
	if m.scene.Forest == nil {
		return l.String(), span{}
	}
	if m.failure != nil {
		c.live, c.settled, c.unknown = 0, 0, c.agents
	}

	counts := []span{{t.strong, "  " + text.Count(c.agents, "agent")}}
	for _, count := range []struct {
		n int
		span
	}{
		{c.live, span{t.good, strconv.Itoa(c.live) + " live"}},
		{c.settled, span{t.calm, strconv.Itoa(c.settled) + " settled"}},
		{c.unknown, span{t.faint, strconv.Itoa(c.unknown) + " unknown"}},
		{c.leftovers, span{t.warn, text.Count(c.leftovers, "leftover")}},
		{c.zombies, span{t.odd, text.Count(c.zombies, "zombie")}},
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
	return fmt.Sprintf("%.0f%% %s", 100*min(m.census.load/float32(m.cores), 1), text.Size(m.census.memory))
}

// gauges returns the host's CPU and memory with the agents' share, from the fullest form to the barest.
func (m *console) gauges() [][]span {
	t, host := m.theme, m.scene.host
	if host.MemTotal == 0 {
		return [][]span{{{t.faint, " CPU and MEM unavailable "}}}
	}
	cpuLabel, memLabel := []span{{t.faint, " CPU "}}, []span{{t.faint, "  MEM "}}
	cpu := []span{{t.faint, "  -"}}
	if samples := m.history.host; len(samples) > 0 {
		cpu = []span{{t.strong, fmt.Sprintf("%2.0f%%", 100*samples[len(samples)-1])}}
	}
	used := float64(host.MemUsed) / float64(host.MemTotal)
	memory, space := []span{{t.strong, text.Size(host.MemUsed)}}, []span{{"", " "}}
	spark, bar := append(t.sparkline(m.history.host, historyLength), space...), append(t.bar(t.heat(used), used, 8), space...)
	total := []span{{t.faint, "/" + text.Size(host.MemTotal)}}
	share := []span{{t.faint, "  agents "}, {t.accent, m.share()}}
	return [][]span{
		slices.Concat(cpuLabel, spark, cpu, memLabel, bar, memory, total, share, space),
		slices.Concat(cpuLabel, spark, cpu, memLabel, memory, share, space),
		slices.Concat(cpuLabel, cpu, memLabel, memory, share, space),
		slices.Concat(cpuLabel, cpu, memLabel, memory, space),
	}
}
