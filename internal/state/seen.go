package state

import (
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// keepRealms is how many boots and containers that share a home are remembered.
const keepRealms = 16

const keepOrigins = 1024

func (s *Store) seenFile() string { return "seen/" + s.realm + ".json" }

// Seen returns the members that earlier runs saw in this boot and PID namespace.
func (s *Store) Seen() *model.Memory {
	if memory := new(model.Memory); s != nil {
		if ok, _ := s.load(s.seenFile(), memory); ok {
			return memory
		}
	}
	return new(model.Memory)
}

// SaveSeen stores memory, together with what other agtrees have stored and the
// snapshot does not show to have exited. It takes memory over.
func (s *Store) SaveSeen(memory *model.Memory, snapshot *proctable.Snapshot) {
	if s == nil {
		return
	}
	err := inTime(func() error {
		return s.locked(func() error { return s.untimed().mergeSeen(memory, snapshot) })
	})
	if err != nil {
		s.complain("members cannot be remembered for the next run", err)
	}
}

func (s *Store) mergeSeen(memory *model.Memory, snapshot *proctable.Snapshot) error {
	var stored model.Memory
	switch ok, err := s.load(s.seenFile(), &stored); {
	case ok:
		memory.Absorb(&stored, snapshot)
	case errors.Is(err, errNewer) || errors.Is(err, os.ErrDeadlineExceeded):
		return nil // what is there may be good
	}
	return s.save(s.seenFile(), memory, keepRealms)
}

// RecordTag stores that an agent has just been tagged, so that its tag still counts once it is gone.
func (s *Store) RecordTag(agent *model.Agent, tag proctable.ID) {
	if s == nil {
		return
	}
	err := s.locked(func() error {
		memory := new(model.Memory)
		if ok, err := s.load(s.seenFile(), memory); errors.Is(err, errNewer) || errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		} else if !ok {
			memory = new(model.Memory)
		}
		// Only a look can tell which are still needed, and a machine with hooks may never see one.
		if ids := slices.SortedFunc(maps.Keys(memory.Origins), proctable.ID.Compare); len(ids) >= keepOrigins {
			delete(memory.Origins, ids[0])
		}
		memory.NoteTagged(agent, tag, proctable.Now().Now)
		return s.save(s.seenFile(), memory, keepRealms)
	})
	if err != nil {
		s.complain("the tag cannot be recorded", err)
	}
}
