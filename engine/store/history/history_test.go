package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/view"
)

var (
	anHourAgo = time.Now().Add(-time.Hour).Truncate(time.Second)
	roomy     = Bounds{Age: 24 * time.Hour, Size: 1 << 20}
	agent     = view.ID{PID: 10, Start: 1}
	job       = view.ID{PID: 11, Start: 2}
)

func after(seconds int) view.Time {
	return view.At(anHourAgo.Add(time.Duration(seconds) * time.Second))
}

// recordAt has some use of the agent, and these events.
func recordAt(seconds int, events ...*view.HistoryEvent) Record {
	at := after(seconds).Unix()
	return Record{Key: agent.String(), Kind: "claude", Cwd: "/shop", From: at - 1, To: at, PeakAt: at, Peak: 100, Events: events}
}

func readBack(t *testing.T, from time.Time, records ...Record) []*view.Span {
	t.Helper()
	dir := t.TempDir()
	_, appendErr := Append(dir, Lines(records), roomy)
	spans, err := Read(t.Context(), dir, from, time.Now())
	if err := errors.Join(appendErr, err); err != nil {
		t.Fatal(err)
	}
	return spans
}

// The files of testdata/0.2.0 are what that release recorded, and what its `history --json` printed of it.
func TestWhatRelease020RecordedReadsWhole(t *testing.T) {
	spans, readErr := Read(t.Context(), "testdata/0.2.0", time.Unix(0, 0), time.Unix(1<<32, 0))
	encoded, encodeErr := json.Marshal(map[string]any{"agents": spans})
	printed, fileErr := os.ReadFile("testdata/0.2.0/printed.json")
	var got, want struct{ Agents []map[string]any }
	if err := errors.Join(readErr, encodeErr, fileErr, json.Unmarshal(encoded, &got), json.Unmarshal(printed, &want)); err != nil {
		t.Fatal(err)
	}
	for _, a := range want.Agents {
		a["events"] = []any{}
	}
	if diff := cmp.Diff(want, got); diff != "" || len(got.Agents) != 3 {
		t.Errorf("%d agents, and:\n%s", len(got.Agents), diff)
	}
}

func TestABrokenLineCostsOnlyItself(t *testing.T) {
	dir := t.TempDir()
	broken := `{"v":2,"peak":9999,"peak_at":1,"to":9999999999}` + "\n" + `{"v":1,"to":9999999999,"key":"10@1","events":[null]}` + "\n" + `{"v":1,"torn`
	_, firstErr := Append(dir, append(Lines([]Record{recordAt(0)}), broken...), roomy)
	_, secondErr := Append(dir, Lines([]Record{recordAt(50)}), roomy)
	spans, err := Read(t.Context(), dir, anHourAgo, time.Now())
	if err := errors.Join(firstErr, secondErr, err); err != nil || len(spans) != 1 || len(spans[0].Points) != 2 {
		t.Errorf("got %+v, %v", spans, err)
	}
}

func TestItKeepsToItsBounds(t *testing.T) {
	dir, bounds := t.TempDir(), Bounds{Age: 24 * time.Hour, Size: 64 << 10}
	old := filepath.Join(dir, time.Now().Add(-49*time.Hour).UTC().Format(nameLayout)+suffix)
	if err := errors.Join(os.WriteFile(old, nil, 0o600), os.Chtimes(old, time.Time{}, time.Now().Add(-48*time.Hour))); err != nil {
		t.Fatal(err)
	}
	var records []Record
	for i := range 300 {
		records = append(records, recordAt(i))
		records[0].Events = append(records[0].Events, &view.HistoryEvent{Kind: view.HistoryJob, Program: fmt.Sprintf("%064d", i)})
	}
	for _, some := range [][]Record{records, records[1:2], records[:1], records[1:], records[1:9]} {
		_, err := Append(dir, Lines(some), bounds)
		size := int64(0)
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			info, _ := entry.Info()
			size += info.Size()
		}
		if _, kept := os.Stat(old); err != nil || size > bounds.Size || size < bounds.Size/2 || kept == nil {
			t.Fatalf("%d bytes, %v, and the old file gives %v", size, err, kept)
		}
	}
}

func TestAnEventThatIsRecordedAgainCountsOnce(t *testing.T) {
	lasting := func(kind view.HistoryKind, began, seconds int, isUnfinished bool) *view.HistoryEvent {
		return &view.HistoryEvent{Kind: kind, ID: job, Time: after(began), Millis: int64(seconds) * 1000, Unfinished: isUnfinished}
	}
	prompt := func(seconds int) *view.HistoryEvent {
		return &view.HistoryEvent{Kind: view.HistoryPrompt, Time: after(seconds)}
	}
	spans := readBack(t, anHourAgo,
		recordAt(10, prompt(0), lasting(view.HistoryJob, 1, 9, true), lasting(view.HistoryWaiting, 5, 5, true)),
		recordAt(12, prompt(0), lasting(view.HistoryWaiting, 12, 0, true)), // by a recorder that has taken over
		recordAt(60, lasting(view.HistoryWaiting, 12, 8, false), prompt(30), lasting(view.HistoryJob, 1, 50, false)),
		recordAt(70, lasting(view.HistoryWaiting, 65, 2, false)),
	)
	want := []*view.HistoryEvent{
		prompt(0), lasting(view.HistoryJob, 1, 50, false), lasting(view.HistoryWaiting, 5, 15, false),
		prompt(30), lasting(view.HistoryWaiting, 65, 2, false),
	}
	if diff := cmp.Diff(want, spans[0].Events); diff != "" {
		t.Error(diff)
	}
}

func TestWhatStillRunsIsInALaterWindow(t *testing.T) {
	server := &view.HistoryEvent{Kind: view.HistoryJob, ID: job, Time: after(0), Millis: 100_000, Unfinished: true}
	spans := readBack(t, after(200).Time, recordAt(100, server, &view.HistoryEvent{Kind: view.HistoryPrompt, Time: after(90)}), recordAt(250))
	if diff := cmp.Diff([]*view.HistoryEvent{server}, spans[0].Events); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyARecentStopOfTheAgentExplainsItsEnd(t *testing.T) {
	for name, c := range map[string]struct {
		stop view.HistoryEvent
		want view.Ending
	}{
		"a stop":                  {view.HistoryEvent{ID: agent, Time: after(595)}, view.EndedByStop},
		"one in the same instant": {view.HistoryEvent{ID: agent, Time: after(600)}, view.EndedByStop},
		"a stop of a job":         {view.HistoryEvent{ID: job, Time: after(595)}, view.EndedUnknown},
		"a pause":                 {view.HistoryEvent{ID: agent, Time: after(595), Action: view.Pause}, view.EndedUnknown},
		"one that it bore":        {view.HistoryEvent{ID: agent, Time: after(5)}, view.EndedUnknown},
	} {
		c.stop.Kind = view.HistoryStop
		ended := &view.HistoryEvent{Kind: view.HistoryEnded, Time: after(600), Ending: view.EndedUnknown}
		spans := readBack(t, anHourAgo, recordAt(600, ended), RecordOf(agent.String(), &c.stop))
		if !slices.ContainsFunc(spans[0].Events, func(e *view.HistoryEvent) bool { return e.Ending == c.want }) {
			t.Errorf("%s: the ending is not %s", name, c.want)
		}
	}
}
