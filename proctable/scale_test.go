package proctable

import (
	"slices"
	"testing"
	"time"
)

func TestWaitingForACoreIsMadeUpInOvertime(t *testing.T) {
	const rss, footprint, step = 900 << 20, 100 << 20, 20 * time.Millisecond
	var loads []Load
	for pid := range 6 {
		loads = append(loads, Load{Process: &Process{ID: ID{PID: 1 + pid}, RSS: rss, Details: unread}})
	}
	waits := func() { time.Sleep(step) }
	works := func() {
		for until := ownCPU() + step; ownCPU() < until; {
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
		scale := Scale{footprint: func(int) (int64, bool) { c.read(); return footprint, true }}
		if sizes := scale.Weigh(loads, Budget{3 * step, c.overtime}, true); slices.Contains(sizes, rss) == c.allRead {
			t.Errorf("%s: %v", name, sizes)
		}
	}
}
