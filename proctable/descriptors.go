package proctable

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// displayAge is how old the state of a socket may be on a display.
const displayAge = 4 * time.Second

// Descriptors reads what processes hold open. It reads a process again only
// if that process has run since. It is safe for concurrent use.
type Descriptors struct {
	mutex  sync.Mutex
	source descriptorSource
	known  map[ID]reading
	// holders remembers the search among strangers for each far end, so that a display makes it once.
	holders map[End]strangerSearch
}

// descriptorSource is what each system supplies.
type descriptorSource interface {
	holdings(pid int) *Holdings
	// sockets says what a process's sockets lead to. Nothing in the answer is from before since, on the boot clock.
	sockets(pid int, h *Holdings, since time.Duration) []Channel
}

type reading struct {
	*Holdings
	// clock is the process's CPU clock just before it was read.
	clock time.Duration
	// began is that of the snapshot for which it was read.
	began time.Duration
}

// NewDescriptors returns Descriptors that have read nothing yet.
func NewDescriptors() *Descriptors { return newDescriptors(newDescriptorSource()) }

func newDescriptors(source descriptorSource) *Descriptors {
	return &Descriptors{source: source, known: map[ID]reading{}, holders: map[End]strangerSearch{}}
}

// Holdings returns what a process holds. For a refresh it reads nothing, and
// returns what was last read, or nil.
func (d *Descriptors) Holdings(s *Snapshot, p *Process) *Holdings {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.holdings(s, p)
}

func (d *Descriptors) holdings(s *Snapshot, p *Process) *Holdings {
	if s.Refreshed {
		return d.known[p.ID].Holdings
	}
	return d.current(s, p)
}

// Channels returns a process's pipes and sockets. A listener is followed by every connection to it.
func (d *Descriptors) Channels(s *Snapshot, p *Process) []Channel {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.channels(s, p)
}

func (d *Descriptors) channels(s *Snapshot, p *Process) []Channel {
	held := d.holdings(s, p)
	if held == nil {
		held = d.current(s, p)
	}
	since := s.Began
	if s.Refreshed {
		since -= displayAge
	}
	if !held.HasSockets() {
		return held.Pipes
	}
	return slices.Concat(held.Pipes, d.source.sockets(p.PID, held, since))
}

// now is current for a caller that does not hold the mutex.
func (d *Descriptors) now(s *Snapshot, p *Process) *Holdings {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.current(s, p)
}

var nothingHeld = &Holdings{}

// current returns what a process holds now.
func (d *Descriptors) current(s *Snapshot, p *Process) *Holdings {
	if p.Kernel || p.Zombie() {
		return nothingHeld
	}
	clock := p.CPUClock()
	if was, isKnown := d.known[p.ID]; isKnown && clock != 0 && clock == was.clock {
		return was.Holdings
	}
	if len(d.known) > 2*len(s.Processes) {
		maps.DeleteFunc(d.known, func(id ID, _ reading) bool { return !s.Has(id) })
	}
	held := d.source.holdings(p.PID)
	d.known[p.ID] = reading{held, clock, s.Began}
	return held
}
