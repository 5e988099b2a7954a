package model

import (
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// ContainerSighting records who started a container.
type ContainerSighting struct {
	Engine string `json:"engine"`
	// Started is the Run that it is about. Whoever starts the container again owns it then.
	Started int64 `json:"started_ms,omitempty"`
	// At is when that was decided, on the boot clock. The earliest decision saw the most.
	At time.Duration `json:"at_ns"`
	// Agent is zero for a stranger's, and Client if several fitted.
	Agent    proctable.ID `json:"agent,omitzero"`
	Client   proctable.ID `json:"client,omitzero"`
	UID      int          `json:"uid,omitempty"`
	Thread   string       `json:"thread,omitempty"`
	Suspect  bool         `json:"suspect,omitempty"`
	Attached bool         `json:"attached,omitempty"`
	Service  bool         `json:"service,omitempty"`
	// Ended is when it was found to have stopped. That is kept for a while, so that no other agtree brings the record back.
	Ended time.Duration `json:"ended_ns,omitempty"`
}

func (s ContainerSighting) isDecided() bool { return s.At != 0 }

func (s ContainerSighting) isOfStranger() bool { return s.Client.PID != 0 && s.Agent.PID == 0 }

// isAbout reports whether it is of a container's present run.
func (s ContainerSighting) isAbout(c ContainerFacts) bool {
	if s.Started == 0 { // it was stored before the container's first start
		return s.Ended == 0 && c.Finished.IsZero()
	}
	return s.Started == c.Run || c.RestartedByPolicy
}

// outranks reports whether a record is to replace another of the same container.
func (s ContainerSighting) outranks(other ContainerSighting) bool {
	switch {
	case s.Started != other.Started:
		return s.Started > other.Started
	case s.Ended != 0 || other.Ended != 0:
		return other.Ended == 0
	case s.At != other.At:
		return s.At < other.At
	}
	return s.Suspect
}

func (m *Memory) noteContainer(id string, s ContainerSighting) (isNews bool) {
	if m.Containers == nil {
		m.Containers = map[string]ContainerSighting{}
	}
	isNews = m.Containers[id] != s
	m.Containers[id] = s
	return isNews
}

func (m *Memory) learnContainers(f *Forest) (news bool) {
	listed := map[string]bool{}
	for _, id := range f.engines.Unread {
		listed[id] = true
	}
	for _, c := range f.containers {
		listed[c.ID] = true
		if s := c.sighting; s.isDecided() {
			s.Started, s.Ended = c.Run, 0
			news = m.noteContainer(c.ID, s) || news
		}
	}
	for id, s := range m.Containers {
		wouldBeListed := slices.Contains(f.engines.Listed, s.Engine) && s.At < f.ToBoot(f.engines.AsOf)
		if wouldBeListed && !listed[id] && s.Ended == 0 {
			s.Ended = f.Now
			news = m.noteContainer(id, s) || news
		}
	}
	return news
}

func (m *Memory) forgetContainers(now time.Duration) {
	for id, s := range m.Containers {
		if s.Ended != 0 && now-s.Ended > goneAgentMemory {
			delete(m.Containers, id)
		}
		if s.Ended == 0 {
			m.noteNeeded(s.Agent, now)
		}
	}
}

func (m *Memory) absorbContainers(other *Memory) {
	for id, theirs := range other.Containers {
		if ours, isKnown := m.Containers[id]; !isKnown || theirs.outranks(ours) {
			m.noteContainer(id, theirs)
		}
	}
}
