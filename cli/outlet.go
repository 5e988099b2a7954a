package cli

import (
	"errors"
	"io"
	"sync/atomic"
	"syscall"
	"time"
)

// outletBytes is how much waits for a reader that has stalled, before lines are dropped.
const outletBytes = 4 << 20

// outlet writes whole lines, and never makes their sender wait.
type outlet struct {
	lines   chan []byte
	waiting atomic.Int64
	dropped func()
}

// newOutlet calls closed when the reader has gone.
func newOutlet(w io.Writer, closed, dropped func()) *outlet {
	o := &outlet{lines: make(chan []byte, 4096), dropped: dropped}
	go func() {
		for line := range o.lines {
			if _, err := w.Write(line); errors.Is(err, syscall.EPIPE) {
				closed()
			} else if err != nil {
				dropped()
			}
			o.waiting.Add(-int64(len(line)))
		}
	}()
	return o
}

func (o *outlet) send(line []byte) {
	if before := o.waiting.Add(int64(len(line))) - int64(len(line)); before < outletBytes {
		select {
		case o.lines <- line:
			return
		default:
		}
	}
	o.waiting.Add(-int64(len(line)))
	o.dropped()
}

// flush gives the reader a second to take what is left.
func (o *outlet) flush() {
	for until := time.Now().Add(time.Second); o.waiting.Load() > 0 && time.Now().Before(until); {
		time.Sleep(time.Millisecond)
	}
}
