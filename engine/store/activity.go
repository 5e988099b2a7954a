package store

import (
	"time"

	"github.com/agtree/agtree/proctable"
)

// Activity is what a member had done when it was last seen, from which a later look can tell whether it has been quiet since.
type Activity struct {
	// Active is when it last did something, on the clock of proctable.Awake.
	Active time.Duration `json:"active_ns"`
	// First is when it was first seen in full. If Active is no later, it has never been seen to work.
	First time.Duration `json:"first_ns,omitempty"`
	CPU   time.Duration `json:"cpu_ns"`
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
	// Spin is set while an old job's process keeps running, and Poll while a shell is in a loop that only checks and sleeps.
	Spin *Spin `json:"spin,omitempty"`
	Poll *Poll `json:"poll,omitempty"`
}

// Spin is the latest sample of a process that may be spinning. Its times are on the clock of proctable.Awake.
type Spin struct {
	Sampled time.Duration `json:"sampled_ns"`
	// Wanted is the time that it had spent on a core or waiting for one.
	Wanted   time.Duration      `json:"wanted_ns"`
	Counters proctable.Counters `json:"counters"`
	// Since is the first sample from which on it has wanted a whole core and written nothing.
	Since time.Duration `json:"since_ns"`
}

// Poll is a loop that has only checked and slept.
type Poll struct {
	// Since is on the clock of proctable.Awake, and Every is the length of its sleep.
	Since time.Duration `json:"since_ns"`
	Every time.Duration `json:"every_ns"`
	// Counters are the shell's, with those of its checks, as of Sampled.
	Counters proctable.Counters `json:"counters"`
	Sampled  time.Duration      `json:"sampled_ns"`
}

// Reading is the part of a proctable.Activity that a later look needs.
type Reading struct {
	proctable.Counters
	Listens bool `json:"listens,omitempty"`
	OnTimer bool `json:"on_timer,omitempty"`
	Watches bool `json:"watches,omitempty"`
}

// ContainerActivity is Activity for a container, which is known only by samples of its counters.
type ContainerActivity struct {
	// Run is the start of the container that it is about.
	Run int64 `json:"started_ms"`
	// First is when it was first seen.
	First time.Duration `json:"first_ns,omitempty"`
	// Active is when it last did something, and Traffic when that was on a network. Both are on the clock of proctable.Awake.
	Active  time.Duration `json:"active_ns"`
	Traffic time.Duration `json:"traffic_ns,omitempty"`
	Because string        `json:"because,omitempty"`
	// Read is when the latest sample was taken, and IsCompared means that there was one before it.
	Read       time.Duration `json:"read_ns"`
	IsCompared bool          `json:"compared,omitempty"`
	CPU        time.Duration `json:"cpu_ns"`
	Sent       uint64        `json:"sent"`
	Received   uint64        `json:"received"`
	Written    uint64        `json:"written"`
	// The allowances are the CPU that it may use, and the bytes that it may receive, before that counts as work.
	Allowance      time.Duration `json:"allowance_ns,omitempty"`
	BytesAllowance float64       `json:"bytes_allowance,omitempty"`
}

// Activities are all those of one look.
type Activities struct {
	Seen       time.Duration                      `json:"seen_ns"`
	Members    map[proctable.ID]Activity          `json:"pulses"`
	Containers map[proctable.ID]ContainerActivity `json:"containers,omitempty"`
}

func (s *Store) activityFile() string { return "quiet/" + s.realm + ".json" }

// Activities returns those that were last saved. Members is never nil.
func (s *Store) Activities() (all Activities) {
	if s != nil {
		if ok, _ := s.load(s.activityFile(), &all); ok && all.Members != nil {
			return all
		}
	}
	return Activities{Members: map[proctable.ID]Activity{}}
}

// SaveActivities replaces them. Any one look's are true, so no lock is needed.
func (s *Store) SaveActivities(all Activities) {
	if s != nil { // without them, a process only seems less quiet
		_ = inTime(func() error { return s.save(s.activityFile(), all, keepRealms) })
	}
}
