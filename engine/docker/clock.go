package docker

import (
	"context"
	"time"

	"github.com/agtree/agtree/model"
)

const (
	// clockTime is how long an engine has to tell its time.
	clockTime = 400 * time.Millisecond
	// untoldError is how far off the clock of an engine that does not tell its time is taken to be.
	untoldError = 2 * time.Second
)

// clock is how an engine's clock differs from this machine's. That of a virtual machine drifts.
type clock struct {
	// ahead is right to within error.
	ahead, error time.Duration
	compared     time.Time
}

// setClock compares the clocks now and then.
func (s *source) setClock(ctx context.Context) {
	engine, isAPI := s.backend.(*api)
	s.mutex.Lock()
	now := s.clock
	s.mutex.Unlock()
	if s.isNative || !isAPI || time.Since(now.compared) < followedFor {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, clockTime)
	defer cancel()
	now.compared = time.Now()
	told, err := engine.time(ctx)
	if halfTrip := time.Since(now.compared) / 2; err == nil && !told.IsZero() {
		now.ahead, now.error = told.Sub(now.compared.Add(halfTrip)), halfTrip
	} else {
		now.error = untoldError
	}
	if now.ahead.Abs() <= now.error { // as far as can be told, the clocks agree
		now.ahead = 0
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.clock = now
}

func (k clock) correct(c model.ContainerFacts) model.ContainerFacts {
	for _, t := range []*time.Time{&c.Created, &c.Started, &c.Finished} {
		if !t.IsZero() {
			*t = t.Add(-k.ahead)
		}
	}
	c.ClockError = k.error
	return c
}
