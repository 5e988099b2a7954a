package remote

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/view"
)

var errConnecting = errors.New("connecting")

// far is the engine of another host, at the end of a command. The identities in its listings are qualified by its number.
type far struct {
	fleet   *Fleet
	name    string
	number  hostNumber
	command []string
	opening wire.Opening
	// following starts the refreshes, once a display has asked for one.
	following sync.Once
	// wake asks for a refresh now.
	wake chan struct{}

	mutex sync.Mutex
	link  *link
	query view.Query
	// listing is the latest, as of heard; failure is why there is none newer.
	listing  *view.Listing
	heard    time.Time
	failure  error
	skew     time.Duration
	previews map[string]*preview
	detail   *detail
}

func newFar(f *Fleet, number hostNumber, command []string, opening wire.Opening) *far {
	return &far{
		fleet: f, name: opening.Host, number: number, command: command, opening: opening,
		wake: make(chan struct{}, 1), previews: map[string]*preview{},
	}
}

// connect returns the link. Only a host that nobody follows is dialled here, and only once.
func (h *far) connect() (*link, error) {
	h.mutex.Lock()
	l, failure := h.link, h.failure
	h.mutex.Unlock()
	if l == nil && failure == nil {
		l, failure = dial(h.fleet.ctx, h.command, h.opening)
		h.mutex.Lock()
		h.link, h.failure = l, failure
		h.mutex.Unlock()
	}
	if l == nil {
		return nil, &Silence{h.name, withoutSilence(failure)}
	}
	return l, nil
}

// ask makes one call, and marks all of the answer as this host's.
func (h *far) ask(ctx context.Context, call wire.Call) (wire.Answer, error) {
	if err := call.Check(); err != nil {
		return wire.Answer{}, err
	}
	l, err := h.connect()
	if err != nil {
		return wire.Answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTime)
	defer cancel()
	answer, err := l.call(ctx, call, nil, nil)
	if err != nil {
		return answer, err
	}
	rewriting := wire.Rewriting{Host: h.name}
	h.mutex.Lock()
	if answer.Delta != nil {
		rewriting.ID = h.number.qualify
		if skew := time.Since(answer.Delta.Head.Time.Time); h.listing == nil && skew.Abs() > 5*time.Second {
			h.skew = skew.Round(time.Second)
		}
	}
	rewriting.Skew = h.skew
	h.mutex.Unlock()
	return answer, wire.Rewrite(&answer, rewriting)
}

// Refresh waits for nothing. It returns the latest listing, if there is one, along with why that may be out of date.
func (h *far) Refresh(_ context.Context, q view.Query) (*view.Listing, error) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.following.Do(func() {
		h.query, h.failure = q, errConnecting
		go h.follow(h.fleet.ctx)
	})
	if h.query != q {
		h.query = q
		nudge(h.wake)
	}
	return h.listing, h.trouble()
}

// follow keeps the listing current, and dials again whenever the link is lost.
func (h *far) follow(ctx context.Context) {
	const longestPause = 30 * time.Second
	for pause := time.Second; ctx.Err() == nil; pause = min(2*pause, longestPause) {
		l, err := dial(ctx, h.command, h.opening)
		if err == nil {
			began := time.Now()
			err = h.refreshUntilLost(ctx, l)
			l.cut(err)
			if time.Since(began) > 5*time.Second {
				pause = time.Second
			}
		}
		err = withoutSilence(err)
		h.mutex.Lock()
		h.link, h.failure = nil, err
		clear(h.previews)
		h.mutex.Unlock()
		nudge(h.fleet.Changed)
		if errors.Is(err, errPrompt) { // each try may count as a failed login
			pause = longestPause
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

func (h *far) refreshUntilLost(ctx context.Context, l *link) error {
	var decoder wire.Decoder
	h.mutex.Lock()
	h.link = l
	h.mutex.Unlock()
	for isNews := true; ; {
		h.mutex.Lock()
		query := h.query
		h.mutex.Unlock()
		answer, err := h.ask(ctx, wire.Call{Op: wire.Refresh, Query: query})
		if err != nil {
			return err
		}
		listing, err := decoder.Decode(answer.Delta)
		if err != nil {
			return err
		}
		h.mutex.Lock()
		h.listing, h.heard = listing, time.Now()
		h.failure = nil
		h.mutex.Unlock()
		h.refreshPreviews()
		if isNews {
			nudge(h.fleet.Changed)
		}
		select {
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case <-h.wake:
			isNews = true
		case <-time.After(h.fleet.Interval):
			isNews = false
		}
	}
}

// trouble says why what is known of a followed host may be out of date, or nil. The caller holds the mutex.
func (h *far) trouble() error {
	if h.failure == nil && time.Since(h.heard) > 2*h.fleet.Interval+2*time.Second {
		return errors.New("it is slow to answer")
	}
	return h.failure
}

// check says why a followed host cannot be acted on now.
func (h *far) check() error {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if err := h.trouble(); err != nil {
		return &Silence{h.name, err}
	}
	return nil
}

func (h *far) malformed() error {
	return &Silence{h.name, errors.New("its answer does not hold together")}
}
