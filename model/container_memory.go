package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// ContainerSighting records who created a container.
type ContainerSighting struct {
	Engine string `json:"engine"`
	// At is when that was decided, on the boot clock. The earliest decision saw the most.
	At time.Duration `json:"at_ns"`
	// Agent is zero for a stranger's, and Client if several fitted.
	Agent  proctable.ID `json:"agent,omitzero"`
	Client proctable.ID `json:"client,omitzero"`
	UID    int          `json:"uid,omitempty"`
	Thread string       `json:"thread,omitempty"`
	// Started is its first start, in Unix milliseconds. Whoever starts it again owns it then.
	Started  int64 `json:"started_ms,omitempty"`
	Suspect  bool  `json:"suspect,omitempty"`
	Attached bool  `json:"attached,omitempty"`
	Service  bool  `json:"service,omitempty"`
	// Ended is when it was found to have stopped. That is kept for a while, so that no other agtree brings the record back.
	Ended time.Duration `json:"ended_ns,omitempty"`
}

func (s ContainerSighting) isOver(c ContainerFacts) bool {
	return s.Ended != 0 || s.Started != 0 && !c.Started.IsZero() && s.Started != c.Started.UnixMilli() && !c.Restarts
}

func (m *Memory) learnContainers(f *Forest) (news bool) {
	note := func(id string, s ContainerSighting) {
		if m.Containers[id] != s {
			m.Containers[id], news = s, true
		}
	}
	listed := map[string]bool{}
	for _, c := range f.containers {
		if listed[c.ID] = true; c.sighting.At == 0 {
			continue
		}
		s := c.sighting
		if s.Started == 0 && !c.Started.IsZero() {
			s.Started = c.Started.UnixMilli()
		}
		if m.Containers == nil {
			m.Containers = map[string]ContainerSighting{}
		}
		note(c.ID, s)
	}
	for id, s := range m.Containers {
		if !listed[id] && slices.Contains(f.engines.Listed, s.Engine) && s.At < f.ToBoot(f.engines.AsOf) {
			s.Ended = cmp.Or(s.Ended, f.Now)
			note(id, s)
		}
	}
	return news
}

func (m *Memory) forgetContainers(now time.Duration) {
	for id, s := range m.Containers {
		if origin, known := m.Origins[s.Agent]; s.Ended != 0 && now-s.Ended > goneAgentMemory {
			delete(m.Containers, id)
		} else if known && s.Ended == 0 {
			origin.Needed = now
			m.Origins[s.Agent] = origin
		}
	}
}

func (m *Memory) absorbContainers(other *Memory) {
	for id, theirs := range other.Containers {
		ours, known := m.Containers[id]
		if m.Containers == nil {
			m.Containers = map[string]ContainerSighting{}
		}
		if !known || ours.Ended == 0 && (theirs.Ended != 0 || theirs.At < ours.At || theirs.At == ours.At && theirs.Suspect) {
			m.Containers[id] = theirs
		}
	}
}
