package model

import (
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/proctable"
)

const (
	// witnessTime is how soon after a container's start a witness is sure to have seen its client.
	witnessTime = 3 * time.Second
	// composeTime is how long compose is taken to go on starting containers, if nobody saw it do so.
	composeTime = 2 * time.Minute
	// createTime is how long a client takes to create a container whose image is there.
	createTime = 2 * time.Second
	// rivalTime is how close in time two containers are that one client may have been mistaken for.
	rivalTime = time.Minute
)

var generatedName = text.Pattern(`^[a-z]+_[a-z]+\d*$`)

// starters decides which client started each container. It does so once for each start.
type starters struct {
	forest    *Forest
	witnesses map[string]Witness
	// open are the containers to decide on, and fitting the clients that could have started each.
	open    []*Container
	fitting map[*Container][]*client
	// made has the container of each run that is known to have made one. A run makes no other.
	made map[proctable.ID]*Container
}

func (f *Forest) findStarters(witnesses map[string]Witness) {
	s := &starters{forest: f, witnesses: witnesses, fitting: map[*Container][]*client{}, made: map[proctable.ID]*Container{}}
	for _, c := range f.containers {
		if s.isOpen(c) {
			s.open = append(s.open, c)
		} else if c.Compose.Project == "" || c.Compose.IsOneOff {
			s.made[c.sighting.Client] = c
		}
	}
	s.findFitting()
	for s.settleOnlyFits() {
	}
	for _, c := range s.open {
		c.hasNoClient = len(s.fitting[c]) == 0
		if !c.sighting.isDecided() {
			s.leaveContested(c)
		}
	}
}

func (s *starters) isOpen(c *Container) bool {
	if c.sighting.isDecided() || c.Started.IsZero() {
		return false
	}
	age := s.forest.Began - s.forest.ToBoot(c.Started)
	if _, wasHeard := s.witnesses[c.ID]; wasHeard {
		return true
	}
	if c.Announced && age < witnessTime {
		return false // a listing has told of it just before its event
	}
	return age >= -c.ClockError // or else its client may be younger than this look
}

// findFitting lets the error of the engine's clock count only between a container and a client that nothing else explains.
func (s *starters) findFitting() {
	nearly, isExplained := map[*Container][]*client{}, map[proctable.ID]bool{}
	for _, c := range s.open {
		for _, k := range mergeClients(s.witnesses[c.ID].clients, s.forest.clients) {
			switch lead := k.lead(c, s.forest.Clock); {
			case lead < -c.ClockError || !s.couldStart(k, c):
			case lead < 0:
				nearly[c] = append(nearly[c], k)
			default:
				s.fitting[c], isExplained[k.Process] = append(s.fitting[c], k), true
			}
		}
	}
	for c, clients := range nearly {
		if len(s.fitting[c]) == 0 {
			s.fitting[c] = slices.DeleteFunc(clients, func(k *client) bool { return isExplained[k.Process] })
		}
	}
}

// lead returns how long the client had run when it would have had to act on a container.
func (k *client) lead(c *Container, clock proctable.Clock) time.Duration {
	if k.makes(c) {
		return clock.ToBoot(c.Created) - k.node.Started
	}
	return clock.ToBoot(c.Started) - k.node.Started
}

func (s *starters) couldStart(k *client, c *Container) bool {
	switch {
	case !k.Starts() || !k.describes(c, s.forest.containers):
		return false
	case k.makes(c):
		return c.isInFirstRun()
	case c.RestartedByPolicy:
		return false
	case k.Detaches() || k.Watches():
		return true
	case k.IsCompose && s.hadBegunStarting(k, c):
		return false
	}
	// A client that stays starts each container once, so a later start is somebody else's.
	latestStartOfClient := k.node.Started + s.forest.Resolution + c.ClockError
	hasRunSince := !c.Finished.IsZero() && s.forest.ToBoot(c.Finished) > latestStartOfClient
	return !hasRunSince && c.earlier.Client != k.Process
}

// hadBegunStarting reports whether compose had started a container by the time that c was created.
// From version 2, which is known by its labels, it creates them all before it starts any.
func (s *starters) hadBegunStarting(k *client, c *Container) bool {
	if c.Compose.Needs == nil {
		return false
	}
	return slices.ContainsFunc(s.forest.containers, func(other *Container) bool {
		if other.Started.IsZero() || !other.Started.Before(c.Created) {
			return false
		}
		return k.lead(other, s.forest.Clock) >= 0 && k.describes(other, s.forest.containers)
	})
}

