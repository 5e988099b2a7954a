// Package history is the format of what agtree records over time, and its files.
//
// Its one rule: a record is one whole line that is only ever appended, and holds no
// command line, environment or prompt. A line that a crash or a full disk tore is skipped.
package history

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/agtree/agtree/view"
)

const (
	version = 1
	// eventsInLine keeps a line well under longestLine, and under the least bound on size.
	eventsInLine = 32
	// RewriteEvery is the longest that a job, a wait or a problem lasts without being recorded again.
	RewriteEvery = 5 * time.Minute
)

// Record is one agent, or one gone agent's leftovers, over a short time. One with no PeakAt has only events.
type Record struct {
	Version int `json:"v"`
	// Key is an agent's id, or a LeftoversKey.
	Key    string `json:"key"`
	Kind   string `json:"kind,omitempty"`
	Title  string `json:"title,omitempty"`
	PID    int    `json:"pid,omitempty"`
	Gone   bool   `json:"gone,omitempty"`
	Cwd    string `json:"cwd,omitempty"`
	Branch string `json:"branch,omitempty"`
	// These are in Unix seconds.
	From    int64        `json:"from"`
	To      int64        `json:"to"`
	PeakAt  int64        `json:"peak_at,omitempty"`
	Peak    int64        `json:"peak,omitempty"`
	Largest []view.Share `json:"largest,omitempty"`
	CPU     float32      `json:"cpu,omitempty"`
	// Events that last are recorded again and again, and the latest counts.
	Events []*view.HistoryEvent `json:"events,omitempty"`
	// OmittedJobs counts those that have ended with no event of their own.
	OmittedJobs int `json:"omitted_jobs,omitempty"`
}

// LeftoversKey hides a group's own key, which may hold a session's id from an environment.
func LeftoversKey(group string) string {
	return fmt.Sprintf("left %08x", crc32.ChecksumIEEE([]byte(group)))
}

// RecordOf returns one that has only this event.
func RecordOf(key string, event *view.HistoryEvent) Record {
	return Record{Key: key, From: event.Time.Unix(), To: event.Time.Unix(), Events: []*view.HistoryEvent{event}}
}

// Lines encodes records. One with many events takes several lines.
func Lines(records []Record) (lines []byte) {
	add := func(r Record) {
		r.Version = version
		line, _ := json.Marshal(r)
		lines = append(append(lines, line...), '\n')
	}
	for _, r := range records {
		fitting := min(len(r.Events), eventsInLine)
		rest := r.Events[fitting:]
		r.Events = r.Events[:fitting]
		add(r)
		for events := range slices.Chunk(rest, eventsInLine) {
			add(Record{Key: r.Key, From: r.From, To: r.To, Events: events})
		}
	}
	return lines
}
