package proctable

import (
	"slices"
	"testing"
	"time"
)

const forkRSS, forkFootprint, readTime = 900 << 20, 100 << 20, 20 * time.Millisecond

func forksOf(programs ...string) (loads []Load) {
	for i, program := range programs {
		loads = append(loads, Load{Process: &Process{ID: ID{PID: 1 + i}, RSS: forkRSS - int64(i), Details: &Details{Exe: program}}})
	}
	return loads
}

func scaleThat(read func()) *Scale {
	return &Scale{footprint: func(int) (int64, bool) { read(); return forkFootprint, true }}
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
		sizes := scaleThat(c.read).Weigh(forksOf("a", "a", "a", "a", "a", "a"), Budget{3 * readTime, c.overtime}, true)
		if slices.ContainsFunc(sizes, isEstimate) == c.allRead {
			t.Errorf("%s: %v", name, sizes)
		}
	}
}

func TestAForkThatIsNotReadWeighsAsOneThatIs(t *testing.T) {
	scale, loads, reads := scaleThat(func() {}), forksOf("a", "a", "a", "b", "b", "c"), 0
	kins := scale.sample(scale.due(loads, time.Now()), func() bool { reads++; return reads <= 2 }, 0)
	var got []int64
	for _, size := range scale.Weigh(loads, Budget{}, true) {
		got = append(got, size.Bytes)
	}
	if want := append(slices.Repeat([]int64{forkFootprint}, 5), loads[5].RSS); !slices.Equal(got, want) || len(kins) != 2 {
		t.Errorf("%v, from %d samples", got, len(kins))
	}
	if due := scale.due(loads, time.Now().Add(-time.Hour)); len(due) != 4 {
		t.Errorf("a display would go on to read %d", len(due))
	}
}

func TestOneThatSharesNothingDoesNotStandForForks(t *testing.T) {
	footprints, loads := []int64{forkRSS, forkFootprint, forkRSS}, forksOf("a", "a", "a", "a", "a")
	reads, scale := 0, &Scale{}
	scale.footprint = func(pid int) (int64, bool) { reads++; return footprints[pid-1], true }
	isLeft := func() bool { return reads < len(footprints) }
	scale.weighRest(scale.sample(scale.due(loads, time.Now()), isLeft, 0)[0], isLeft)
	want := append(slices.Clone(footprints), forkFootprint, forkFootprint)
	if got := scale.Weigh(loads, Budget{}, true); !slices.EqualFunc(got, want, func(s Size, bytes int64) bool { return s.Bytes == bytes }) {
		t.Error(got)
	}
}

func TestAFreshReadingWaitsForOneInFlight(t *testing.T) {
	scale := scaleThat(func() {})
	scale.busy.Store(true)
	time.AfterFunc(readTime, func() { scale.busy.Store(false) })
	if sizes := scale.Weigh(forksOf("a", "a"), Budget{Time: time.Minute}, true); slices.ContainsFunc(sizes, isEstimate) {
		t.Error(sizes)
	}
}
