package proctable

import (
	"slices"
	"testing"
	"time"
)

const forkRSS, forkFootprint, readTime = 900 << 20, 100 << 20, 20 * time.Millisecond

func forks(n int) (loads []Load) {
	for i := range n {
		loads = append(loads, Load{Process: &Process{ID: ID{PID: 1 + i}, RSS: forkRSS - int64(i), Details: &Details{Exe: "a"}}})
	}
	return loads
}

func scaleThat(read func()) *Scale {
	return &Scale{footprint: func(int) (Footprint, bool) { read(); return unshared(forkFootprint), true }}
}

func isEstimate(s Size) bool { return !s.IsRead }

func TestWaitingForACoreIsMadeUpInOvertime(t *testing.T) {
	waits := func() { time.Sleep(readTime) }
	works := func() {
		for until := ownCPU() + readTime; ownCPU() < until; {
			_ = time.Now()
		}
	}
	for name, c := range map[string]struct {
		read     func()
		overtime time.Duration
		allRead  bool
	}{
		"waiting, with overtime": {waits, time.Minute, true},
		"waiting, with none":     {waits, 0, false},
		"working":                {works, time.Minute, false},
	} {
		sizes := scaleThat(c.read).Weigh(forks(6), Budget{Time: 3 * readTime, Overtime: c.overtime}, true)
		if slices.ContainsFunc(sizes, isEstimate) == c.allRead {
			t.Errorf("%s: %v", name, sizes)
		}
	}
}

func TestAFreshReadingWaitsForOneInFlight(t *testing.T) {
	scale := scaleThat(func() {})
	scale.busy.Store(true)
	time.AfterFunc(readTime, func() { scale.busy.Store(false) })
	if sizes := scale.Weigh(forks(2), Budget{Time: time.Minute}, true); slices.ContainsFunc(sizes, isEstimate) {
		t.Error(sizes)
	}
}
