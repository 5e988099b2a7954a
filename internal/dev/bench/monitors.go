package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/agtree/agtree/internal/dev/stage"
	"github.com/agtree/agtree/internal/dev/stage/scene"
)

const (
	columns, rows = 200, 50
	warmUp        = 4 * time.Second
	btopConfig    = "shown_boxes = \"proc\"\nproc_tree = True\nupdate_ms = 1000\n"
)

type monitor struct {
	argv []string
	// first is text that comes with the first frame that lists processes.
	first string
}

type cost struct {
	cpuPerSecond, firstFrame, key time.Duration
	peakMB                        float64
}

func compare(s *stage.Stage, population []scene.Proc) {
	s.Start(population...)
	s.Write(".config/btop/btop.conf", btopConfig)
	fmt.Printf("%-8s %12s %14s %9s\n", "", "CPU ms per s", "first frame ms", "peak MB")
	ours := monitor{[]string{"agtree"}, "claude"}.measure(s)
	ls := timeCommand(s, 7, "agtree", "ls")
	if *peers {
		htop := monitor{[]string{"htop", "-t", "-d", "10"}, "bench"}.measure(s)
		btop := monitor{[]string{"btop"}, "bench"}.measure(s)
		fmt.Printf("CPU against htop 1/%.1f, against btop 1/%.1f\n",
			ms(htop.cpuPerSecond)/ms(ours.cpuPerSecond), ms(btop.cpuPerSecond)/ms(ours.cpuPerSecond))
		fmt.Printf("ps axf %.0f ms, ", ms(timeCommand(s, 7, "ps", "axf")))
	}
	fmt.Printf("agtree ls %.0f ms; a key to its frame %.0f ms at worst\n", ms(ls), ms(ours.key))
}

func (m monitor) start(s *stage.Stage) (*stage.Terminal, time.Duration) {
	t := s.NewTerminal(columns, rows, m.argv...)
	return t, t.Time(m.first, t.Begin)
}

func end(s *stage.Stage, t *stage.Terminal) {
	s.Must(t.Process.Kill())
	t.Exited()
	t.HangUp()
}

func (m monitor) measure(s *stage.Stage) (c cost) {
	c.firstFrame, _ = repeat(5, func() time.Duration {
		t, took := m.start(s)
		end(s, t)
		return took
	})
	t, _ := m.start(s)
	defer end(s, t)
	c.cpuPerSecond = cpuPerSecond(t.Process.Pid)

	if m.argv[0] == "agtree" {
		// Each filter makes all the rows again, which is the most that a key does.
		_, c.key = repeat(25, func() time.Duration {
			t.Type("/")
			took := t.Time("Nothing matches", func() { t.Type("~") })
			time.Sleep(37 * time.Millisecond) // so as not to fall in step with the refresh
			took = max(took, t.Time("claude", func() { t.Type("\x7f") }))
			t.Type("\r")
			return took
		})
	}
	c.peakMB = peakMB(t.Process.Pid)
	fmt.Printf("%-8s %12.1f %14.0f %9.1f\n", m.argv[0], ms(c.cpuPerSecond), ms(c.firstFrame), c.peakMB)
	return c
}

func peakMB(pid int) float64 {
	return float64(statusNumber(fmt.Sprintf("/proc/%d/status", pid), `VmHWM:\s*(\d+)`)) / 1024
}

func cpuPerSecond(pid int) time.Duration {
	time.Sleep(warmUp)
	before, began := cpuTime(pid), time.Now()
	time.Sleep(*window)
	return time.Duration(float64(cpuTime(pid)-before) / time.Since(began).Seconds())
}

// cpuTime is user and system time, to the nanosecond where the kernel keeps schedstat.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		total += time.Duration(statusNumber(path, `^(\d+)`))
	}
	user, _ := strconv.Atoi(stage.Stat(pid, 14))
	system, _ := strconv.Atoi(stage.Stat(pid, 15))
	return max(total, time.Duration(user+system)*10*time.Millisecond)
}

func statusNumber(path, pattern string) (n int) {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		n, _ = strconv.Atoi(string(match[1]))
	}
	return n
}
