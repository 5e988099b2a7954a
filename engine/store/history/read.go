package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/view"
)

const mostPoints, longestLine = 256, 64 << 10

// Read returns the spans that have a record between two times, the highest peak first.
func Read(ctx context.Context, dir string, from, to time.Time) ([]*view.Span, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !files.Absent(err) {
		return nil, err
	}
	spans := map[[3]string]*view.Span{}
	for _, entry := range entries {
		file, info, err := files.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue // a watcher has just dropped it
		}
		if strings.HasSuffix(entry.Name(), suffix) && !info.ModTime().Before(from.Add(-time.Second)) {
			eachRecord(ctx, file, func(r record) {
				if r.To >= from.Unix() && r.From <= to.Unix() {
					key := [3]string{r.Key, r.Kind, r.Cwd}
					spans[key] = r.addTo(spans[key])
				}
			})
		}
		_ = file.Close()
	}
	sorted := slices.AppendSeq([]*view.Span{}, maps.Values(spans))
	slices.SortFunc(sorted, func(a, b *view.Span) int { return cmp.Or(cmp.Compare(b.Peak, a.Peak), a.From.Compare(b.From.Time)) })
	for _, s := range sorted {
		s.Points = thin(s.Points)
	}
	return sorted, ctx.Err()
}

// eachRecord passes over the lines that are broken, too long or of another version.
func eachRecord(ctx context.Context, file io.Reader, visit func(record)) {
	lines := bufio.NewReaderSize(file, longestLine)
	for ctx.Err() == nil {
		line, err := lines.ReadSlice('\n')
		var r record
		if json.Unmarshal(files.UTF8(line), &r) == nil && r.Version == version {
			visit(r)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return
		}
	}
}

func (r record) addTo(s *view.Span) *view.Span {
	at := func(seconds int64) view.Time { return view.At(time.Unix(seconds, 0)) }
	if s == nil {
		s = &view.Span{Owner: view.Owner{PID: r.PID, Kind: r.Kind, Title: r.Title, Cwd: r.Cwd, Gone: r.Gone}, From: at(r.From), Peak: -1}
		_ = s.ID.UnmarshalText([]byte(r.Key)) // leftovers have none
	}
	s.To, s.CPU = at(r.To), s.CPU+float64(r.CPU)
	if r.Peak > s.Peak {
		s.Peak = r.Peak
		s.PeakAt = at(r.PeakAt)
		s.Largest = append([]view.Share{}, r.Largest...)
		s.Branch = r.Branch
	}
	s.Points = append(s.Points, view.Point{Time: s.To, Memory: r.Peak, Load: r.CPU / float32(max(r.To-r.From, 1))})
	return s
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
