package proctable

import (
	"slices"
	"testing"
	"time"
)

const forkRSS, forkFootprint, readTime = 900 << 20, 100 << 20, 20 * time.Millisecond

func forks(n int) (subjects []Subject) {
	for i := range n {
		subjects = append(subjects, Subject{Process: &Process{ID: ID{PID: 1 + i}, RSS: forkRSS - int64(i), Details: &Details{Exe: "a"}}})
	}
	return subjects
}

func sizerThat(read func()) *Sizer {
	return &Sizer{footprint: func(int) (Footprint, bool) { read(); return unshared(forkFootprint), true }}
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
		sizes := sizerThat(c.read).Measure(forks(6), Budget{Time: 3 * readTime, Overtime: c.overtime}, true)
		if slices.ContainsFunc(sizes, isEstimate) == c.allRead {
			t.Errorf("%s: %v", name, sizes)
		}
	}
}

func TestAFreshReadingWaitsForOneInFlight(t *testing.T) {
	sizer := sizerThat(func() {})
	sizer.busy.Store(true)
	time.AfterFunc(readTime, func() { sizer.busy.Store(false) })
	if sizes := sizer.Measure(forks(2), Budget{Time: time.Minute}, true); slices.ContainsFunc(sizes, isEstimate) {
		t.Error(sizes)
	}
}
