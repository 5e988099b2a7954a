package state

import (
	"errors"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// keepRealms is how many boots and containers that share a home are remembered.
const keepRealms = 16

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
// snapshot does not show to have exited. It changes memory.
func (s *Store) SaveSeen(memory *model.Memory, snapshot *proctable.Snapshot) {
	if s == nil {
		return
	}
	err := s.locked(func() error {
		var stored model.Memory
		if ok, err := s.load(s.seenFile(), &stored); ok {
			memory.Absorb(&stored, snapshot)
		} else if errors.Is(err, errNewer) {
			return nil
		}
		return s.save(s.seenFile(), memory, keepRealms)
	})
	if err != nil {
		s.complain("members cannot be remembered for the next run", err)
	}
}
