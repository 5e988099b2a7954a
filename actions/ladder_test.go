package actions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/agtree/agtree/view"
)

const never = time.Hour

// climb runs a ladder on a fake clock, and returns when each rung began.
func climb(t view.Timing, headExits, allExit, forced time.Duration) (trace []string, end time.Duration) {
	l := newLadder(t)
	for now := time.Duration(0); ; now += 10 * time.Millisecond {
		before := l.rung
		if l = l.next(observation{now, now >= headExits, now >= allExit, now >= forced}); l.rung != before {
			trace = append(trace, fmt.Sprint(l.rung, " ", now))
		}
		if l.rung == view.Done {
			return trace, now
		}
	}
}

func TestLadder(t *testing.T) {
	const s = time.Second
	budget := func(d time.Duration) view.Timing {
		return view.Timing{Grace: view.DefaultTiming.Grace, KillGrace: view.DefaultTiming.KillGrace, Budget: d}
	}
	for name, c := range map[string]struct {
		timing                     view.Timing
		headExits, allExit, forced time.Duration
		want                       string
	}{
		"a head that lives on":        {view.DefaultTiming, never, 8 * s, never, "cancel 0s, TERM 5s, KILL 7s, done 8s"},
		"the head exits":              {view.DefaultTiming, s, 4 * s, never, "cancel 0s, TERM 1s, KILL 3s, done 4s"},
		"there is no head":            {view.DefaultTiming, 0, s, never, "TERM 0s, done 1s"},
		"all exit":                    {view.DefaultTiming, s, s, never, "cancel 0s, done 1s"},
		"all have exited already":     {view.DefaultTiming, 0, 0, 0, "done 0s"},
		"force kills once":            {view.DefaultTiming, s, 6 * s, 0, "KILL 0s, done 6s"},
		"force on the way":            {view.DefaultTiming, never, 3 * s, 2 * s, "cancel 0s, KILL 2s, done 3s"},
		"the default budget ends it":  {view.DefaultTiming, never, never, never, "cancel 0s, TERM 5s, KILL 7s, done 9s"},
		"a small budget shrinks both": {budget(2800 * time.Millisecond), never, never, never, "cancel 0s, TERM 1.5s, KILL 2.1s, done 2.8s"},
		"a large one stretches none":  {budget(20 * s), never, never, never, "cancel 0s, TERM 5s, KILL 7s, done 20s"},
	} {
		if trace, _ := climb(c.timing, c.headExits, c.allExit, c.forced); strings.Join(trace, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, trace, c.want)
		}
	}
}

func TestTheBudgetBoundsAnyLadderButNeverSkipsKill(t *testing.T) {
	duration := func(least int) *rapid.Generator[time.Duration] {
		return rapid.Map(rapid.IntRange(least, 1000), func(n int) time.Duration { return time.Duration(n) * 10 * time.Millisecond })
	}
	for seed := range 300 {
		timing := view.Timing{Grace: duration(0).Example(seed), KillGrace: duration(0).Example(seed + 1000), Budget: duration(10).Example(seed + 2000)}
		trace, end := climb(timing, duration(0).Example(seed+3000), never, never)
		if end != timing.Budget || !strings.HasPrefix(trace[len(trace)-2], "KILL") {
			t.Fatalf("%+v: %v", timing, trace)
		}
	}
}
