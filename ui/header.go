package ui

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// header returns the first line, and the figures that it had no room for.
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
		c.Waiting = 0
		c.Live = 0
		c.Settled = 0
		c.Unknown = c.Agents
	}

	tagged := len(view.WithoutOwnWords(m.listing.Problems))
	counts := []span{{t.strong, "  " + text.Count(c.Agents, "agent")}}
	for _, count := range []struct {
		n int
		span
	}{
		{c.Waiting, span{t.warn + t.strong, strconv.Itoa(c.Waiting) + " waiting"}},
		{c.Live, span{t.good, strconv.Itoa(c.Live) + " live"}},
		{c.Settled, span{t.calm, strconv.Itoa(c.Settled) + " settled"}},
		{c.Unknown, span{t.faint, strconv.Itoa(c.Unknown) + " unknown"}},
		{c.Abandoned, span{t.warn, strconv.Itoa(c.Abandoned) + " abandoned"}},
		{c.Leftovers, span{t.warn, text.Count(c.Leftovers, "leftover")}},
		{tagged, span{t.tone(view.Bad), text.Count(tagged, "problem")}},
		{c.Zombies, span{t.odd, text.Count(c.Zombies, "zombie")}},
	} {
		if count.n > 0 {
			counts = append(counts, span{count.style, "  " + count.text})
		}
	}
	gauges := m.gauges()
	// On a narrow screen the last counts give way to the barest gauges.
	for len(counts) > 2 && t.width(counts...)+t.width(gauges[len(gauges)-1].spans...) >= l.room {
		counts = slices.Delete(counts, 2, 3)
	}
	l.spans(counts...)
	for _, form := range gauges {
		leftOut = (span{t.faint, form.lacks})
		if l.flushRight(form.spans...) {
			break
		}
	}
	return l.String(), leftOut
}

// gaugeForm is one way to draw the gauges, and what it leaves out.
type gaugeForm struct {
	spans []span
	lacks string
}

// share is the agents' part of all cores, and their memory.
func (m *console) share() string {
	l := m.listing
	ofAllCores := min(l.Totals.Load/float32(max(l.Machine.Cores, 1)), 1)
	return fmt.Sprintf("%.0f%% %s", 100*ofAllCores, view.Size(l.Totals.Memory, l.Totals.MemEstimated))
}

// gauges returns the host's CPU, load, memory and swap, from the fullest form to the barest.
func (m *console) gauges() []gaugeForm {
	t, host := m.theme, m.listing.Machine
	if host.MemTotal == 0 {
		return []gaugeForm{{spans: []span{{t.faint, " CPU and MEM unavailable "}}}}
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
	if host.MemLimited {
		total[0].text += " limit"
	}
	average, swapped := strconv.FormatFloat(host.LoadAverage, 'f', 1, 64), text.Size(host.SwapUsed)
	load, swap := []span{{t.faint, "  load "}, {t.strong, average}}, []span{{t.faint, "  swap "}, {t.strong, swapped}}
	if host.LoadAverage > float64(host.Cores) {
		load[1].style += t.warn
	}
	if host.SwapUsed > host.SwapTotal/2 {
		swap[1].style += t.warn
	}
	share := "agents use " + m.share()
	return []gaugeForm{
		{slices.Concat(cpuLabel, spark, cpu, load, memLabel, bar, memory, total, swap, space), share},
		{slices.Concat(cpuLabel, spark, cpu, load, memLabel, memory, total, swap, space), share},
		{slices.Concat(cpuLabel, cpu, load, memLabel, memory, swap, space), share},
		{slices.Concat(cpuLabel, cpu, memLabel, memory, space), "load " + average + "  swap " + swapped + "  " + share},
	}
}
