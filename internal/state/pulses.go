package state

import (
	"time"

	"github.com/agtree/agtree/proctable"
)

// Pulse is what a member had used when it was last seen, from which a later look can tell whether it has been quiet since.
type Pulse struct {
	CPU time.Duration `json:"cpu_ns"`
	// IO is one more than the bytes that it had read and written; 0 if they were not read.
	IO int64 `json:"io,omitempty"`
	// Active is when it last did something, on the clock of proctable.Awake.
	Active time.Duration `json:"active_ns"`
}

type pulseFile struct {
	Seen   time.Duration          `json:"seen_ns"`
	Pulses map[proctable.ID]Pulse `json:"pulses"`
}

// Pulses returns those that were last saved, and when they were seen.
func (s *Store) Pulses() (map[proctable.ID]Pulse, time.Duration) {
	var file pulseFile
	if s != nil {
		if ok, _ := s.load("quiet/"+s.realm+".json", &file); ok && file.Pulses != nil {
			return file.Pulses, file.Seen
		}
	}
	return map[proctable.ID]Pulse{}, 0
}

// SavePulses replaces them. Any one look's are true, so no lock is needed.
func (s *Store) SavePulses(pulses map[proctable.ID]Pulse, seen time.Duration) {
	if s != nil { // without them, a process only seems less quiet
		_ = inTime(func() error { return s.save("quiet/"+s.realm+".json", pulseFile{seen, pulses}, keepRealms) })
	}
}
