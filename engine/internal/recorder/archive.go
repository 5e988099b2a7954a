package recorder

import (
	"bytes"
	"fmt"
	"time"

	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/view"
)

const (
	// backlog is how many listings wait for a disk that is slow. Any more are dropped.
	backlog = 16
	// mostUnwritten is how many bytes wait for room on a full disk.
	mostUnwritten = 1 << 20
	// lastWrite is how long Close waits.
	lastWrite = 2 * time.Second
)

// Archive records listings in a store, on a goroutine of its own, while no other agtree has a better claim to.
type Archive struct {
	store  *store.Store
	warn   func(error)
	looks  chan Look
	closed chan struct{}
	done   chan struct{}

	// Only its goroutine uses the rest.
	recorder  Recorder
	bounds    history.Bounds
	unwritten []byte
	isFailing bool
}

// Look is one listing, with who has made it and how often that is done.
type Look struct {
	Listing  *view.Listing
	By       store.Recorder
	Interval time.Duration
	// IsRepeat means that only its time is new.
	IsRepeat bool
}

// Open starts an Archive. Warn hears when it begins to fail.
func Open(s *store.Store, warn func(error)) *Archive {
	a := &Archive{store: s, warn: warn, looks: make(chan Look, backlog), closed: make(chan struct{}), done: make(chan struct{})}
	go a.run()
	return a
}

// Add never waits.
func (a *Archive) Add(look Look) {
	select {
	case a.looks <- look:
	default:
	}
}

// Close writes what is not complete yet, unless the disk hangs.
func (a *Archive) Close() {
	close(a.closed)
	select {
	case <-a.done:
	case <-time.After(lastWrite):
	}
}

func (a *Archive) run() {
	defer close(a.done)
	a.recorder.Exits = NewExits()
	for {
		select {
		case look := <-a.looks:
			a.add(look)
		case <-a.closed:
			for len(a.looks) > 0 {
				a.add(<-a.looks)
			}
			a.write(a.recorder.Flush())
			return
		}
	}
}

func (a *Archive) add(look Look) {
	if look.IsRepeat {
		a.recorder.Pass(look.Listing.Time.Time)
		return
	}
	a.bounds = look.By.Bounds
	if a.bounds.Age > 0 && a.store.ClaimHistory(look.By) {
		a.write(a.recorder.Add(look.Listing, look.Interval))
	} else {
		a.write(a.recorder.Flush())
	}
}

func (a *Archive) write(records []history.Record) {
	a.unwritten = append(a.unwritten, history.Lines(records)...)
	if a.bounds.Age == 0 {
		a.unwritten = nil
	}
	if over := len(a.unwritten) - mostUnwritten; over > 0 {
		_, a.unwritten, _ = bytes.Cut(a.unwritten[over:], []byte("\n"))
	}
	if len(a.unwritten) == 0 {
		return
	}
	var err error
	if a.unwritten, err = a.store.AppendHistory(a.unwritten, a.bounds); err != nil && !a.isFailing {
		a.warn(fmt.Errorf("history cannot be written, and waits in memory: %w", err))
	}
	a.isFailing = err != nil
}
