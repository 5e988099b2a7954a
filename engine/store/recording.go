package store

import (
	"errors"
	"path/filepath"

	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/proctable"
)

// Recorder is the one agtree that records history.
type Recorder struct {
	ID proctable.ID `json:"id"`
	// IsWatcher lets it take over from a console.
	IsWatcher bool `json:"watcher,omitempty"`
	// Bounds hold for all who add to the history, whatever their own config says.
	history.Bounds
}

func (s *Store) recorderFile() string { return "recorder/" + s.realm + ".json" }

// HistoryDir is the folder of the history.
func (s *Store) HistoryDir() string { return filepath.Join(s.dir, "history") }

// recorder finds none in one that has exited, or that is suspended.
func (s *Store) recorder() (r Recorder, isRunning bool) {
	if ok, _ := s.untimed().load(s.recorderFile(), &r); !ok {
		return r, false
	}
	p, err := proctable.Read(r.ID.PID)
	return r, err == nil && p.ID == r.ID && !p.Zombie() && p.State != 'T'
}

// ClaimHistory reports whether the caller is to record, and if so lets the others know. It must ask before each record.
func (s *Store) ClaimHistory(self Recorder) bool {
	mustYield := func(other Recorder, isRunning bool) bool {
		return isRunning && other.ID != self.ID && (other.IsWatcher || !self.IsWatcher)
	}
	if other, isRunning := s.recorder(); other == self || mustYield(other, isRunning) {
		return other == self
	}
	errTaken := errors.New("another has just claimed it")
	err := s.lockedBy("locks/history", func() error {
		if mustYield(s.recorder()) {
			return errTaken
		}
		return s.save(s.recorderFile(), self, keepRealms)
	})
	return !errors.Is(err, errTaken) // on a full disk, the records can still wait in memory
}

// AppendHistory is history.Append, for the recorder.
func (s *Store) AppendHistory(lines []byte, bounds history.Bounds) (unwritten []byte, err error) {
	unwritten = lines
	err = s.lockedBy("locks/history", func() (err error) {
		unwritten, err = history.Append(s.HistoryDir(), lines, bounds)
		return err
	})
	return unwritten, err
}

// AddToHistory is for what only another agtree than the recorder can know. While nothing records, it does nothing.
func (s *Store) AddToHistory(records []history.Record) {
	if s == nil || len(records) == 0 {
		return
	}
	err := inTime(func() (err error) {
		if r, isRunning := s.recorder(); isRunning && r.Age > 0 {
			_, err = s.AppendHistory(history.Lines(records), r.Bounds)
		}
		return err
	})
	if err != nil {
		s.complain("this cannot be added to the history", err)
	}
}
