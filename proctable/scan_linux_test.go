package proctable

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
)

func TestMain(m *testing.M) { stage.Main(m) }

func TestASnapshotIsWholeOrAnError(t *testing.T) {
	root := t.TempDir()
	entry := func(pid, content string) {
		if err := os.MkdirAll(filepath.Join(root, pid), 0o700); err != nil {
			t.Fatal(err)
		}
		if content != "" {
			_ = os.WriteFile(filepath.Join(root, pid, "stat"), []byte(content), 0o600)
		}
	}
	reader := NewReader(Options{Root: root})
	if s, err := reader.Snapshot(); err == nil {
		t.Errorf("an empty folder gave %+v", s)
	}
	entry("42", statLine("sh"))
	entry("43", "") // it exited
	if s, err := reader.Snapshot(); err != nil || len(s.Processes) != 1 || !s.Foreign || s.Restricted == "" {
		t.Errorf("got %+v, %v", s, err)
	}
	entry("44", "garbage")
	if s, err := reader.Refresh(Focus{}); err == nil || !strings.Contains(err.Error(), "pid 44") {
		t.Errorf("got %+v, %v", s, err)
	}
}

// outline is a table without the test itself, which never rests.
func outline(s *stage.Stage, take func() (*Snapshot, error)) (lines []string) {
	snapshot, err := take()
	s.Must(err)
	for _, p := range snapshot.Processes {
		if line := fmt.Sprint(p.ID, p.PPID, p.PGID, p.SID, p.Name, " state "+string(p.State), p.Forked); p.Zombie() {
			lines = append(lines, line)
		} else if p.PID != 1 && p.PID != os.Getpid() {
			lines = append(lines, fmt.Sprint(line, p.Argv, p.Markers))
		}
	}
	return lines
}

func TestTheCheapSnapshotEqualsAFullOneAfterAStorm(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		options := Options{Markers: []string{"MARK"}}
		cheap, random := NewReader(options), rand.New(rand.NewPCG(7, 7))
		refresh := func() (*Snapshot, error) { return cheap.Refresh(Focus{}) }
		var freed []int
		for range 60 {
			for range 1 + random.IntN(8) {
				freed = gust(s, random, freed)
				if random.IntN(3) == 0 {
					outline(s, refresh)
				}
			}
			// One refresh must do: the rotation is not there to cover for a missed change.
			var before, got, after []string
			s.Await("the storm to rest", func() bool {
				before, got, after = outline(s, NewReader(options).Snapshot), outline(s, refresh), outline(s, NewReader(options).Snapshot)
				return slices.Equal(before, after) && !slices.ContainsFunc(after, restless)
			})
			if diff := cmp.Diff(after, got); diff != "" {
				s.Fatalf("%s", diff)
			}
		}
	})
}

func restless(line string) bool {
	return strings.Contains(line, " state R") || strings.Contains(line, " state D")
}

// gust forks, execs, ends, stops, continues or orphans a process, or reuses a pid.
func gust(s *stage.Stage, random *rand.Rand, freed []int) []int {
	victims := stage.PIDs()[2:]
	if choice := random.IntN(7); choice > 2 && len(victims) > 0 {
		pid := victims[random.IntN(len(victims))]
		_ = syscall.Kill(pid, []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP, syscall.SIGCONT, syscall.SIGUSR1}[choice-3])
		return append(freed, pid)
	} else if choice == 0 && len(freed) > 0 {
		nextPID(s, freed[random.IntN(len(freed))])
	}
	cmd := exec.Command("sh", "-c", `trap 'MARK=$$ exec setsid sleep 99' USR1; sleep 98 & (sleep 97 & wait) & wait`)
	s.Must(cmd.Start())
	go func() { _ = cmd.Wait() }()
	return freed
}

func TestWithoutCPUClocksEverythingIsRead(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Start(scene.Proc{Name: "claude", Children: []scene.Proc{{Name: "tool"}}})
		s.Under.Deny = scene.CPUClocks
		console := s.Terminal(120, 30, "agtree", "--interval", "100ms")
		console.See(`tool`)
		s.Signal("claude", syscall.SIGSTOP)
		console.See(`state +paused`)
	})
}

func TestMarkersOfALaterHolderOfThePidAreNotKept(t *testing.T) {
	root := t.TempDir()
	_ = os.Mkdir(filepath.Join(root, "42"), 0o700)
	listed, _ := ParseStat([]byte(statLine("sh")))
	for start, same := range map[string]bool{"1234": true, "9999": false} {
		for name, content := range map[string]string{"stat": strings.Replace(statLine("sh"), "1234", start, 1), "cmdline": "sh\x00", "environ": "MARK=1\x00"} {
			_ = os.WriteFile(filepath.Join(root, "42", name), []byte(content), 0o600)
		}
		reader := NewReader(Options{Root: root, Markers: []string{"MARK"}})
		got := reader.details.readDetails(&job{id: listed.ID, image: listed.image}, new(make([]byte, maxArgv)))
		if (got.Markers != "") != same || got.Known != same {
			t.Errorf("with the start %s afterwards: %+v", start, got)
		}
	}
}

func TestAScanThatLostAProcessListsAgainWhateverTheCountersSay(t *testing.T) {
	root := t.TempDir()
	add := func(pid string) {
		_ = os.Mkdir(filepath.Join(root, pid), 0o700)
		_ = os.WriteFile(filepath.Join(root, pid, "stat"), []byte(strings.Replace(statLine("sh"), "42", pid, 1)), 0o600)
		_ = os.WriteFile(filepath.Join(root, pid, "cmdline"), []byte("sh\x00"), 0o600)
	}
	add("42")
	_ = os.WriteFile(filepath.Join(root, "loadavg"), []byte("0 0 0 1/1 43\n"), 0o600)
	reader := NewReader(Options{Root: root})
	snapshot, err := reader.Snapshot()
	if err != nil {
		t.Fatal(err)
	}
	_ = os.RemoveAll(filepath.Join(root, "42"))
	add("43")
	if snapshot.Churn = true; reader.scanner.forkedSince() || reader.converge(snapshot) != nil || snapshot.Find(43) == nil {
		t.Errorf("the counters have moved: %v; the table: %+v", reader.scanner.forkedSince(), snapshot.Processes)
	}
}

func TestAScanCatchesWorkThatForksAndExitsEveryMillisecond(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		s.Start(scene.Proc{Name: "crowd", Sleepers: 300}, scene.Proc{Name: "hopper", Hop: true, HopSessions: true, Env: []string{"MARK=1"}})
		for range 30 {
			snapshot, err := NewReader(Options{Markers: []string{"MARK"}}).Snapshot()
			s.Must(err)
			if !snapshot.Churn && !slices.ContainsFunc(snapshot.Processes, func(p Process) bool { return p.Markers != "" }) {
				s.Fatalf("a snapshot lacks the hopper, and claims to be whole")
			}
		}
	})
}
