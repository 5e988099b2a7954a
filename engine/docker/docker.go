// Package docker asks the Docker and Podman engines of this machine what they run, and stops a container.
//
// Its one rule: it connects only to a local socket whose engine is running, and an engine that hangs costs a note.
package docker

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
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
	listTime, commandTime = 2500 * time.Millisecond, 12 * time.Second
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

// Engines are those of one machine. It is safe for concurrent use.
type Engines struct {
	// NoCommands keeps it from starting Podman's command, for a process that reaps or stops all its children.
	NoCommands bool

	mutex sync.Mutex
	// sources are by their sockets.
	sources map[string]*source
	finder  finder
	clients clients
	samples map[string]sample
	closed  bool
}

// See returns what the engines that run in a snapshot have. The listener is for Followed.
func (e *Engines) See(snapshot *proctable.Snapshot, freshness Freshness, listener Listener) (seen model.Engines) {
	sources := e.track(snapshot)
	if len(sources) == 0 {
		return seen
	}
	e.mutex.Lock()
	seen.Clients = e.clients.in(snapshot) // at once, since a detached one is about to exit
	e.mutex.Unlock()

	var all sync.WaitGroup
	for _, s := range sources {
		all.Go(func() { s.ask(freshness, listener) })
	}
	all.Wait()
	for _, s := range sources {
		s.addTo(&seen, freshness)
	}
	seen.Containers = distinct(seen.Containers)
	return seen
}

// distinct makes one of a container that several sockets lead to, and puts the oldest first.
func distinct(listed []model.ContainerFacts) (containers []model.ContainerFacts) {
	places := map[string]int{}
	for _, c := range listed {
		if at, isMet := places[c.ID]; isMet {
			containers[at].Sockets = append(containers[at].Sockets, c.Sockets...)
			continue
		}
		places[c.ID], containers = len(containers), append(containers, c)
	}
	slices.SortStableFunc(containers, func(a, b model.ContainerFacts) int { return a.Created.Compare(b.Created) })
	return containers
}

// track keeps one source for each engine that runs, and returns them by name.
func (e *Engines) track(snapshot *proctable.Snapshot) []*source {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.closed {
		return nil
	}
	found := e.finder.find(snapshot)
	if e.needsCommand(found) {
		found.endpoints[""] = endpoint{name: podman, isNative: true}
	}
	if e.sources == nil {
		e.sources, e.samples = map[string]*source{}, map[string]sample{}
	}
	for socket, s := range e.sources {
		if _, runs := found.endpoints[socket]; !runs {
			s.cancel()
			delete(e.sources, socket)
		}
	}
	for socket, at := range found.endpoints {
		if e.sources[socket] == nil {
			e.sources[socket] = newSource(at)
		}
	}
	if s := e.sources[""]; s != nil {
		s.noteMonitored(found.monitored)
	}
	return e.sorted()
}

func (e *Engines) sorted() []*source {
	return slices.SortedFunc(maps.Values(e.sources), func(a, b *source) int { return cmp.Compare(a.name, b.name) })
}

// needsCommand is for a Podman that has containers, but no service.
func (e *Engines) needsCommand(found running) bool {
	if len(found.monitored) == 0 || e.NoCommands {
		return false
	}
	for _, at := range found.endpoints {
		if at.name == podman {
			return false
		}
	}
	if e.sources[""] != nil {
		return true
	}
	_, err := exec.LookPath(podman)
	return err == nil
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

// Describe says of each engine that runs whether it can be used.
func (e *Engines) Describe(snapshot *proctable.Snapshot) (working, failing []string) {
	e.See(snapshot, Now, Listener{})
	for _, s := range e.track(snapshot) {
		s.mutex.Lock()
		switch {
		case s.trouble == nil:
			working = append(working, s.title())
		case errors.Is(s.trouble, fs.ErrPermission):
			failing = append(failing, "this user may not use "+s.title())
		case !s.isOutOfUse():
			failing = append(failing, fmt.Sprintf("%s: %v", s.title(), s.trouble))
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
