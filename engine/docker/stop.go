package docker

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
	}
	if s == nil {
		return view.Stuck, "its engine is no longer running"
	}
	if s.wasStartedAgain(ctx, c) {
		return view.Spared, "somebody has started it again since the plan"
	}
	fate, detail := s.awaitEnd(ctx, c.ID, s.askToStop(ctx, c.ID, grace, hurry))
	if fate == view.Exited || fate == view.Killed {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.containers, c.ID)
	}
	return fate, detail
}

// wasStartedAgain reports whether a container is in a later run than the one that a plan saw, and so may be somebody else's.
func (s *source) wasStartedAgain(ctx context.Context, c model.ContainerFacts) bool {
	ctx, cancel := context.WithTimeout(ctx, inspectTime)
	defer cancel()
	i, err := s.inspect(ctx, c.ID)
	now := i.facts(s.name, c.ID)
	return err == nil && i.State.Running && now.Run != c.Run && !now.RestartedByPolicy
}

// stopAnswer is what came of asking an engine to stop a container.
type stopAnswer struct {
	err error
	// wasKill means that it was told to kill, and isLate that it answered only after the grace.
	wasKill, isLate bool
}

func (s *source) askToStop(ctx context.Context, id string, grace time.Duration, hurry <-chan struct{}) stopAnswer {
	answers := make(chan error, 2)
	ask := func(seconds time.Duration) { answers <- s.stop(ctx, id, int(seconds.Seconds())) }
	select {
	case <-hurry:
	default:
		began, seconds := time.Now(), (grace + time.Second - 1).Truncate(time.Second)
		go ask(seconds)
		select {
		case err := <-answers:
			return stopAnswer{err: err, isLate: time.Since(began) >= seconds}
		case <-hurry:
		}
	}
	go ask(0)
	return stopAnswer{err: <-answers, wasKill: true}
}

// awaitEnd goes by the container's state. The engines differ in what they answer for one that had ended, and a kill does not wait.
func (s *source) awaitEnd(ctx context.Context, id string, answer stopAnswer) (_ view.Fate, detail string) {
	const byKill, pollEvery = 128 + 9, 20 * time.Millisecond
	if errors.Is(answer.err, errGone) {
		return view.Exited, ""
	}
	for ; ; time.Sleep(pollEvery) {
		i, err := s.inspect(ctx, id)
		wasToldSo := err != nil && answer.err == nil && !answer.wasKill // a stop answers only once it has ended
		hasEnded := wasToldSo || errors.Is(err, errGone) || (err == nil && !i.State.Running)
		wasKilled := answer.wasKill || (answer.isLate && (err != nil || i.State.ExitCode == byKill))
		switch {
		case hasEnded && wasKilled:
			return view.Killed, ""
		case hasEnded:
			return view.Exited, ""
		case ctx.Err() != nil:
			return view.Stuck, "its engine did not end it within the budget, but may yet"
		case answer.err != nil:
			return view.Denied, answer.err.Error()
		}
	}
}
