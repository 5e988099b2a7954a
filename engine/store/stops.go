package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/view"
)

const (
	keepStops     = 200
	keepProcesses = 500
)

// RecordStop writes a stop to the log, or rewrites it once it is complete. Each
// has a file of its own, so no lock is needed.
func (s *Store) RecordStop(r *view.Report) {
	if s == nil {
		return
	}
	name := fmt.Sprintf("stops/%s-%d.json", r.Started.UTC().Format("20060102T150405.000000000Z"), os.Getpid())
	short := r.ForLog(keepProcesses)
	if err := inTime(func() error { return s.save(name, short, keepStops) }); err != nil {
		s.complain("the stop cannot be logged", err)
	}
}

// Stops returns the log, oldest first.
func (s *Store) Stops() []*view.Report {
	reports := []*view.Report{}
	if s == nil {
		return reports
	}
	entries, _ := reserve.Try(diskWait, func() ([]os.DirEntry, error) { return os.ReadDir(filepath.Join(s.dir, "stops")) })
	for _, entry := range entries {
		if r := new(view.Report); strings.HasSuffix(entry.Name(), ".json") {
			if ok, _ := s.load("stops/"+entry.Name(), r); ok {
				reports = append(reports, r)
			}
		}
	}
	return reports
}
