package docker

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/agtree/agtree/model"
)

const (
	// pingTime is how long a look waits for an engine's first word, and answerTime is how long any call may take.
	pingTime, answerTime = 500 * time.Millisecond, 20 * time.Second
	// inspectTime is how long a listing waits for the descriptions of its containers. One that is later is taken when it comes.
	inspectTime = 1500 * time.Millisecond
	// atOnce bounds the calls that are under way.
	atOnce = 16
)

var errSilent = errors.New("it does not answer")

// backend is one way to reach an engine.
type backend interface {
	ping(ctx context.Context) error
	// list returns a word for each container, which changes when that starts or stops.
	list(ctx context.Context) (map[string]string, error)
	inspect(ctx context.Context, id string) (inspection, error)
	usage(ctx context.Context, id string) (model.ContainerUsage, error)
	// stop with no seconds kills.
	stop(ctx context.Context, id string, seconds int) error
}

// source is one engine, and what it last said.
type source struct {
	backend
	endpoint
	ctx    context.Context
	cancel context.CancelFunc
	// refreshing lets one refresh run at a time, and calls bounds the inspections.
	refreshing sync.Mutex
	calls      *semaphore.Weighted

	mutex      sync.Mutex
	containers map[string]*entry
	clock      clock
	// asked is when the latest refresh began, and listed when the latest that worked did.
	asked, listed time.Time
	pending       int
	trouble       error
	// listeningSince is when the stream of events was asked for. It is zero while there is none.
	listeningSince time.Time
}

// entry is one container that its engine has listed.
type entry struct {
	// facts is nil until it has been described.
	facts    *model.ContainerFacts
	hasEnded bool
	// state is the latest listing's word for it.
	state string
	// isStale means that it is to be inspected. While that is under way, inspected is open.
	isStale   bool
	inspected chan struct{}
	// failure is why the latest inspection gave nothing, or has not yet.
	failure error
}

func newSource(at endpoint) *source {
	s := &source{endpoint: at, backend: &command{}, calls: semaphore.NewWeighted(atOnce), containers: map[string]*entry{}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if at.socket != "" {
		s.backend = newAPI(at.socket)
	}
	return s
}

func (s *source) title() string {
	if s.name == podman {
		return "Podman"
	}
	return "the engine at " + s.name
}

func (s *source) isListening() bool { return !s.listeningSince.IsZero() }

// ask brings what is known up to date, as far as a look needs.
func (s *source) ask(freshness Freshness, listener Listener) {
	if freshness == Followed && s.startListening(listener) {
		return
	}
	s.mutex.Lock()
	age := time.Since(s.asked)
	isNew := s.asked.IsZero()
	isIdle := s.pending == 0
	hasFailed := s.trouble != nil
	isDue := isIdle && (age > followedFor || (age > staleAfter && !s.isListening()))
	s.mutex.Unlock()
	switch {
	case freshness == Now && (!hasFailed || isDue):
		s.refreshAndWait()
	case freshness == Lately && isNew && isIdle:
		s.refreshAndWait()
	case isDue:
		s.begin()
	}
}

func (s *source) refreshAndWait() {
	patience := listTime
	if _, isCommand := s.backend.(*command); isCommand {
		patience = commandTime
	}
	if pinged, done := s.begin(); s.await(pinged, pingTime) {
		s.await(done, patience)
	}
}

// begin refreshes in the background. It closes pinged once the engine has answered at all, and done at the end.
func (s *source) begin() (pinged, done chan struct{}) {
	pinged, done = make(chan struct{}), make(chan struct{})
	s.mutex.Lock()
	s.asked, s.pending = time.Now(), s.pending+1
	s.mutex.Unlock()
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(s.ctx, answerTime)
		defer cancel()
		err := s.ping(ctx)
		close(pinged)
		if err == nil {
			err = s.refresh(ctx)
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.trouble, s.pending = plainly(err), s.pending-1
	}()
	return pinged, done
}

func plainly(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errSilent
	}
	return err
}

// await gives up on an engine that is silent for so long, which may still answer a later look.
func (s *source) await(step chan struct{}, patience time.Duration) bool {
	select {
	case <-step:
		return true
	case <-time.After(patience):
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.trouble = errSilent
		return false
	}
}

func (s *source) refresh(ctx context.Context) error {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	began := time.Now()
	states, err := s.list(ctx)
	if err != nil {
		return err
	}
	stale := s.noteListing(states)
	if c, isCommand := s.backend.(*command); isCommand && len(stale) > 0 {
		c.prefetch(ctx, stale)
	}
	if len(states) > 0 {
		s.setClock(ctx)
	}
	s.inspectAll(stale)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listed = began
	return nil
}