func (c *Container) isInFirstRun() bool {
	return c.RestartedByPolicy || (c.Finished.IsZero() && !c.earlier.isDecided())
}

// free returns the clients that fit a container, but for the runs that have made another.
func (s *starters) free(c *Container) []*client {
	return slices.DeleteFunc(slices.Clone(s.fitting[c]), func(k *client) bool { return k.makes(c) && s.made[k.Process] != nil })
}

// settleOnlyFits decides on each container that one client alone fits. It reports whether that has used up a run.
func (s *starters) settleOnlyFits() (hasUsedRun bool) {
	for _, c := range s.open {
		free := s.free(c)
		if c.sighting.isDecided() || len(free) != 1 {
			continue
		}
		k := free[0]
		if k.makes(c) && s.hasRivalFor(c, k) {
			continue
		}
		c.sighting = s.sighting(c, k)
		if k.makes(c) {
			s.made[k.Process], hasUsedRun = c, true
		}
	}
	return hasUsedRun
}

// hasRivalFor reports whether a run is also the only one that could have made another container.
func (s *starters) hasRivalFor(c *Container, k *client) bool {
	return slices.ContainsFunc(s.open, func(other *Container) bool {
		if other == c || other.sighting.isDecided() || !k.makes(other) {
			return false
		}
		free := s.free(other)
		return len(free) == 1 && free[0].is(k)
	})
}

// leaveContested makes a suspect of a container that a member may have started, for good: a rival that exits proves nothing.
func (s *starters) leaveContested(c *Container) {
	isUnexplained := len(s.free(c)) == 0
	for _, k := range s.fitting[c] {
		if k.node.Agent == nil {
			continue
		}
		if earlier := s.made[k.Process]; earlier != nil && k.makes(c) {
			if !isUnexplained || c.Created.Sub(earlier.Created).Abs() > rivalTime {
				continue
			}
			earlier.sighting.Suspect = true // the run may have been mistaken for its maker
		}
		c.sighting = s.sighting(c, k)
		c.sighting.Client, c.sighting.Suspect = proctable.ID{}, true
	}
}

// sighting records a client as the one that started a container.
func (s *starters) sighting(c *Container, k *client) ContainerSighting {
	seen := ContainerSighting{
		Engine: c.Engine, At: s.forest.Began, Started: c.Run,
		Client: k.Process, UID: k.node.UID, Attached: k.attachesTo(c), Thread: k.node.Thread,
	}
	if witness, wasHeard := s.witnesses[c.ID]; wasHeard {
		seen.At = witness.At
	}
	a := k.node.Agent
	if a == nil || a.ID.Start == 0 {
		return seen
	}
	seen.Agent, seen.Suspect = a.ID, !s.isProof(k, c)
	if a.Core != nil {
		seen.UID = a.Core.UID // the client's may be root's, through sudo
	}
	return seen
}

// isProof reports whether a member that alone fits a container must have started it.
func (s *starters) isProof(k *client, c *Container) bool {
	lead := k.lead(c, s.forest.Clock)
	switch {
	case k.node.Suspect() || k.node.Spared != nil:
		return false
	case k.mayBePulling(c, lead):
		return false
	case s.wasWitnessed(c):
		return true
	case lead < 0 && !k.makes(c):
		return false // the container may have been running already
	case k.IsCompose && lead > composeTime:
		return false
	}
	// Unless it is named, a twin of a detached client may have come and gone.
	namesIt := !k.IsCompose && k.Verb != dockercli.Run
	return namesIt || !k.Detaches()
}

// mayBePulling is for a run that gave no name, long before a container with a chosen name was created. That one may be somebody else's.
func (k *client) mayBePulling(c *Container, lead time.Duration) bool {
	gaveNoName := k.makes(c) && !k.IsCompose && k.Name() == ""
	return gaveNoName && !generatedName().MatchString(c.Name) && lead > createTime
}

func (s *starters) wasWitnessed(c *Container) bool {
	witness, wasHeard := s.witnesses[c.ID]
	return wasHeard && witness.At-s.forest.ToBoot(c.Started) < witnessTime
}
