package store

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/agtree/agtree/proctable"
)

var errNoStore = errors.New("there is no folder for agtree's state; `agtree doctor` says why")

func (s *Store) keptFile() string { return "kept/" + s.realm + ".json" }

// Kept returns the processes that rules must leave alone. One that has been let go is there as false.
func (s *Store) Kept() (map[proctable.ID]bool, error) {
	if s == nil {
		return nil, nil // then none can be
	}
	var kept map[proctable.ID]bool
	_, err := s.load(s.keptFile(), &kept)
	return kept, err
}

// Keep adds a process to those, or takes it away. It forgets the ones that have exited.
func (s *Store) Keep(id proctable.ID, keep bool) error {
	if s == nil {
		return errNoStore
	}
	return s.locked(func() error {
		stored, err := s.Kept()
		if err != nil {
			return fmt.Errorf("%s cannot be read (%w); delete it to start again", filepath.Join(s.dir, s.keptFile()), err)
		}
		kept := map[proctable.ID]bool{}
		for other, isKept := range stored {
			if !HasExited(other) {
				kept[other] = isKept
			}
		}
		kept[id] = keep
		return s.save(s.keptFile(), kept, keepRealms)
	})
}

// HasExited is false if that cannot be told.
func HasExited(id proctable.ID) bool {
	p, err := proctable.Read(id.PID)
	return errors.Is(err, proctable.ErrGone) || (err == nil && p.ID != id)
}
