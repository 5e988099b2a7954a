package timeline

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/view"
)

func at(minutes int) view.Time { return view.At(time.Date(2030, 1, 1, 22, minutes, 0, 0, time.Local)) }

func span(pid int, events ...*view.HistoryEvent) *view.Span {
	return &view.Span{Owner: view.Owner{ID: view.ID{PID: pid, Start: 1}}, From: at(0), To: at(59), Events: events}
}

func job(minute int, program string) *view.HistoryEvent {
	return &view.HistoryEvent{Time: at(minute), Kind: view.HistoryJob, Program: program, Millis: 30_000, Peak: 1 << 20, CPU: 2}
}

func lines(t *Timeline) (all []string) {
	for _, s := range t.Stories {
		for _, entry := range s.Entries {
			all = append(all, t.Clock(entry.Time)+" "+entry.Text)
		}
	}
	return all
}

func TestWhatIsAlikeIsSummedUpOnlyForWantOfRoom(t *testing.T) {
	s := span(10)
	for minute := range 20 {
		s.Events = append(s.Events, job(minute, "make"))
	}
	s.Events[3].ExitCode = new(2)
	s.Events = append(s.Events,
		&view.HistoryEvent{Time: at(30), Kind: view.HistoryWaiting, Millis: 600_000},
		&view.HistoryEvent{Time: at(50), Kind: view.HistoryStop, ID: s.ID, Cause: "rule tidy"},
		&view.HistoryEvent{Time: at(50), Kind: view.HistoryEnded, Ending: view.EndedByStop, Cause: "rule tidy"},
	)
	want := []string{
		"22:00 make ran 20 times, for 10m in all, peak 1.0M, 40s of CPU; 1 failed (the last at 22:19)",
		"22:30 waited for you for 10m",
		"22:50 ended: stopped by the rule tidy",
	}
	if diff := cmp.Diff(want, lines(Retell([]*view.Span{s}, s.To.Time, 20))); diff != "" {
		t.Error(diff)
	}
	if all := lines(Retell([]*view.Span{s}, s.To.Time, Everything)); len(all) != 22 || !strings.HasSuffix(all[3], "; exit status 2") {
		t.Errorf("got %q", all)
	}
}

func TestTheWorstNewsOfManyAgentsFitsOneScreen(t *testing.T) {
	const room = 36
	var spans []*view.Span
	for pid := range 300 {
		spans = append(spans, span(pid, job(1, fmt.Sprint("tool", pid))))
	}
	spans[299].Events = append(spans[299].Events, &view.HistoryEvent{Time: at(9), Kind: view.HistoryEnded, Ending: view.EndedForMemory})
	told := Retell(spans, at(59).Time, room)
	shown := lines(told)
	if used := briefHead*len(told.Stories) + len(shown); used > room || told.HasCurves {
		t.Errorf("it takes %d lines", used)
	}
	omission := fmt.Sprintf("%d more agents and %d more lines", 300-len(told.Stories), 301-len(shown))
	if shown[len(shown)-1] != "22:09 ended: killed for memory" || told.Omission != omission {
		t.Errorf("it shows %q, and leaves out %s", shown, told.Omission)
	}
}

func TestAnAgentWhoseRecordsBreakOff(t *testing.T) {
	got := lines(Retell([]*view.Span{span(10)}, at(70).Time, 20))
	if diff := cmp.Diff([]string{"22:59 last seen; no ending was recorded"}, got); diff != "" {
		t.Error(diff)
	}
}
