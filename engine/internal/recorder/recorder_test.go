package recorder

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/engine/store/history"
	"github.com/agtree/agtree/view"
)

const interval = 3 * time.Second

var dusk = time.Now().Add(-time.Hour).Truncate(time.Second)

func at(seconds int) view.Time { return view.At(dusk.Add(time.Duration(seconds) * time.Second)) }

func process(pid int, program string, started int) *view.Process {
	return &view.Process{ID: view.ID{PID: pid, Start: 1}, PID: pid, Program: program, Command: program + " secret", Started: at(started), Memory: 10}
}

func claude(pid int, members ...*view.Process) *view.Agent {
	a := &view.Agent{Title: "claude", Name: "secret", Cwd: "/shop", Core: process(pid, "claude", 0), Processes: members}
	a.ID, a.PID = a.Core.ID, pid
	return a
}

// record has a listing made for every third second up to the last, and is then killed.
func record(last int, look func(second int, l *view.Listing)) (lines []byte) {
	var r Recorder
	for second := 0; second <= last; second += 3 {
		l := &view.Listing{Time: at(second)}
		look(second, l)
		lines = append(lines, history.Lines(r.Add(l, interval))...)
	}
	return lines
}

func read(t *testing.T, lines []byte) []*view.Span {
	t.Helper()
	dir := t.TempDir()
	if _, err := history.Append(dir, lines, history.Bounds{Age: 24 * time.Hour, Size: 50 << 20}); err != nil {
		t.Fatal(err)
	}
	spans, err := history.Read(t.Context(), dir, dusk.Add(-time.Minute), time.Now())
	if err != nil || bytes.Contains(lines, []byte("secret")) {
		t.Fatalf("%v, in:\n%s", err, lines)
	}
	return spans
}

