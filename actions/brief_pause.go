package actions

import (
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// BriefPause keeps a job from growing while its fate is decided. It takes no look and logs nothing, so whoever
// adds to it must call Resume. The zero value is ready, and safe for concurrent use.
type BriefPause struct {
	mutex sync.Mutex
	// paused has parents first.
	paused []*kernel.Handle
	met    map[proctable.ID]bool
}

// Add pauses what a stop of a request would take, as of a forest. It leaves what any other pause would.
func (b *BriefPause) Add(f *model.Forest, r Request) error {
	plan, err := NewPlan(f, nil, r)
	if err != nil {
		return err
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.met == nil {
		b.met = map[proctable.ID]bool{}
	}
	c := controller{Control: view.Control{Action: view.Pause}, met: b.met}
	for _, n := range plan.Targets {
		if b.met[n.ID] || n.State == 'T' || c.whyNotPaused(n) != "" {
			continue
		}
		if handle, err := kernel.NewHandle(kernel.Real, n.ID); err == nil && handle.Signal(unix.SIGSTOP) == nil {
			b.met[n.ID] = true
			b.paused = append(b.paused, handle)
		}
	}
	return nil
}

// Renew pauses them all again, after a stop has let them run to act on its signals.
func (b *BriefPause) Renew() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, handle := range b.paused {
		_ = handle.Signal(unix.SIGSTOP) // most have exited
	}
}

// Keep leaves them paused, whoever calls Resume.
func (b *BriefPause) Keep() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.paused = nil
}

// Resume continues those that are still there.
func (b *BriefPause) Resume() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	for _, handle := range slices.Backward(b.paused) { // so that no parent wakes to find a child stopped
		_ = handle.Signal(unix.SIGCONT)
	}
	b.paused, b.met = nil, nil
}
