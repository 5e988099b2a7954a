package history

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/agtree/agtree/view"
)

// night has a claude whose workers swell for one look, an hour ago.
func night(r *Recorder, looks int) (lines []byte) {
	for i := range looks {
		core := &view.Process{Program: "claude", Command: "claude secret", Memory: 100, Load: 0.5}
		worker := &view.Process{Program: "node jest", Command: "node jest secret", Memory: 10}
		if i == 30 {
			worker.Memory = 1000
		}
		a := &view.Agent{Title: "claude", Name: "secret", Cwd: "/shop", Core: core, Processes: []*view.Process{worker, worker}}
		left := &view.Group{Key: "session/secret", Processes: view.Trees{{Program: "vite", Memory: 500}}}
		at := time.Now().Add(time.Duration(i)*3*time.Second - time.Hour)
		lines = append(lines, r.Add(&view.Listing{Time: view.At(at), Agents: []*view.Agent{a}, Leftovers: []*view.Group{left}})...)
	}
	return lines
}

func read(t *testing.T, dir string) []*view.Span {
	t.Helper()
	spans, err := Read(t.Context(), dir, time.Now().Add(-2*time.Hour), time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return spans
}

func TestWhatUsedTheMostAndWhatAKillLoses(t *testing.T) {
	w, lines := Writer{Dir: t.TempDir()}, night(new(Recorder), 100) // which is never flushed
	if err := w.Write(append(lines, `{"v":2,"peak":9999,"to":9999999999}`+"\n"+`{"v":1,"torn`...), time.Hour*24, 1<<20); err != nil {
		t.Fatal(err)
	}
	spans := read(t, w.Dir)
	if got := fmt.Sprint(len(spans), " ", spans[0].Cwd, " ", spans[0].Peak, " ", spans[0].Largest); got != "2 /shop 2100 [{node jest 2 2000} {claude 1 100}]" {
		t.Errorf("got %s", got)
	}
	if covered := spans[0].To.Sub(spans[0].From.Time).Seconds(); covered < 297-60 || math.Abs(spans[0].CPU-covered/2) > 2 || bytes.Contains(lines, []byte("secret")) {
		t.Errorf("%v s are covered, with %v s of CPU, in:\n%s", covered, spans[0].CPU, lines)
	}
}

func TestItKeepsToItsBounds(t *testing.T) {
	const bound = 64 << 10
	w, lines := Writer{Dir: t.TempDir()}, night(new(Recorder), 1000)
	old := filepath.Join(w.Dir, "2000"+suffix)
	if err := errors.Join(os.WriteFile(old, nil, 0o600), os.Chtimes(old, time.Time{}, time.Now().Add(-48*time.Hour))); err != nil {
		t.Fatal(err)
	}
	for range 20 {
		err, size := w.Write(lines, 24*time.Hour, bound), int64(0)
		entries, _ := os.ReadDir(w.Dir)
		for _, entry := range entries {
			info, _ := entry.Info()
			size += info.Size()
		}
		if _, kept := os.Stat(old); err != nil || size > bound || size < int64(len(lines)) || kept == nil {
			t.Fatalf("%d bytes, %v, and the old file gives %v", size, err, kept)
		}
	}
}

func TestWhatCannotBeWrittenWaits(t *testing.T) {
	top := t.TempDir()
	w := Writer{Dir: top + "/blocked/history"}
	if os.WriteFile(top+"/blocked", nil, 0o600) != nil || w.Write(night(new(Recorder), 100), time.Hour, 1<<20) == nil {
		t.Fatal("it was written")
	}
	if err := errors.Join(os.Remove(top+"/blocked"), w.Write(nil, time.Hour, 1<<20)); err != nil || len(read(t, w.Dir)) != 2 {
		t.Errorf("it was lost: %v", err)
	}
}

func TestCPUIsRecordedAtALongInterval(t *testing.T) {
	const interval = 5 * time.Minute
	r, lines := &Recorder{Interval: interval}, []byte{}
	for i := range 3 {
		a := &view.Agent{Core: &view.Process{Load: 0.5}}
		lines = append(lines, r.Add(&view.Listing{Time: view.At(time.Unix(1e9, 0).Add(time.Duration(i) * interval)), Agents: []*view.Agent{a}})...)
	}
	if got := bytes.Count(lines, []byte(`"cpu":150`)); got != 2 {
		t.Errorf("got %s", lines)
	}
}
