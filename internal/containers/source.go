package containers

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/model"
)

const (
	// pingTime is how long a look waits for an engine's first word, and answerTime for all the rest.
	pingTime, answerTime = 500 * time.Millisecond, 20 * time.Second
	// atOnce bounds the calls that are under way.
	atOnce = 8
)

var errSilent = errors.New("it does not answer")

// backend is one way to reach an engine.
type backend interface {
	ping(ctx context.Context) error
	// list returns a word for each container, which changes when that starts or stops.
	list(ctx context.Context) (map[string]string, error)
	inspect(ctx context.Context, id string) (inspection, error)
	memory(ctx context.Context, id string) int64
	// stop with no seconds kills.
	stop(ctx context.Context, id string, seconds int) error
}

// source is one engine, and what it last said.
type source struct {
	backend
	name   string
	ctx    context.Context
	cancel context.CancelFunc
	// asking lets one refresh run at a time.
	asking sync.Mutex

	mutex sync.Mutex
	known map[string]known
	// asked is when the latest refresh began, and listed when the latest that worked did.
	asked, listed time.Time
	pending       int
	trouble       error
	listening     bool
	// listeningSince is when the stream of events was asked for.
	listeningSince time.Time
	// changed has the containers that any event has named since the last refresh.
	changed map[string]bool
}

type known struct {
	model.ContainerFacts
	state string
	ended bool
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
		if close(pinged); err == nil {
			err = s.refresh(ctx)
		}
		if errors.Is(err, context.DeadlineExceeded) {
			err = errSilent
		}
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.trouble, s.pending = err, s.pending-1
	}()
	return pinged, done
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
	s.asking.Lock()
	defer s.asking.Unlock()
	s.mutex.Lock()
	began, before, changed := time.Now(), maps.Clone(s.known), s.changed
	s.changed = map[string]bool{}
	s.mutex.Unlock()
	states, err := s.list(ctx)
	if err != nil {
		return err
	}
	var ids []string
	now := map[string]known{}
	for id, state := range states {
		if was, met := before[id]; met && was.state == state && !changed[id] && (!was.Started.IsZero() || state == "created") {
			now[id] = was
		} else if fullID().MatchString(id) {
			ids = append(ids, id)
		}
	}
	if c, isCommand := s.backend.(*command); isCommand && len(ids) > 1 {
		c.prefetch(ctx, ids)
	}
	inspections, failures := make([]inspection, len(ids)), make([]error, len(ids))
	inParallel(len(ids), func(i int) { inspections[i], failures[i] = s.inspect(ctx, ids[i]) })
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for i, id := range ids {
		if errors.Is(failures[i], errGone) {
			continue
		} else if failures[i] != nil {
			maps.Copy(s.changed, changed)
			return failures[i]
		}
		now[id] = known{inspections[i].facts(s.name, id), states[id], inspections[i].hasEnded()}
	}
	s.known, s.listed = now, began
	return nil
}

func inParallel(count int, do func(i int)) {
	var all sync.WaitGroup
	room := make(chan struct{}, atOnce)
	for i := range count {
		room <- struct{}{}
		all.Go(func() {
			defer func() { <-room }()
			do(i)
		})
	}
	all.Wait()
}

// follow keeps what is known current, until the stream of events breaks.
func (s *source) follow(events *api, listener Listener) {
	var hasNews atomic.Bool
	wake := make(chan struct{}, 1)
	nudge := func() {
		select {
		case wake <- struct{}{}:
		default:
		}
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-wake:
			}
			isNews := hasNews.Swap(false)
			_, done := s.begin()
			if <-done; isNews {
				listener.Described()
			}
		}
	}()
	_ = events.listen(ctx, nudge, func(action, id string) {
		if action == "create" {
			listener.Created(id)
			hasNews.Store(true)
		}
		s.mutex.Lock()
		s.changed[id] = true
		s.mutex.Unlock()
		nudge()
	})
	select { // so that an engine which drops every stream is not hammered
	case <-ctx.Done():
	case <-time.After(time.Second):
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listening, s.asked = false, time.Time{}
}

// isForbidden is for an engine that this user may not use, which is none of their business.
func isForbidden(err error) bool { return errors.Is(err, fs.ErrPermission) }