// noteListing returns the containers that are to be inspected.
func (s *source) noteListing(states map[string]string) (stale []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, isAPI := s.backend.(*api)
	mayMissRestarts := isAPI && !s.isListening() // which leave the listing's word as it was
	maps.DeleteFunc(s.containers, func(id string, _ *entry) bool { return states[id] == "" })
	for id, state := range states {
		if !fullID().MatchString(id) {
			continue
		}
		if s.containers[id] == nil {
			s.containers[id] = &entry{}
		}
		e := s.containers[id]
		e.isStale = e.isStale || e.state != state || e.lagsBehind(state) || mayMissRestarts
		e.state = state
		if e.isStale {
			stale = append(stale, id)
		}
	}
	return stale
}

func (e *entry) lagsBehind(state string) bool {
	return e.failure != nil || e.facts == nil || (e.facts.Started.IsZero() && state != "created")
}

// inspectAll waits only so long, so that a container which hangs its inspection hides no other.
func (s *source) inspectAll(ids []string) {
	awaited := map[*entry]chan struct{}{}
	s.mutex.Lock()
	for _, id := range ids {
		e := s.containers[id]
		if e == nil {
			continue
		}
		if e.inspected == nil {
			e.inspected = make(chan struct{})
			go s.describe(id, e)
		}
		if !errors.Is(e.failure, errSilent) {
			awaited[e] = e.inspected
		}
	}
	s.mutex.Unlock()

	ctx, cancel := context.WithTimeout(s.ctx, inspectTime)
	defer cancel()
	for e, inspected := range awaited {
		select {
		case <-inspected:
		case <-ctx.Done():
			s.mutex.Lock()
			if e.inspected != nil {
				e.failure = errSilent
			}
			s.mutex.Unlock()
		}
	}
}

// describe inspects a container until nothing has changed it meanwhile.
func (s *source) describe(id string, e *entry) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for e.isStale && s.ctx.Err() == nil {
		e.isStale = false
		s.mutex.Unlock()
		i, err := s.inspectInTurn(s.ctx, id)
		facts := i.facts(s.name, id)
		s.mutex.Lock()
		e.failure = nil
		switch {
		case err == nil:
			e.facts, e.hasEnded = &facts, i.hasEnded()
		case errors.Is(err, errGone):
			e.hasEnded = true
		default:
			e.failure = plainly(err)
		}
	}
	close(e.inspected)
	e.inspected = nil
}

func (s *source) inspectInTurn(ctx context.Context, id string) (inspection, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	if err := s.calls.Acquire(ctx, 1); err != nil {
		return inspection{}, err
	}
	defer s.calls.Release(1)
	return s.inspect(ctx, id)
}

// addTo tells what is known.
func (s *source) addTo(seen *model.Engines, freshness Freshness) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	switch {
	case s.trouble == nil && !s.listed.IsZero():
		seen.Listed = append(seen.Listed, s.name)
		if seen.AsOf.IsZero() || s.listed.Before(seen.AsOf) {
			seen.AsOf = s.listed
		}
	case s.trouble != nil && !s.isOutOfUse():
		seen.Notes = append(seen.Notes, fmt.Sprintf("containers may be missing, since %s could not be asked: %v", s.title(), s.trouble))
	}
	for _, id := range slices.Sorted(maps.Keys(s.containers)) {
		e := s.containers[id]
		if e.hasEnded {
			continue
		}
		if e.failure != nil && e.state != "created" && s.trouble == nil {
			note := fmt.Sprintf("container %.12s may be an agent's, but %s could not describe it: %v", id, s.title(), e.failure)
			seen.Notes = append(seen.Notes, note)
		}
		if e.facts == nil {
			seen.Unread = append(seen.Unread, id)
			continue
		}
		c := s.clock.correct(*e.facts)
		c.Announced = freshness == Followed && s.isListening() && c.Started.After(s.listeningSince)
		c.Unconfirmed = s.trouble != nil || e.failure != nil
		if s.socket != "" {
			c.Sockets = []string{s.socket}
		}
		seen.Containers = append(seen.Containers, c)
	}
}

// isOutOfUse is for an engine that this user may not use, and for a socket that a stopped one has left behind.
func (s *source) isOutOfUse() bool {
	return errors.Is(s.trouble, fs.ErrPermission) || (s.isGuess && errors.Is(s.trouble, syscall.ECONNREFUSED))
}
