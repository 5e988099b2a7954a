package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/cli/watch"
	"github.com/agtree/agtree/cli/watch/metrics"
	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/view"
)

const benchRules = `grace = "10ms"
kill_grace = "10ms"
[[rule]]
when = "leftover"
do = "stop"
[[rule]]
when = "agent mem:8G"
do = "notify"
`

// unattended measures `agtree watch` beside the console, each as it is by default, and `agtree status`.
func unattended(s *stage.Stage) {
	s.Write(".config/agtree/config.toml", benchRules)
	defer s.Write(".config/agtree/config.toml", "")
	for _, size := range []int{1000, 10000} {
		populate(s, mixed(size))
		t, _ := console.start(s)
		shown := cpuPerSecond(t.Process.Pid)
		end(s, t)
		t, _ = monitor{[]string{"agtree", "watch", "--listen", ":0"}, "agent-started"}.start(s)
		watcher, peak := cpuPerSecond(t.Process.Pid), peakMB(t.Process.Pid)
		end(s, t)
		fmt.Printf("%d processes: watch %.1f ms per s and %.1f MB, the console %.1f ms per s; status %.1f ms\n",
			size, ms(watcher), peak, ms(shown), ms(timeCommand(s, 21, "agtree", "status")))
		s.Empty()
	}
}

// runawayRule measures what the rule out-of-memory adds to a watcher that has plenty of memory.
// The difference is small, so the two run at the same time, each with a home of its own.
func runawayRule(s *stage.Stage) {
	const rule = "[[rule]]\nwhen = 'is:runaway'\ndo = 'stop'\n"
	start := func(home, rules string) *stage.Terminal {
		s.Write(home+"/.config/agtree/config.toml", rules)
		t, _ := monitor{[]string{"env", "HOME=" + s.Home + "/" + home, "agtree", "watch"}, "agent-started"}.start(s)
		time.Sleep(time.Second + time.Second/2) // so that their looks do not fall together
		return t
	}
	for _, size := range []int{200, 1000} {
		populate(s, mixed(size))
		without, with := start("without", benchRules), start("with", benchRules+rule)
		time.Sleep(warmUp)
		beforeWithout, beforeWith := cpuTime(without.Process.Pid), cpuTime(with.Process.Pid)
		time.Sleep(time.Minute)
		fmt.Printf("%d processes: watch %.2f ms per s, and %.2f with the rule\n", size,
			ms(cpuTime(without.Process.Pid)-beforeWithout)/60, ms(cpuTime(with.Process.Pid)-beforeWith)/60)
		end(s, without)
		end(s, with)
		s.Empty()
	}
}

// endurance runs a watcher in this process with no pause between looks, while agents keep starting and leaving something behind.
func endurance(s *stage.Stage) {
	const looks, step = 100_000, 20_000
	s.Write(".config/agtree/config.toml", benchRules)
	defer s.Write(".config/agtree/config.toml", "")
	crashes := s.Command("sh", "-c", `while :; do sh "$0"; done`, s.Write("claude", "CLAUDE_PID=$$ setsid sleep 60 >/dev/null 2>&1 & sleep .1"))
	defer s.Begin(crashes)()
	defer func() { _ = crashes.Process.Kill() }()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c, err := config.Load()
	s.Must(err)
	e, err := engine.Open(ctx, engine.Options{Tag: true})
	s.Must(err)
	defer e.Close()
	var looked, stopped atomic.Int64
	watch.Run(ctx, watch.Options{
		Engine: e, Config: c, Interval: time.Nanosecond, Metrics: metrics.New(), Say: func(message string) { fmt.Println(message) },
		Print: func(e view.Event) {
			if e.Kind == view.StopEnded {
				stopped.Add(1)
			}
		},
		Looked: func() {
			if n := looked.Add(1); n%step == 0 {
				var heap runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&heap)
				open, _ := os.ReadDir("/proc/self/fd")
				fmt.Printf("%6d looks, %4d stops: heap %.2f MB, RSS %.1f MB, %d descriptors, %d goroutines\n", n, stopped.Load(),
					float64(heap.HeapAlloc)/(1<<20), float64(statusNumber("/proc/self/status", `VmRSS:\s*(\d+)`))/1024, len(open), runtime.NumGoroutine())
			}
			if looked.Load() == looks {
				cancel()
			}
		},
	})
}
