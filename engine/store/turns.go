package store

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

const (
	keepAgents   = 256
	keepSessions = 64
	turnLocks    = 61
)

// Turn is the latest turn that a hook recorded for one session, on the boot clock.
type Turn struct {
	Session string        `json:"session,omitempty"`
	Start   time.Duration `json:"start_ns"`
	End     time.Duration `json:"end_ns"`
	// Woken is when it last went to work for something other than a person's prompt.
	Woken time.Duration `json:"woken_ns,omitempty"`
	// Asked is its latest prompt for permission, which was about Tool, and Answered the first sign after it that the user replied.
	Asked    time.Duration `json:"asked_ns,omitempty"`
	Answered time.Duration `json:"answered_ns,omitempty"`
	Tool     string        `json:"tool,omitempty"`
	// Transcript is a file that the agent adds to when it goes on.
	Transcript string `json:"transcript,omitempty"`
}

// IsAsking reports whether no hook has fired since a prompt for permission.
func (t Turn) IsAsking() bool { return t.Asked > max(t.Start, t.Woken, t.End, t.Answered) }

// IsOpen reports whether the session has gone to work, and no hook has said that it is done.
func (t Turn) IsOpen() bool { return max(t.Start, t.Woken) > t.End }

func (t Turn) with(event Turn) Turn {
	t.Start = max(t.Start, event.Start)
	t.Woken = max(t.Woken, event.Woken)
	t.End = max(t.End, event.End)
	t.Answered = max(t.Answered, event.Answered)
	if event.Asked > t.Asked {
		t.Asked = event.Asked
		t.Tool = event.Tool
		t.Transcript = event.Transcript
	}
	return t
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

// RecordTurn records whichever time is set.
func (s *Store) RecordTurn(agent proctable.ID, event Turn) {
	if s == nil {
		return
	}
	// Agents are spread over many locks, so that the hooks of a fleet do not queue behind each other.
	err := s.lockedBy(fmt.Sprint("locks/turns-", agent.PID%turnLocks), func() error {
		var turns []Turn
		if ok, err := s.load(s.turnFile(agent), &turns); errors.Is(err, errNewer) {
			return nil
		} else if !ok {
			turns = nil
		}
		turns, changed := withEvent(turns, event)
		if !changed {
			return nil
		}
		return s.save(s.turnFile(agent), turns, keepAgents)
	})
	if err != nil {
		s.complain("the turn cannot be recorded", err)
	}
}

// withEvent moves an event's session to the end.
func withEvent(turns []Turn, event Turn) (_ []Turn, changed bool) {
	i := slices.IndexFunc(turns, func(t Turn) bool { return t.Session == event.Session })
	if event.Answered > 0 && (i < 0 || !turns[i].IsAsking()) { // as after most tools
		return turns, false
	}
	if i >= 0 {
		event = turns[i].with(event)
		turns = slices.Delete(turns, i, i+1)
	}
	return append(turns[max(0, len(turns)-keepSessions+1):], event), true
}
