package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/agtree/agtree/actions"
)

const (
	keepStops     = 200
	keepProcesses = 500
	// logWait is the longest that a stop waits for its log, as on a dead network mount.
	logWait = time.Second
)

// RecordStop writes a stop to the log, or rewrites it once it is complete. Each
// has a file of its own, so no lock is needed.
func (s *Store) RecordStop(r *actions.Report) {
	if s == nil {
		return
	}
	name := fmt.Sprintf("stops/%s-%d.json", r.Started.UTC().Format("20060102T150405.000000000Z"), os.Getpid())
	short, saved := r.ForLog(keepProcesses), make(chan error, 1)
	go func() { saved <- s.save(name, short, keepStops) }()
	var err error
	select {
	case err = <-saved:
	case <-time.After(logWait):
		err = os.ErrDeadlineExceeded
	}
	if err != nil {
		s.complain("the stop cannot be logged", err)
	}
}

// Stops returns the log, oldest first.
func (s *Store) Stops() []*actions.Report {
	reports := []*actions.Report{}
	if s == nil {
		return reports
	}
	entries, _ := os.ReadDir(filepath.Join(s.dir, "stops"))
	for _, entry := range entries {
		if r := new(actions.Report); strings.HasSuffix(entry.Name(), ".json") {
			if ok, _ := s.load("stops/"+entry.Name(), r); ok {
				reports = append(reports, r)
			}
		}
	}
	return reports
}
