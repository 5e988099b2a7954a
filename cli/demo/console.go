package demo

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/ui"
	"github.com/agtree/agtree/view"
)

// The machine that the stand-ins seem to run on, and what all else seems to use of it.
const (
	machineCores  = 8
	machineMemory = 16 << 30
	othersMemory  = 6600 << 20
	othersLoad    = 0.6
)

// staged is an engine on the stand-ins, with what they cannot have for real: a machine to suit their sizes, terminals, and a past.
type staged struct {
	ui.Engine
	demo *Demo

	mutex sync.Mutex
	// ticks are those of each core, as of counted.
	ticks   [machineCores]view.Ticks
	counted time.Time
}

// Stage returns the engine for the demo's console.
func (d *Demo) Stage(e ui.Engine) ui.Engine { return &staged{Engine: e, demo: d, counted: time.Now()} }

// Refresh implements ui.Engine.
func (s *staged) Refresh(ctx context.Context, q view.Query) (*view.Listing, error) {
	seen, err := s.Engine.Refresh(ctx, q)
	if err != nil {
		return nil, err
	}
	l := new(*seen)
	l.Agents, l.Machine = slices.Clone(l.Agents), s.machine(l)
	for i, a := range l.Agents {
		if r := s.demo.agents[a.PID]; r.agent != nil && r.isDone && !a.Paused {
			l.Agents[i] = new(*a)
			l.Agents[i].Done = true
			l.Totals.Done++
		}
	}
	return l, nil
}

// machine spreads the stand-ins' load unevenly over its cores.
func (s *staged) machine(l *view.Listing) view.Machine {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	load := float64(l.Totals.Load) + othersLoad
	m := view.Machine{
		Cores: machineCores, MemTotal: machineMemory, MemUsed: othersMemory + l.Totals.Memory,
		LoadAverage: load, HighestPID: l.Machine.HighestPID,
	}
	elapsed := float64(time.Since(s.counted).Milliseconds())
	s.counted = time.Now()
	for i := range s.ticks {
		core := &s.ticks[i]
		share := load / machineCores * (1 + 0.7*math.Sin(2*math.Pi*float64(i*3)/machineCores+time.Since(s.demo.began).Seconds()/3))
		core.Busy, core.Total = core.Busy+uint64(elapsed*min(share, 1)), core.Total+uint64(elapsed)
		m.BusyTicks, m.TotalTicks = m.BusyTicks+core.Busy, m.TotalTicks+core.Total
	}
	m.CoreTicks = slices.Clone(s.ticks[:])
	return m
}

// Detail implements ui.Engine.
func (s *staged) Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error) {
	d, err := s.Engine.Detail(ctx, id, full)
	if err != nil {
		return nil, err
	}
	d.Cwd = os.Getenv("HOME")
	switch r := s.demo.roleOf(id.PID, d.Argv); {
	case r.printed == "":
	case r.agent != nil:
		d.Screen = strings.Split(r.printed, "\n")
	default:
		d.Output, d.OutputFile = strings.Split(r.printed, "\n"), "/tmp/output.log"
	}
	return d, nil
}

// History implements ui.Engine.
func (s *staged) History(context.Context, time.Time, time.Time) (spans []*view.Span, _ error) {
	for pid, r := range s.demo.agents {
		if r.agent != nil {
			spans = append(spans, pastOf(r, pid, s.demo.began))
		}
	}
	slices.SortFunc(spans, func(a, b *view.Span) int { return int(b.Peak - a.Peak) })
	return spans, nil
}

// pastOf makes up an agent's history from its role: it grew by each of its children when that started.
func pastOf(r role, pid int, now time.Time) *view.Span {
	ago := func(d time.Duration) view.Time { return view.At(now.Add(-d)) }
	folder := filepath.Join(os.Getenv("HOME"), r.project)
	span := &view.Span{
		Owner:  view.Owner{ID: view.ID{PID: pid}, PID: pid, Kind: r.command, Title: r.command, Cwd: folder},
		Branch: r.branch, From: ago(r.age), To: ago(0), CPU: r.age.Seconds() * (r.load + 0.02),
	}
	for before := r.age; before >= 0; before -= minute {
		megabytes := float64(r.megabytes) * (0.7 + 0.3*math.Abs(math.Sin(before.Minutes()/9)))
		for _, child := range r.children {
			if child.age == 0 || child.age >= before {
				megabytes += float64(child.wholeSize())
			}
		}
		point := view.Point{Time: ago(before), Memory: int64(megabytes) << 20}
		if point.Memory > span.Peak {
			span.Peak, span.PeakAt = point.Memory, point.Time
		}
		span.Points = append(span.Points, point)
	}
	span.Largest = []view.Share{{Program: r.command, Count: 1, Memory: r.megabytes << 20}}
	for before := r.prompted; before < r.age; before += 25 * minute {
		span.Events = append(span.Events, &view.HistoryEvent{Time: ago(before), Kind: view.HistoryPrompt})
	}
	for _, child := range r.children {
		if child.tool {
			size := child.wholeSize() << 20
			span.Largest = append(span.Largest, view.Share{Program: child.command, Count: 1, Memory: size})
			span.Events = append(span.Events, &view.HistoryEvent{
				Time: ago(child.age), Kind: view.HistoryJob, Program: child.command,
				Millis: child.age.Milliseconds(), Peak: size, Unfinished: true,
			})
		}
	}
	slices.SortFunc(span.Largest, func(a, b view.Share) int { return int(b.Memory - a.Memory) })
	slices.SortFunc(span.Events, func(a, b *view.HistoryEvent) int { return a.Time.Compare(b.Time.Time) })
	return span
}

// wholeSize is in megabytes, with all below it.
func (r role) wholeSize() int64 {
	size := r.megabytes
	for _, child := range r.children {
		size += child.wholeSize()
	}
	return size
}
