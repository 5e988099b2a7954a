package containers

import (
	"context"
	"errors"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// Stop has its engine stop a container, which gets SIGKILL after the grace, or once hurry is closed. It removes nothing.
func (e *Engines) Stop(ctx context.Context, c model.ContainerFacts, grace time.Duration, hurry <-chan struct{}) (_ view.Fate, detail string) {
	s := e.source(c.Engine)
	if s == nil && c.Engine == podman && !e.NoCommands { // whose service has ended since
		s = &source{backend: &command{}}
	} else if s == nil {
		return view.Stuck, "its engine is no longer running"
	}
	seconds, began, answers := int((grace+time.Second-1)/time.Second), time.Now(), make(chan error, 2)
	select {
	case <-hurry:
		seconds = 0
	default:
	}
	go func(seconds int) { answers <- s.stop(ctx, c.ID, seconds) }(seconds)
	var err error
	select {
	case err = <-answers:
	case <-hurry:
		if seconds > 0 {
			go func() { answers <- s.stop(ctx, c.ID, 0) }()
		}
		seconds, err = 0, <-answers
	}
	fate := view.Exited
	if time.Since(began) >= time.Duration(seconds)*time.Second {
		fate = view.Killed
	}
	// The engines differ in what they answer for one that had ended, and a kill does not wait. Only its state tells.
	for ; !errors.Is(err, errGone); time.Sleep(20 * time.Millisecond) {
		i, failure := s.inspect(ctx, c.ID)
		switch {
		case errors.Is(failure, errGone) || failure == nil && !i.State.Running || failure != nil && err == nil && seconds > 0:
			const byKill = 128 + 9
			if s.noteEnded(c.ID); failure == nil && seconds > 0 && i.State.ExitCode != byKill {
				fate = view.Exited
			}
			return fate, ""
		case ctx.Err() != nil:
			return view.Stuck, "its engine did not end it within the budget, but may yet"
		case err != nil:
			return view.Denied, err.Error()
		}
	}
	s.noteEnded(c.ID)
	return view.Exited, ""
}

func (s *source) noteEnded(id string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.known, id)
}
