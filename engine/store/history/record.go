// Package history records each agent's memory and CPU over time, and reads that back.
//
// Its one rule: a record is one whole line that is only ever appended, and holds no
// command line, environment or prompt. A line that a crash or a full disk tore is skipped.
package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"time"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const (
	version = 1
	// Period is the time that one record covers, and so the most that a crash loses.
	Period = 50 * time.Second
	// A file is at most a share of the bound, so that dropping the oldest loses little.
	filesInBound = 16
	// mostUnwritten is how many bytes wait for room on a full disk.
	mostUnwritten = 1 << 20
	largestKept   = 3
)

// record is one agent, or one gone agent's leftovers, over one Period.
type record struct {
	Version int    `json:"v"`
	Key     string `json:"key"`
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	PID     int    `json:"pid,omitempty"`
	Gone    bool   `json:"gone,omitempty"`
	Cwd     string `json:"cwd,omitempty"`
	Branch  string `json:"branch,omitempty"`
	// These are in Unix seconds.
	From    int64        `json:"from"`
	To      int64        `json:"to"`
	PeakAt  int64        `json:"peak_at"`
	Peak    int64        `json:"peak"`
	Largest []view.Share `json:"largest"`
	CPU     float32      `json:"cpu"`
}

// Recorder turns listings into records. It does no I/O, and its zero value is ready.
type Recorder struct {
	// Interval is the time between listings.
	Interval    time.Duration
	open        map[string]*record
	began, last time.Time
}

// Add counts a listing in, and returns the lines of the records that are complete.
func (r *Recorder) Add(l *view.Listing) (lines []byte) {
	now, elapsed := l.Time.Time, l.Time.Sub(r.last)
	if r.open == nil || elapsed < 0 || elapsed > 2*max(Period, r.Interval) { // the machine slept, or its clock was set
		lines, elapsed = r.Flush(), 0
		r.open, r.began = map[string]*record{}, now
	}
	r.last = now
	running := map[string]bool{}
	note := func(about record, processes []*view.Process) {
		running[about.Key] = true
		if r.open[about.Key] == nil {
			about.Version = version
			about.From = now.Add(-elapsed).Unix()
			about.Peak = -1
			r.open[about.Key] = &about
		}
		open, use := r.open[about.Key], filter.UseOf(processes...)
		open.To, open.CPU = now.Unix(), open.CPU+use.Load*float32(elapsed.Seconds())
		if use.Memory > open.Peak {
			open.Peak = use.Memory
			open.PeakAt = now.Unix()
			open.Largest = largest(processes)
		}
	}
	for _, a := range l.Agents {
		if !a.Nested {
			agent := record{Key: a.ID.String(), Kind: a.Kind, Title: a.Title, PID: a.PID, Cwd: a.Cwd, Branch: a.Branch}
			note(agent, append(a.Tree(), view.Rows(a.Containers)...))
		}
	}
	for _, g := range l.Leftovers { // whose own key may hold a session's id, from an environment
		top := g.Rows()[0]
		key := fmt.Sprintf("left %08x", crc32.ChecksumIEEE([]byte(g.Key)))
		cwd, branch := cmp.Or(g.Cwd, top.Cwd), cmp.Or(g.Branch, top.Branch)
		note(record{Key: key, Kind: g.Kind, Title: g.Title, PID: g.PID, Gone: true, Cwd: cwd, Branch: branch}, g.Rows())
	}
	if now.Add(elapsed).Sub(r.began) > Period {
		r.began, running = now, nil
	}
	return append(lines, r.close(running)...)
}

// Flush returns the lines of all records, complete or not.
func (r *Recorder) Flush() []byte { return r.close(nil) }

func (r *Recorder) close(but map[string]bool) (lines []byte) {
	for key, open := range r.open {
		if !but[key] {
			line, _ := json.Marshal(open)
			lines = append(append(lines, line...), '\n')
			delete(r.open, key)
		}
	}
	return lines
}

func largest(processes []*view.Process) []view.Share {
	byProgram := map[string]view.Share{}
	for _, p := range processes {
		if !p.Zombie() {
			share := byProgram[p.Program]
			byProgram[p.Program] = view.Share{
				Program: p.Program[:min(len(p.Program), 64)], Count: share.Count + 1, Memory: share.Memory + p.Memory,
			}
		}
	}
	shares := slices.SortedFunc(maps.Values(byProgram), func(a, b view.Share) int { return cmp.Compare(b.Memory, a.Memory) })
	return shares[:min(len(shares), largestKept)]
}
