package view

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Span is the record of one agent, or of what one left behind, over some time.
type Span struct {
	Owner
	// Branch is the last that it was on, and Branches has any earlier ones.
	Branch   string   `json:"branch,omitempty"`
	Branches []string `json:"earlier_branches,omitempty"`
	From     Time     `json:"from"`
	To       Time     `json:"to"`
	// Peak is its most memory, which it had at PeakAt. Largest are the programs that had most of that.
	Peak    int64   `json:"peak_mem_bytes"`
	PeakAt  Time    `json:"peak_at"`
	Largest []Share `json:"peak_programs"`
	CPU     float64 `json:"cpu_seconds"`
	// Points are oldest first, and at most a few hundred.
	Points []Point `json:"points"`
	// Events are oldest first. OmittedJobs counts the jobs that came too fast to have one each.
	Events      []*HistoryEvent `json:"events"`
	OmittedJobs int             `json:"omitted_jobs,omitempty"`
}

// IsStopOfAgent reports whether an event is a stop of the agent itself, and not only of some of its work.
func (s *Span) IsStopOfAgent(e *HistoryEvent) bool {
	return e.Kind == HistoryStop && e.Action == "" && e.ID == s.ID && s.ID != ID{}
}

// Share is the memory of all processes of one program, which is named without its arguments.
type Share struct {
	Program string `json:"program"`
	Count   int    `json:"count"`
	Memory  int64  `json:"mem_bytes"`
}

// Point is the most memory and the most load, in cores, of the minutes up to a time.
type Point struct {
	Time   Time    `json:"time"`
	Memory int64   `json:"mem_bytes"`
	Load   float32 `json:"load"`
}

// Programs names what made the peak, such as "node vitest x6 2.1G, claude 400M".
func (s *Span) Programs() string {
	var shares []string
	for _, share := range s.Largest {
		times := ""
		if share.Count > 1 {
			times = "x" + strconv.Itoa(share.Count)
		}
		shares = append(shares, text.Join(" ", share.Program, times, text.Size(share.Memory)))
	}
	return strings.Join(shares, ", ")
}

// Curves returns its memory as a share of its peak, and its load, in so many steps between two times. A step with no record is negative.
func (s *Span) Curves(from, to time.Time, steps int) (memory, load []float32) {
	memory, load = slices.Repeat([]float32{-1}, steps), slices.Repeat([]float32{-1}, steps)
	step := func(at time.Time) int {
		return min(max(int(float64(steps)*at.Sub(from).Seconds()/max(to.Sub(from).Seconds(), 1)), 0), steps-1)
	}
	before := s.From.Time
	for _, p := range s.Points {
		const usualGap = 2 * time.Minute
		if p.Time.Sub(before) > max(usualGap, 3*s.To.Sub(s.From.Time)/time.Duration(len(s.Points))) {
			before = p.Time.Time
		}
		for i := step(before); i <= step(p.Time.Time); i++ {
			memory[i], load[i] = max(memory[i], float32(p.Memory)/float32(max(s.Peak, 1))), max(load[i], p.Load)
		}
		before = p.Time.Time
	}
	return memory, load
}

// Extent returns the first and the last time of some spans.
func Extent(spans []*Span) (from, to time.Time) {
	for _, s := range spans {
		if from.IsZero() || s.From.Before(from) {
			from = s.From.Time
		}
		if s.To.After(to) {
			to = s.To.Time
		}
	}
	return from, to
}

// NothingRecorded is what an empty history says.
const NothingRecorded = "Nothing was recorded in that time. " +
	"A console or `agtree watch` records, and `agtree watch install` keeps a watcher running."

const toTheMinute = "Jan _2 15:04"

// DescribeExtent heads a list of spans.
func DescribeExtent(spans []*Span) string {
	from, to := Extent(spans)
	return "From " + from.Local().Format(toTheMinute) + " to " + to.Local().Format(toTheMinute) + ", the highest peak first"
}

// DescribePeak says how large it was at most, when, and with which programs.
func (s *Span) DescribePeak() string {
	return "peak " + text.Size(s.Peak) + " at " + s.PeakAt.Local().Format(toTheMinute) + ": " + s.Programs()
}

// DescribeCPU says how much it has used.
func (s *Span) DescribeCPU() string {
	return text.Age(time.Duration(s.CPU*float64(time.Second))) + " in all"
}
