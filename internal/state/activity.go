package state

import (
	"time"

	"github.com/agtree/agtree/proctable"
)

// Activity is what a member had done when it was last seen, from which a later look can tell whether it has been quiet since.
type Activity struct {
	// Active is when it last did something, on the clock of proctable.Awake.
	Active time.Duration `json:"active_ns"`
	CPU    time.Duration `json:"cpu_ns"`
	// Allowance is the CPU that it may use before that counts as work.
	Allowance time.Duration `json:"allowance_ns,omitempty"`
	Reaped    uint32        `json:"reaped,omitempty"`
	// Runnable means that it was waiting for a core or a disk.
	Runnable bool `json:"runnable,omitempty"`
	// Because, if set, says why it was not quiet although it may have done nothing.
	Because string `json:"because,omitempty"`
	// Typed is when a key was last read at an agent's terminal, in Unix seconds.
	Typed int64 `json:"typed,omitempty"`
	// Reading is nil until its counters have been read.
	Reading *Reading `json:"reading,omitempty"`
	// RanUnread means that it has run since they were.
	RanUnread bool `json:"ran_unread,omitempty"`
}

// Reading is the part of a proctable.Activity that a later look needs.
type Reading struct {
	proctable.Counters
	Listens bool `json:"listens,omitempty"`
	OnTimer bool `json:"on_timer,omitempty"`
}

type activityFile struct {
	Seen    time.Duration             `json:"seen_ns"`
	Members map[proctable.ID]Activity `json:"pulses"`
}

func (s *Store) activityFile() string { return "quiet/" + s.realm + ".json" }

// Activities returns those that were last saved, and when they were seen.
func (s *Store) Activities() (map[proctable.ID]Activity, time.Duration) {
	var file activityFile
	if s != nil {
		if ok, _ := s.load(s.activityFile(), &file); ok && file.Members != nil {
			return file.Members, file.Seen
		}
	}
	return map[proctable.ID]Activity{}, 0
}

// SaveActivities replaces them. Any one look's are true, so no lock is needed.
func (s *Store) SaveActivities(members map[proctable.ID]Activity, seen time.Duration) {
	if s != nil { // without them, a process only seems less quiet
		_ = inTime(func() error { return s.save(s.activityFile(), activityFile{seen, members}, keepRealms) })
	}
}
