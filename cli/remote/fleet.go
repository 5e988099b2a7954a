// Package remote makes one engine of several hosts' engines.
//
// Each host plans and stops by itself. Here a far identity has its host's number in
// its start time, so that equal pids of two hosts never meet.
//
// Its one rule: no host can delay another, or speak for one.
package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/agtree/agtree/cli/remote/wire"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/view"
)

const (
	// hostShift is where a host's number lies in a start time, above any real one.
	hostShift, mostHosts = 54, 255
	// answerTime is how long a host gets for anything but a stop.
	answerTime = 15 * time.Second
)

// Silence is the error for a host that could not be asked, or whose answer was lost.
type Silence struct {
	Host  string
	Cause error
}

func (s *Silence) Error() string { return fmt.Sprintf("host %s did not answer: %v", s.Host, s.Cause) }

// Fleet is safe for concurrent use.
type Fleet struct {
	hosts []*host
	// Planned is sent on when a preview has arrived, and Changed when a host has come, gone or been acted on.
	Planned, Changed chan struct{}
	// Interval is how often Refresh expects to be called.
	Interval time.Duration

	ctx   context.Context
	close context.CancelFunc
}

// New names hosts, and connects to none yet. The one called local has this engine.
func New(names []string, c *config.Config, local Engine, opening wire.Opening) (*Fleet, error) {
	f := &Fleet{Planned: make(chan struct{}, 1), Changed: make(chan struct{}, 1), Interval: c.Interval}
	f.ctx, f.close = context.WithCancel(context.Background())
	for _, name := range names {
		if f.hostNamed(name) != nil {
			continue
		}
		if len(f.hosts) == mostHosts {
			return nil, fmt.Errorf("that is over %d hosts; the metrics of `agtree watch` are for so many", mostHosts)
		}
		if name == view.Local {
			f.hosts = append(f.hosts, &host{Engine: local, name: name})
			continue
		}
		command, err := c.HostCommand(name)
		if err != nil {
			return nil, err
		}
		opening.Host = name
		number := hostNumber(len(f.hosts) + 1)
		f.hosts = append(f.hosts, &host{Engine: newFar(f, number, command, opening), name: name, number: number})
	}
	return f, nil
}

func (f *Fleet) hostNamed(name string) *host {
	for _, h := range f.hosts {
		if h.name == name {
			return h
		}
	}
	return nil
}

// Close cuts every link. A far stop that has begun goes on.
func (f *Fleet) Close() { f.close() }

func nudge(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

// each asks some hosts at once.
func each[T any](hosts []*host, ask func(*host) (T, error)) ([]T, []error) {
	answers, failures := make([]T, len(hosts)), make([]error, len(hosts))
	var all sync.WaitGroup
	for i, h := range hosts {
		all.Go(func() { answers[i], failures[i] = ask(h) })
	}
	all.Wait()
	return answers, failures
}

func isSilence(err error) bool {
	_, silent := errors.AsType[*Silence](err)
	return silent
}

func (f *Fleet) hostOf(id view.ID) (*host, error) {
	for _, h := range f.hosts {
		if h.number == numberIn(id) {
			return h, nil
		}
	}
	return nil, view.NotFound("it is no process of any host")
}

// withoutSilence returns why a host was silent, for a place that names the host already.
func withoutSilence(err error) error {
	if silence, isSilent := errors.AsType[*Silence](err); isSilent {
		return silence.Cause
	}
	return err
}
