package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

var agent = proctable.ID{PID: 10, Start: 10}

func store(t *testing.T, dir string) *Store {
	return &Store{warned: &sync.Map{}, dir: dir, realm: "boot-1", warn: func(err error) { t.Error(err) }, read: files.Read}
}

// The files in testdata are what format 1 looks like. They must open for ever.
func TestFormat1Opens(t *testing.T) {
	s := store(t, "testdata/1")
	seen, stops := s.Seen(), s.Stops()
	member, origin, turn := seen.Members[proctable.ID{PID: 20, Start: 20}], seen.Origins[agent], s.Turns(agent)[0]
	got := fmt.Sprintln(member.Agent, member.Suspect, member.Apart, origin.Kind, origin.Cwd, origin.Sessions, origin.TopPID, origin.Needed,
		turn.Session, turn.Start, turn.End, stops[0].Summary(), stops[0].Processes[0].Signals)
	want := "10@10 true true claude /src [abc] 9 5ns abc 7ns 8ns 3 processes ended, 1 by SIGKILL, freed 1.0M and :3000 [SIGTERM SIGKILL]\n"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestSeveralAgtreesLoseNothingOfEachOthers(t *testing.T) {
	dir := t.TempDir()
	var processes []proctable.Process
	for pid := 20; pid < 24; pid++ {
		processes = append(processes, table.Process(pid, 1, "x"))
	}
	var writers sync.WaitGroup
	for _, p := range processes {
		writers.Go(func() {
			memory := &model.Memory{Members: map[proctable.ID]model.Sighting{p.ID: {Agent: agent}, {PID: 99, Start: 99}: {Agent: agent}}}
			store(t, dir).SaveSeen(memory, table.Snapshot(processes...))
		})
	}
	writers.Wait()
	if members := store(t, dir).Seen().Members; len(members) != len(processes) {
		t.Errorf("got %v", members)
	}
	elsewhere := store(t, dir)
	if elsewhere.realm = "boot-2"; len(elsewhere.Seen().Members) != 0 {
		t.Error("another boot's identities were believed")
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	s, warnings := store(t, t.TempDir()), 0
	s.warn = func(error) { warnings++ }
	path := filepath.Join(s.dir, s.seenFile())
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	_ = os.WriteFile(path, []byte(`{"version": 2, "data": "new"}`), 0o600)
	s.SaveSeen(s.Seen(), table.Snapshot())
	if content, _ := os.ReadFile(path); !strings.Contains(string(content), "new") || warnings != 1 {
		t.Errorf("%d warnings, and the file is %s", warnings, content)
	}
}

func TestTheLogIsBounded(t *testing.T) {
	s := store(t, t.TempDir())
	_ = os.Mkdir(filepath.Join(s.dir, "stops"), 0o700)
	for i := range keepStops {
		_ = os.WriteFile(filepath.Join(s.dir, "stops", fmt.Sprintf("0%03d.json", i)), []byte(`{"version": 1, "data": {}}`), 0o600)
	}
	report := &view.Report{Started: time.Now()}
	for range 2 * keepProcesses {
		report.Processes = append(report.Processes, view.Entry{Fate: view.Exited})
	}
	report.Processes = append(report.Processes, view.Entry{Fate: view.Denied})
	s.RecordStop(report)
	stops := s.Stops()
	if last := stops[len(stops)-1]; len(stops) != keepStops || len(last.Processes) != keepProcesses || last.Summary() != report.Summary() {
		t.Errorf("%d stops, the last with %d processes: %s", len(stops), len(last.Processes), last.Summary())
	}
}

func TestOmittedSurvivorsAreNotCountedAsEnded(t *testing.T) {
	s, report := store(t, t.TempDir()), &view.Report{Started: time.Now()}
	for _, fate := range []view.Fate{view.Spared, view.Exited, view.Denied} {
		for range keepProcesses + 1 {
			report.Processes = append(report.Processes, view.Entry{Fate: fate})
		}
	}
	s.RecordStop(report)
	if logged := s.Stops()[0]; logged.Summary() != report.Summary() || logged.Processes[0].Fate != view.Denied {
		t.Errorf("the log says %q and starts with a process %s; the stop said %q", logged.Summary(), logged.Processes[0].Fate, report.Summary())
	}
}

func TestADiskThatHangsCostsAWarning(t *testing.T) {
	s, revived := store(t, t.TempDir()), make(chan struct{})
	defer close(revived)
	var warning error
	s.warn = func(err error) { warning = err }
	s.read = func(string, int64) ([]byte, fs.FileInfo, error) {
		<-revived
		return nil, nil, fs.ErrNotExist
	}
	if seen := s.Seen(); len(seen.Members) != 0 || !errors.Is(warning, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, and the warning %v", seen, warning)
	}
}