func wantEvents(t *testing.T, s *view.Span, want ...string) {
	t.Helper()
	var got []string
	for _, e := range s.Events {
		words := fmt.Sprint(e.Time.Sub(dusk), " ", e.Kind, " ", e.Program, " ", e.Problem, " ", e.Duration())
		if e.LeftRunning {
			words += " left"
		}
		got = append(got, strings.Join(strings.Fields(words), " "))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestWhatUsedTheMostAndWhatAKillLoses(t *testing.T) {
	spans := read(t, record(297, func(second int, l *view.Listing) {
		a := claude(10, process(11, "node jest", 0), process(12, "node jest", 0))
		a.Core.Load = 0.5
		if second == 90 {
			a.Processes[0].Memory = 1000
		}
		l.Agents = []*view.Agent{a}
		l.Leftovers = []*view.Group{{Key: "session/secret", Processes: view.Trees{process(20, "vite", 0)}}}
	}))
	if got := fmt.Sprint(len(spans), spans[0].Peak, spans[0].Largest); got != "2 1020 [{node jest 2 1010} {claude 1 10}]" {
		t.Errorf("got %s", got)
	}
	covered := spans[0].To.Sub(spans[0].From.Time).Seconds()
	if covered < 297-period.Seconds() || math.Abs(spans[0].CPU-covered/2) > 0.1 {
		t.Errorf("%v s are covered, with %v s of CPU", covered, spans[0].CPU)
	}
}

func TestCPUIsRecordedAtALongInterval(t *testing.T) {
	const long = 5 * time.Minute
	var r Recorder
	var lines []byte
	for i := range 3 {
		a := claude(10)
		a.Core.Load = 0.5
		lines = append(lines, history.Lines(r.Add(&view.Listing{Time: at(300 * i), Agents: []*view.Agent{a}}, long))...)
	}
	if got := bytes.Count(lines, []byte(`"cpu":150`)); got != 2 {
		t.Errorf("got %s", lines)
	}
}

func TestANight(t *testing.T) {
	shell, service, server := process(11, "bash", 10), process(13, "node mcp", 0), process(14, "node vite", 20)
	shell.Shell, shell.Below, service.Mark = true, 1, view.MarkService
	spans := read(t, record(200, func(second int, l *view.Listing) {
		a := claude(10, service)
		a.Turn = view.Turn{Start: at(second / 60 * 60), Source: view.SourceHook}
		if second >= 10 && second <= 30 {
			a.Processes = append(a.Processes, shell, process(12, "node jest", 10))
		}
		if second >= 24 && second <= 30 {
			l.Problems = []*view.Problem{{Kind: "stuck", Summary: "secret", Tops: []view.ID{shell.ID}}}
		}
		if second >= 20 {
			a.Processes = append(a.Processes, server, process(100+second, "ls", second-1))
		}
		if second >= 70 && second <= 90 {
			a.Saying = view.Saying{Status: view.Waiting, StatusSince: at(70), WaitingFor: "secret"}
		}
		if second < 100 {
			l.Agents = []*view.Agent{a}
		} else {
			l.Leftovers = []*view.Group{{Owner: view.Owner{Gone: true}, Processes: view.Trees{server}}}
		}
	}))
	wantEvents(t, spans[0], "0s prompt 0s", "10s job node jest 20s", "20s job node vite 1m19s left", "24s problem node jest stuck 6s",
		"1m0s prompt 0s", "1m10s waiting 20s", "1m42s ended 0s")
	if len(spans[1].Events) != 1 || !spans[1].Events[0].Unfinished {
		t.Errorf("the leftovers have %+v", spans[1].Events)
	}
}

func TestADaemonsWorkIsToldAsItsConsoles(t *testing.T) {
	spans := read(t, record(60, func(second int, l *view.Listing) {
		tool := process(21, "make", 0)
		tool.Thread = "a"
		console, daemon := claude(10), claude(20, tool)
		daemon.Turn = view.Turn{Start: at(-5), Source: view.SourceStatus}
		if second > 0 {
			daemon.Turn = view.Turn{Start: at(1), Source: view.SourceHook} // which has waited for an MCP server
		}
		daemon.Threads = []*view.Thread{{ID: "a", Console: console.ID, Turn: daemon.Turn}}
		l.Agents = []*view.Agent{console, daemon}
	}))
	wantEvents(t, spans[0])
	wantEvents(t, spans[1], "-5s prompt 0s", "0s job make 12s")
}

func TestAnAgentThatChangesItsBranch(t *testing.T) {
	s := read(t, record(120, func(second int, l *view.Listing) {
		l.Agents = []*view.Agent{claude(10)}
		l.Agents[0].Branch = map[bool]string{true: "main", false: "fix"}[second < 5]
	}))[0]
	if got := fmt.Sprint(s.Branch, s.Branches); got != "fix[main]" {
		t.Errorf("got %s", got)
	}
}

func TestAFloodOfJobsIsCountedAndNotListed(t *testing.T) {
	const seconds, perSecond = 300, 100
	lines := record(seconds+60, func(second int, l *view.Listing) {
		a := claude(10)
		for i := 0; second < seconds && i < 3*perSecond; i++ {
			a.Processes = append(a.Processes, process(100+second*perSecond+i, "cc", second-2))
		}
		l.Agents = []*view.Agent{a}
	})
	s := read(t, lines)[0]
	if len(s.Events)+s.OmittedJobs != seconds*perSecond || len(lines) > 500*seconds {
		t.Errorf("%d jobs are listed and %d counted, in %d bytes", len(s.Events), s.OmittedJobs, len(lines))
	}
}

func TestHowAnAgentEnded(t *testing.T) {
	for want, c := range map[view.Ending]struct {
		ended    view.HistoryEvent
		oomKills int
	}{
		view.EndedForMemory: {view.HistoryEvent{Signal: "SIGKILL"}, 1},
		view.EndedBySignal:  {view.HistoryEvent{Signal: "SIGKILL"}, 0},
		view.EndedByExit:    {view.HistoryEvent{ExitCode: new(1)}, 1},
		view.EndedUnknown:   {view.HistoryEvent{}, 1},
	} {
		(&Exits{oomKills: [3]int{7, 7, 7 + c.oomKills}}).explain(&c.ended)
		if c.ended.Ending != want {
			t.Errorf("got %s, want %s", c.ended.Ending, want)
		}
	}
}

func TestWorkAfterARestCountsOnlyForItsOwnTime(t *testing.T) {
	var r Recorder
	idle, busy := claude(10), claude(10)
	busy.Core.Load = 1
	records := r.Add(&view.Listing{Time: at(0), Agents: []*view.Agent{idle}}, time.Second)
	r.Pass(at(2).Time)
	records = append(records, r.Add(&view.Listing{Time: at(3), Agents: []*view.Agent{busy}}, time.Second)...)
	if cpu := read(t, history.Lines(append(records, r.Flush()...)))[0].CPU; cpu != 1 {
		t.Errorf("got %v s of CPU", cpu)
	}
}
