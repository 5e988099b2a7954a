package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const mostPoints, mostBranches, longestLine = 256, 16, 64 << 10

// Read returns the spans that have a record between two times, the highest peak first.
func Read(ctx context.Context, dir string, from, to time.Time) ([]*view.Span, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !files.Absent(err) {
		return nil, err
	}
	r := reading{from: from, to: to, spans: map[string][]*view.Span{}}
	for _, entry := range entries {
		file, info, err := files.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue // a recorder has just dropped it
		}
		if strings.HasSuffix(entry.Name(), suffix) && !info.ModTime().Before(from.Add(-RewriteEvery)) {
			eachRecord(ctx, file, r.add)
		}
		_ = file.Close()
	}
	return r.finish(), ctx.Err()
}

// eachRecord passes over the lines that are broken, too long or of another version.
func eachRecord(ctx context.Context, file io.Reader, visit func(Record)) {
	lines := bufio.NewReaderSize(file, longestLine)
	for ctx.Err() == nil {
		line, err := lines.ReadSlice('\n')
		var r Record
		if json.Unmarshal(files.UTF8(line), &r) == nil && r.Version == version && !slices.Contains(r.Events, nil) {
			visit(r)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

// reading is one call of Read.
type reading struct {
	from, to time.Time
	// spans are by key, oldest first. A key has several if its agent has changed folders, or if its id was used again after a boot.
	spans map[string][]*view.Span
	// eventful records wait until all spans are known, since a stop can be written before its agent's first record.
	eventful []Record
}

func (r *reading) add(record Record) {
	if record.From > r.to.Unix() {
		return
	}
	// What still lasts in the time that is asked for may have been recorded a while before it.
	if len(record.Events) > 0 && record.To >= r.from.Add(-RewriteEvery).Unix() {
		r.eventful = append(r.eventful, record)
	}
	if record.PeakAt != 0 && record.To >= r.from.Unix() {
		addUse(r.spanOf(record), record)
	}
}

func (r *reading) spanOf(record Record) *view.Span {
	folder := func(cwd string) string { return strings.TrimSuffix(cwd, proctable.DeletedSuffix) }
	for _, s := range r.spans[record.Key] {
		if s.Kind == record.Kind && folder(s.Cwd) == folder(record.Cwd) {
			return s
		}
	}
	owner := view.Owner{PID: record.PID, Kind: record.Kind, Title: record.Title, Cwd: record.Cwd, Gone: record.Gone}
	_ = owner.ID.UnmarshalText([]byte(record.Key)) // leftovers have none
	s := &view.Span{Owner: owner, From: at(record.From), Peak: -1}
	r.spans[record.Key] = append(r.spans[record.Key], s)
	return s
}

func at(seconds int64) view.Time { return view.At(time.Unix(seconds, 0)) }

func addUse(s *view.Span, r Record) {
	s.To = at(r.To)
	s.CPU += float64(r.CPU)
	s.OmittedJobs += r.OmittedJobs
	if r.Peak > s.Peak {
		s.Peak = r.Peak
		s.PeakAt = at(r.PeakAt)
		s.Largest = append([]view.Share{}, r.Largest...)
	}
	if r.Branch != "" && r.Branch != s.Branch {
		if s.Branch != "" && !slices.Contains(s.Branches, s.Branch) && len(s.Branches) < mostBranches {
			s.Branches = append(s.Branches, s.Branch)
		}
		s.Branch = r.Branch
	}
	s.Points = append(s.Points, view.Point{Time: s.To, Memory: r.Peak, Load: r.CPU / float32(max(r.To-r.From, 1))})
}

func (r *reading) finish() []*view.Span {
	for _, record := range r.eventful {
		if s := spanAt(r.spans[record.Key], record.To); s != nil {
			s.Events = append(s.Events, record.Events...)
		}
	}
	all := []*view.Span{}
	for _, spans := range r.spans {
		all = append(all, spans...)
	}
	for _, s := range all {
		s.Points = thin(s.Points)
		s.Events = withoutRepeats(s.Events)
		explainEnding(s)
		s.Events = slices.DeleteFunc(s.Events, r.isOutside)
	}
	slices.SortFunc(all, func(a, b *view.Span) int { return cmp.Or(cmp.Compare(b.Peak, a.Peak), a.From.Compare(b.From.Time)) })
	return all
}

// spanAt returns the last of some spans to have begun by a time, or else the first.
func spanAt(spans []*view.Span, seconds int64) (found *view.Span) {
	for _, s := range spans {
		if found == nil || s.From.Unix() <= seconds {
			found = s
		}
	}
	return found
}

func (r *reading) isOutside(e *view.HistoryEvent) bool {
	return e.Time.After(r.to) || (e.End().Before(r.from) && !e.Unfinished)
}

// thin merges neighbours, and keeps the most of each.
func thin(points []view.Point) (thinned []view.Point) {
	for some := range slices.Chunk(points, 1+(len(points)-1)/mostPoints) {
		merged := some[len(some)-1]
		for _, p := range some {
			merged.Memory, merged.Load = max(merged.Memory, p.Memory), max(merged.Load, p.Load)
		}
		thinned = append(thinned, merged)
	}
	return thinned
}
