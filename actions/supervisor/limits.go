package supervisor

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Memory must be over its limit in so many checks in a row. While forks come and go, one check can count a shared page twice.
const memoryChecks, recheckAfter = 4, 30 * time.Millisecond

const (
	// limitEvery is how often a contained tree is measured, at most.
	limitEvery = 200 * time.Millisecond
	// unmeasuredTime is how long measuring may fail before that counts as a breach: a limit must not lapse in silence.
	unmeasuredTime = 3 * time.Second
)

// limits returns what fires when a limit is passed. With none set, and no report to write, nothing polls.
func (m *monitor) limits() (deadline <-chan time.Time, breach <-chan string) {
	if m.Deadline > 0 {
		deadline = time.After(m.Deadline)
	}
	hasLimit := m.MaxProcs > 0 || m.MaxMem > 0
	causes := make(chan string, 1)
	if hasLimit || m.ReportFile != "" {
		go func() { causes <- m.awaitBreach(m.connect, &m.peak) }()
	}
	if !hasLimit {
		return deadline, nil // a tree that cannot be measured only costs the report its figure
	}
	return deadline, causes
}

// awaitBreach returns why the command must be stopped, once it must. Until then it keeps the peak of its memory.
func (c Containment) awaitBreach(connect Connect, peak *atomic.Int64) string {
	const unchecked = "its limits cannot be checked: "
	tree, err := connect(c.Config, proctable.ID{})
	if err != nil {
		return unchecked + err.Error()
	}
	for measured, over := time.Now(), 0; ; {
		began := time.Now()
		processes, memory, err := tree.Measure()
		peak.Store(max(peak.Load(), memory))
		switch {
		case errors.Is(err, view.ErrRefused), err != nil && time.Since(measured) > unmeasuredTime:
			return unchecked + err.Error()
		case err != nil:
		case c.MaxProcs > 0 && processes > c.MaxProcs:
			return fmt.Sprintf("it had %s, over --max-procs %d", text.Count(processes, "process"), c.MaxProcs)
		case c.MaxMem > 0 && memory > c.MaxMem:
			over++
			if over < memoryChecks {
				time.Sleep(recheckAfter)
				continue
			}
			return fmt.Sprintf("it used %s, over --max-mem %s", text.Size(memory), text.Size(c.MaxMem))
		default:
			measured, over = time.Now(), 0
		}
		time.Sleep(max(limitEvery, 10*time.Since(began)))
	}
}
