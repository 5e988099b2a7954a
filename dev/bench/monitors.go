package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/dev/stage"
)

const (
	columns, rows = 200, 50
	warmUp        = 3 * time.Second
	btopConfig    = "shown_boxes = \"proc\"\nproc_tree = True\nupdate_ms = 1000\n"
)

type monitor struct {
	argv []string
	// first is text that comes with the first frame that lists processes.
	first string
}

var console = monitor{[]string{"agtree"}, "claude"}

type cost struct {
	cpuPerSecond, firstFrame, key time.Duration
	peakMB                        float64
}

var others = []monitor{
	{[]string{"htop", "-d", "10"}, "Command"},
	{[]string{"btop"}, "bench"},
	{[]string{"top", "-d", "1"}, "COMMAND"},
}

// findPeers puts the caller's peers on the stage's PATH, and says which they are.
func findPeers(s *stage.Stage) {
	bin, _, _ := strings.Cut(os.Getenv("PATH"), ":")
	s.Must(os.Setenv("PATH", bin+":"+os.Getenv(pathKnob)))
	s.Need("ps")
	for _, m := range others {
		s.Need(m.argv[0])
		said, _ := s.Command(m.argv[0], "--version").Output()
		version, _, _ := strings.Cut(ansi.Strip(string(said)), "\n")
		fmt.Println(version)
	}
}

func (p population) compare(s *stage.Stage) {
	populate(s, p.trees)
	s.Write(".config/btop/btop.conf", btopConfig)
	monitors, medians := []monitor{console}, []cost{}
	for _, build := range otherBuilds() {
		monitors = append(monitors, monitor{[]string{build}, console.first})
	}
	firstPeer := len(monitors)
	if *peers {
		findPeers(s)
		monitors = append(monitors, others...)
	}
	costs := make([][]cost, len(monitors))
	for range *rounds { // in turn, so that a slow minute of the machine falls on all alike
		for i, m := range monitors {
			costs[i] = append(costs[i], m.measure(s))
		}
	}
	fmt.Printf("%-14s %12s %14s %9s\n", "", "CPU ms per s", "first frame ms", "peak MB")
	for i, m := range monitors {
		c := summarise(costs[i])
		fmt.Printf("%-14s %12.1f %14.0f %9.1f\n", filepath.Base(m.argv[0]), ms(c.cpuPerSecond), ms(c.firstFrame), c.peakMB)
		medians = append(medians, c)
	}
	if *peers {
		cheapest := slices.MinFunc(medians[firstPeer:], func(a, b cost) int { return cmp.Compare(a.cpuPerSecond, b.cpuPerSecond) })
		fmt.Printf("CPU against the cheapest 1/%.1f\n", ms(cheapest.cpuPerSecond)/ms(medians[0].cpuPerSecond))
	}
	fmt.Printf("a key to its frame %.0f ms at worst\n", ms(medians[0].key))
	compareListings(s)
}

// compareListings times the commands that print once. They take turns, as the monitors do.
func compareListings(s *stage.Stage) {
	var commands [][]string
	if *peers {
		commands = append(commands, []string{"ps", "axf"})
	}
	for _, build := range append([]string{"agtree"}, otherBuilds()...) {
		commands = append(commands, []string{build, "ls", "--json"}, []string{build, "ls"}, []string{build, "status"})
	}
	times := make([][]time.Duration, len(commands))
	for range 3 * *rounds {
		for i, argv := range commands {
			times[i] = append(times[i], timeCommand(s, 1, argv...))
		}
	}
	for i, argv := range commands {
		fmt.Printf("%-26s %5.0f ms\n", filepath.Base(strings.Join(argv, " ")), ms(median(times[i])))
	}
}

func otherBuilds() []string {
	return strings.FieldsFunc(*builds, func(r rune) bool { return r == ',' })
}

// summarise takes the median CPU and first frame of some rounds, and the worst of the rest.
func summarise(rounds []cost) (c cost) {
	var cpu, first []time.Duration
	for _, round := range rounds {
		cpu, first = append(cpu, round.cpuPerSecond), append(first, round.firstFrame)
		c.key, c.peakMB = max(c.key, round.key), max(c.peakMB, round.peakMB)
	}
	c.cpuPerSecond, c.firstFrame = median(cpu), median(first)
	return c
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
	t, firstFrame := m.start(s)
	defer end(s, t)
	c.firstFrame, c.cpuPerSecond = firstFrame, cpuPerSecond(t.Process.Pid)

	if m.argv[0] == "agtree" {
		profile(s, t.Process.Pid)
	}
	if m.first == console.first { // any build of agtree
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
	return c
}

func profile(s *stage.Stage, pid int) {
	if *perf != "" {
		data := filepath.Join(*perf, "perf.data")
		s.Begin(s.Command("perf", "--buildid-dir", *perf, "record", "-g", "-F", "5000", "-o", data, "-p", strconv.Itoa(pid), "--", "sleep", fmt.Sprint(window.Seconds())))().Want(0)
	}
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

// cpuTime is user and system time, to the nanosecond where the kernel keeps schedstat, with that of the commands that it has run.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, path := range threads {
		total += time.Duration(statusNumber(path, `^(\d+)`))
	}
	ticks := func(user, system int) time.Duration {
		u, _ := strconv.Atoi(stage.Stat(pid, user))
		s, _ := strconv.Atoi(stage.Stat(pid, system))
		return time.Duration(u+s) * 10 * time.Millisecond
	}
	return max(total, ticks(14, 15)) + ticks(16, 17)
}

func statusNumber(path, pattern string) (n int) {
	text, _ := os.ReadFile(path)
	if match := regexp.MustCompile(pattern).FindSubmatch(text); match != nil {
		n, _ = strconv.Atoi(string(match[1]))
	}
	return n
}
