package docker

import (
	"context"
	"slices"
	"sync/atomic"
	"time"
)

// Listener hears of containers, on other goroutines.
type Listener struct {
	// Starting is called at once, at each step of a container's start. Ended is called when it has stopped.
	Starting, Ended func(id string)
	// Described is called when See has those that have started.
	Described func()
}

// startingSteps are the events that come while the client that starts a container is still waiting.
// A detached one exits with the last of them, so the earlier ones matter: for a second start, only its network's.
var startingSteps = []string{"create", "connect", "init", "start"}

// otherChanges are the rest of the events after which a container is inspected again.
var otherChanges = []string{"die", "destroy", "remove", "rename", "update", "pause", "unpause"}

// startListening reports whether it has begun to follow the engine's events, which also refreshes.
func (s *source) startListening(listener Listener) bool {
	events, hasEvents := s.backend.(*api)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	isFirstUnderWay := s.listed.IsZero() && !s.asked.IsZero()
	if !hasEvents || s.isListening() || s.trouble != nil || isFirstUnderWay {
		return false
	}
	s.listeningSince = time.Now()
	for _, e := range s.containers {
		e.isStale = true // it may have been restarted unheard
	}
	go func() {
		_, done := s.begin() // for the version and the clock
		<-done
		s.follow(events, listener)
	}()
	return true
}

// follow keeps what is known current, until the stream of events breaks.
func (s *source) follow(events *api, listener Listener) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	var hasStarts atomic.Bool
	wake := make(chan struct{}, 1)
	nudge := func() {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-wake:
			}
			isNews := hasStarts.Swap(false)
			_, done := s.begin()
			<-done
			if isNews {
				listener.Described()
			}
		}
	}()
	s.mutex.Lock()
	since := time.Now().Add(s.clock.ahead)
	s.mutex.Unlock()
	_ = events.listen(ctx, since, slices.Concat(startingSteps, otherChanges), nudge, func(action, id string) {
		isStarting := slices.Contains(startingSteps, action)
		if isStarting {
			listener.Starting(id)
		} else if action == "die" {
			listener.Ended(id)
		}
		s.noteChanged(id)
		if isStarting {
			hasStarts.Store(true)
		}
		nudge()
	})
	select { // so that an engine which drops every stream is not hammered
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listeningSince, s.asked = time.Time{}, time.Time{}
}

func (s *source) noteChanged(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if e := s.containers[id]; e != nil {
		e.isStale = true
	}
}
