package ui

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
)

func TestMain(m *testing.M) { stage.Main(m) }

type footprint struct{ heap, goroutines, descriptors, stored int }

func measure(s *stage.Stage, e *engine.Engine) (f footprint) {
	e.Close() // it stores what it has seen, and can still look
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	descriptors, _ := os.ReadDir("/proc/self/fd")
	s.Must(filepath.Walk(s.Home+"/.local", func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			f.stored += int(info.Size())
		}
		return nil
	}))
	f.heap, f.goroutines, f.descriptors = int(memory.HeapAlloc), runtime.NumGoroutine(), len(descriptors)
	return f
}

func TestThousandsOfRefreshesUnderChurnLeaveNothingBehind(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		agent := s.Write("claude", "for i in $(seq 50000); do sleep 0.01 & sleep 0.011 & sh -c 'sleep 0.01 &'; wait; done")
		s.Must(exec.Command("sh", agent).Start())
		c, err := config.Parse(nil)
		s.Must(err)
		e, err := engine.Open(context.Background(), engine.Options{Warn: func(err error) { panic(err) }})
		s.Must(err)
		clock := time.Now()
		racing := func() time.Time { return clock } // so that the graphs fill, and then stay full
		m := newConsole(context.Background(), Options{Settings: settingsOf(c), Engine: e}, colorprofile.ANSI256, racing)
		m.Update(tea.WindowSizeMsg{Width: 120, Height: 30})
		members := map[string]bool{}
		refresh := func(times int) footprint {
			for range times {
				clock = clock.Add(2 * time.Second)
				m.Update(m.refresh(0)())
				m.screen()
				for _, r := range m.views.list().Rows {
					if r.Process != nil && len(members) < 100 {
						members[r.Process.ID.String()] = true
					}
				}
			}
			return measure(s, e)
		}

		before := refresh(500)
		after := refresh(2000)
		if len(members) < 100 {
			s.Fatalf("only %d members came and went", len(members))
		}
		s.Await(fmt.Sprintf("%+v to come back to %+v", after, before), func() bool {
			now := measure(s, e)
			return now.heap < before.heap+128<<10 && now.goroutines <= before.goroutines && now.descriptors <= before.descriptors && now.stored < 2048
		})
	})
}
