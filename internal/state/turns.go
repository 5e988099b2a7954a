package state

import (
	"errors"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

const (
	keepAgents   = 256
	keepSessions = 64
)

// Turn is the latest turn that a hook recorded for one session, on the boot clock.
type Turn struct {
	Session string        `json:"session,omitempty"`
	Start   time.Duration `json:"start_ns"`
	End     time.Duration `json:"end_ns"`
}

func (s *Store) turnFile(agent proctable.ID) string {
	return "turns/" + s.realm + "-" + agent.String() + ".json"
}

// Turns returns what hooks have recorded for an agent, the latest last. The caller must bound the wait.
func (s *Store) Turns(agent proctable.ID) (turns []Turn) {
	if s != nil {
		if ok, _ := s.untimed().load(s.turnFile(agent), &turns); ok {
			return turns
		}
	}
	return nil
}

// RecordTurn records the start or the end of a turn, whichever is set.
func (s *Store) RecordTurn(agent proctable.ID, event Turn) {
	if s == nil {
		return
	}
	err := s.locked(func() error {
		var turns []Turn
		if ok, err := s.load(s.turnFile(agent), &turns); errors.Is(err, errNewer) {
			return nil
		} else if !ok {
			turns = nil
		}
		if i := slices.IndexFunc(turns, func(t Turn) bool { return t.Session == event.Session }); i >= 0 {
			event.Start, event.End = max(event.Start, turns[i].Start), max(event.End, turns[i].End)
			turns = slices.Delete(turns, i, i+1)
		}
		return s.save(s.turnFile(agent), append(turns[max(0, len(turns)-keepSessions+1):], event), keepAgents)
	})
	if err != nil {
		s.complain("the turn cannot be recorded", err)
	}
}
