// Package containers asks the Docker and Podman engines of this machine what they run, and stops a container.
//
// Its one rule: it connects only to a local socket whose engine is running, and an engine that hangs costs a note.
package containers

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// staleAfter is when an engine is asked again, even if no look needs that; followedFor is the same for one whose events are heard.
	staleAfter, followedFor = 5 * time.Second, 30 * time.Second
	// listTime is how long a look waits for an engine that has answered a ping, and commandTime for Podman's command.
	listTime, commandTime = 2 * time.Second, 12 * time.Second
)

// Freshness is how current a look needs the engines' word to be.
type Freshness uint8

// The freshnesses.
const (
	// Lately waits only for an engine that was never asked.
	Lately Freshness = iota
	// Now asks afresh, but not an engine that has just failed.
	Now
	// Followed never waits, and listens to each engine's events from then on.
	Followed
)

// Listener hears of new containers, on other goroutines.
type Listener struct {
	// Created is called at once, and Described when See has them.
	Created   func(id string)
	Described func()
}

// Engines are those of one machine. It is safe for concurrent use.
type Engines struct {
	// NoCommands keeps it from starting Podman's command, for a process that reaps or stops all its children.
	NoCommands bool

	mutex   sync.Mutex
	sources map[string]*source
	closed  bool
	// served says whether a process other than systemd listened on DOCKER_HOST, as of checked.
	served  bool
	checked time.Time
	weights map[string]weight
}

type weight struct {
	bytes int64
	at    time.Time
}

// See returns what the engines that run in a snapshot have. The listener is for Followed.
func (e *Engines) See(snapshot *proctable.Snapshot, freshness Freshness, listener Listener) (seen model.Engines) {
	sources := e.track(snapshot)
	inParallel(len(sources), func(i int) { sources[i].ask(freshness, listener) })
	for _, s := range sources {
		s.mutex.Lock()
		if s.trouble != nil && !isForbidden(s.trouble) {
			seen.Notes = append(seen.Notes, fmt.Sprintf("containers may be missing, since %s could not be asked: %v", s.title(), s.trouble))
		} else if s.trouble == nil && !s.listed.IsZero() {
			if seen.Listed = append(seen.Listed, s.name); seen.AsOf.IsZero() || s.listed.Before(seen.AsOf) {
				seen.AsOf = s.listed
			}
		}
		for _, c := range s.known {
			if c.Announced = freshness == Followed && s.listening && c.Created.After(s.listeningSince); !c.ended {
				seen.Containers = append(seen.Containers, c.ContainerFacts)
			}
		}
		s.mutex.Unlock()
	}
	slices.SortFunc(seen.Containers, func(a, b model.ContainerFacts) int {
		return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID))
	})
	seen.Containers = slices.CompactFunc(seen.Containers, func(a, b model.ContainerFacts) bool { return a.ID == b.ID })
	return seen
}

func (s *source) title() string {
	if s.name == podman {
		return "Podman"
	}
	return "the engine at " + s.name
}

func (s *source) ask(freshness Freshness, listener Listener) {
	events, hasEvents := s.backend.(*api)
	s.mutex.Lock()
	age, isNew, isBusy, failed := time.Since(s.asked), s.asked.IsZero(), s.pending > 0, s.trouble != nil
	isDue := age > staleAfter && !s.listening || age > followedFor
	if freshness == Followed && hasEvents && !s.listening && !failed && (!s.listed.IsZero() || isNew) {
		s.listening, s.listeningSince = true, time.Now()
		go func() {
			_, done := s.begin() // for the version
			<-done
			s.follow(events, listener)
		}()
		isDue = false
	}
	s.mutex.Unlock()
	switch {
	case freshness == Now && (!failed || isDue && !isBusy) || freshness == Lately && isNew && !isBusy:
		if pinged, done := s.begin(); s.await(pinged, pingTime) {
			s.await(done, map[bool]time.Duration{true: listTime, false: commandTime}[hasEvents])
		}
	case isDue && !isBusy:
		s.begin()
	}
}

