package state

import (
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/view"
)

const (
	// A graph covers all the time that the console has been open, within these bounds.
	shortestWindow, longestWindow = 30 * time.Second, 10 * time.Minute
	// RecentWindow is what a curve of one line covers.
	RecentWindow = 20 * time.Second
	// samplesInWindow is about how many a series keeps.
	samplesInWindow = 150
	// fewestTicks is how many ticks of all cores say something of the machine's load.
	fewestTicks = 8
)

// Sample is some memory in bytes and some load in cores, as of a time in seconds since the console opened.
type Sample struct{ at, Memory, Load float32 }

// Series is samples, oldest first.
type Series []Sample

// Trends is the recent past of the machine and of each agent. It is never stored.
type Trends struct {
	// Agents is all of them with their leftovers, of which Wasted is a part.
	Machine, Agents, Wasted Series

	ofAgent map[view.ID]Series
	opened  time.Time
	// now is the time of the latest listing, and machine is from the latest that a load was worked out from.
	now     float32
	machine view.Machine
}

// Of returns an agent's.
func (t *Trends) Of(agent view.ID) Series { return t.ofAgent[agent] }

// Window is the time that graphs cover.
func (t *Trends) Window() time.Duration {
	return min(max(time.Duration(t.now)*time.Second, shortestWindow), longestWindow)
}

func (t *Trends) add(now time.Time, l *view.Listing, wasted int64) {
	if t.ofAgent == nil {
		t.ofAgent, t.opened = map[view.ID]Series{}, now
		t.machine = l.Machine
	}
	t.now = float32(now.Sub(t.opened).Seconds())
	t.addMachine(l.Machine)
	t.Agents = t.extend(t.Agents, l.Totals.Memory, l.Totals.Load)
	t.Wasted = t.extend(t.Wasted, wasted, 0)
	for _, a := range l.Agents {
		t.ofAgent[a.ID] = t.extend(t.ofAgent[a.ID], a.TotalMemory, a.TotalLoad)
	}
	if len(t.ofAgent) > len(l.Agents) {
		maps.DeleteFunc(t.ofAgent, func(_ view.ID, s Series) bool { return s.Last().at != t.now })
	}
}

func (t *Trends) addMachine(is view.Machine) {
	was := t.machine
	switch {
	case is.Cores != was.Cores || is.BusyTicks < was.BusyTicks: // a host has come or gone
		t.machine = is
	case is.TotalTicks >= was.TotalTicks+fewestTicks:
		share := float32(is.BusyTicks-was.BusyTicks) / float32(is.TotalTicks-was.TotalTicks)
		t.Machine, t.machine = t.extend(t.Machine, is.MemUsed, min(share, 1)*float32(is.Cores)), is
	}
}

// extend adds a sample as of the latest listing. The longer the window, the more samples become one.
func (t *Trends) extend(s Series, memory int64, load float32) Series {
	sample := Sample{t.now, float32(memory), load}
	step := float32(t.Window().Seconds()) / samplesInWindow
	if n := len(s); n >= 2 && s[n-1].at-s[n-2].at < step {
		s[n-1] = sample
		return s
	}
	if len(s) >= 2 && t.now-s[1].at > float32(longestWindow.Seconds()) {
		s = slices.Delete(s, 0, 1)
	}
	return append(s, sample)
}

// Last returns the latest sample, or the zero one.
func (s Series) Last() Sample {
	if len(s) == 0 {
		return Sample{}
	}
	return s[len(s)-1]
}

// Measure picks one figure of a sample.
type Measure func(Sample) float32

// The measures.
var (
	Memory Measure = func(s Sample) float32 { return s.Memory }
	Load   Measure = func(s Sample) float32 { return s.Load }
)

// Peak returns the highest of a measure.
func (s Series) Peak(measure Measure) (peak float32) {
	for _, sample := range s {
		peak = max(peak, measure(sample))
	}
	return peak
}

// Shares cuts a window that ends now into steps, and returns the most of a measure in each, as a share of a top.
// A step from before the first sample is negative.
func (t *Trends) Shares(s Series, measure Measure, top float32, window time.Duration, steps int) []float32 {
	shares := slices.Repeat([]float32{-1}, max(steps, 0))
	stepOf := func(at float32) int { return steps - 1 - int((t.now-at)/float32(window.Seconds())*float32(steps)) }
	for i, sample := range s {
		last := stepOf(sample.at)
		first := last
		if i > 0 { // a sample stands for the time since the one before
			first = min(stepOf(s[i-1].at)+1, last)
		}
		for step := max(first, 0); step <= last; step++ {
			shares[step] = max(shares[step], measure(sample)/max(top, 1e-6))
		}
	}
	return shares
}
