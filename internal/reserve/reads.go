package reserve

import (
	"os"
	"sync/atomic"
	"time"
)

// Within returns what a read that may block gives, if it gives it in time. If not, the read is left to finish by itself.
func Within[T any](patience time.Duration, read func() T) (value T, inTime bool) {
	return within(patience, read, func() {})
}

// within calls ended when the read has, or at once if it could not begin.
func within[T any](patience time.Duration, read func() T, ended func()) (value T, inTime bool) {
	result, late := make(chan T, 1), time.NewTimer(patience)
	defer late.Stop()
	if !Go(patience, func() {
		value := read()
		ended()
		result <- value
	}) {
		ended()
		return value, false
	}
	select {
	case value = <-result:
		return value, true
	case <-late.C:
		return value, false
	}
}

// Alone is Within for reads of which one runs at a time, so that a dead mount costs one thread. While busy is set, it gives up at once.
func Alone[T any](busy *atomic.Bool, patience time.Duration, read func() T) (value T, inTime bool) {
	if busy.Swap(true) {
		return value, false
	}
	return within(patience, read, func() { busy.Store(false) })
}

// Try is Within for a read that may fail. One that is late fails with os.ErrDeadlineExceeded.
func Try[T any](patience time.Duration, read func() (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	r, inTime := Within(patience, func() (r result) {
		r.value, r.err = read()
		return r
	})
	if !inTime {
		r.err = os.ErrDeadlineExceeded
	}
	return r.value, r.err
}