// track keeps one source for each engine that runs.
func (e *Engines) track(snapshot *proctable.Snapshot) []*source {
	found := findRunning(snapshot)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if chosen := chosenSocket(); chosen != "" && len(found.sockets) == 0 {
		if time.Since(e.checked) > followedFor || !e.served && time.Since(e.checked) > staleAfter {
			server := proctable.ListenerOn(snapshot, chosen)
			e.served, e.checked = server != nil && server.Name != "systemd", time.Now()
		}
		if e.served {
			found.sockets = map[string]string{chosen: chosen}
		}
	}
	wanted := found.sockets
	if len(found.monitored) > 0 && !e.NoCommands && !slices.Contains(slices.Collect(maps.Values(wanted)), podman) {
		if _, err := exec.LookPath(podman); err == nil || e.sources[""] != nil {
			wanted = map[string]string{"": podman}
			maps.Copy(wanted, found.sockets)
		}
	}
	for socket, s := range e.sources {
		if wanted[socket] == "" {
			s.cancel()
			delete(e.sources, socket)
		}
	}
	if len(wanted) == 0 || e.closed {
		return nil
	}
	for socket, name := range wanted {
		if e.sources[socket] == nil {
			e.add(socket, name)
		}
	}
	if s := e.sources[""]; s != nil {
		if was := s.backend.(*command).monitored.Swap(&found.monitored); was != nil && !maps.Equal(*was, found.monitored) {
			s.mutex.Lock()
			s.asked = time.Now().Add(-followedFor)
			s.mutex.Unlock()
		}
	}
	return slices.SortedFunc(maps.Values(e.sources), func(a, b *source) int { return cmp.Compare(a.name, b.name) })
}

func (e *Engines) add(socket, name string) {
	s := &source{name: name, backend: &command{}, changed: map[string]bool{}}
	if s.ctx, s.cancel = context.WithCancel(context.Background()); socket != "" {
		s.backend = newAPI(socket)
	}
	if e.sources == nil {
		e.sources, e.weights = map[string]*source{}, map[string]weight{}
	}
	e.sources[socket] = s
}

func (e *Engines) source(name string) *source {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, s := range e.sources {
		if s.name == name {
			return s
		}
	}
	return nil
}

// Weigh returns the memory of each container, or 0. It reads that again now and then, and waits for it only if told to.
func (e *Engines) Weigh(containers []model.ContainerFacts, waits bool) []int64 {
	var due []model.ContainerFacts
	e.mutex.Lock()
	maps.DeleteFunc(e.weights, func(_ string, w weight) bool { return time.Since(w.at) > followedFor })
	for _, c := range containers {
		if w := e.weights[c.ID]; time.Since(w.at) > staleAfter {
			due, e.weights[c.ID] = append(due, c), weight{w.bytes, time.Now()}
		}
	}
	e.mutex.Unlock()
	done := make(chan struct{})
	go func() {
		defer close(done)
		inParallel(len(due), func(i int) { e.weigh(due[i]) })
	}()
	if waits {
		select {
		case <-done:
		case <-time.After(pingTime):
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	sizes := make([]int64, len(containers))
	for i, c := range containers {
		sizes[i] = e.weights[c.ID].bytes
	}
	return sizes
}

func (e *Engines) weigh(c model.ContainerFacts) {
	if s := e.source(c.Engine); s != nil {
		ctx, cancel := context.WithTimeout(s.ctx, answerTime)
		defer cancel()
		bytes := s.memory(ctx, c.ID)
		e.mutex.Lock()
		defer e.mutex.Unlock()
		e.weights[c.ID] = weight{bytes, time.Now()}
	}
}

// Describe says of each engine that runs whether it can be used.
func (e *Engines) Describe(snapshot *proctable.Snapshot) (working, failing []string) {
	e.See(snapshot, Now, Listener{})
	for _, s := range e.track(snapshot) {
		s.mutex.Lock()
		switch {
		case isForbidden(s.trouble):
			failing = append(failing, "this user may not use "+s.title())
		case s.trouble != nil:
			failing = append(failing, fmt.Sprintf("%s: %v", s.title(), s.trouble))
		default:
			working = append(working, s.title())
		}
		s.mutex.Unlock()
	}
	return working, failing
}

// Close ends every call and stream.
func (e *Engines) Close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.closed = true
	for _, s := range e.sources {
		s.cancel()
	}
}
