package actions

import (
	"errors"
	"math"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/dev/table"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// record swaps the calls that deliver signals for a count.
func record(t *testing.T) *int {
	signalMode()
	sent, kill, pidfd := new(int), sysKill, sysPidfdSignal
	sysKill = func(int, unix.Signal) error { *sent++; return nil }
	sysPidfdSignal = func(int, unix.Signal, bool) error { *sent++; return nil }
	t.Cleanup(func() { sysKill, sysPidfdSignal = kill, pidfd })
	return sent
}

func TestHandlesRefuseWhatNoPlanShouldHold(t *testing.T) {
	sent := record(t)
	for _, pid := range []int{0, 1, -1, -20, math.MaxInt32 + 1, 1<<32 + 20, os.Getpid()} {
		var r roster
		r.begin(nil, nil, nil)
		m := r.add(&model.Node{Process: new(table.Process(pid, 1, "x"))})
		if m.send(unix.SIGTERM); !errors.Is(m.denied, ErrRefused) || *sent > 0 {
			t.Errorf("pid %d: %v, and %d signals", pid, m.denied, *sent)
		}
	}
}

func TestAHandleOnAnotherStartTimeSendsNothing(t *testing.T) {
	sent, self := record(t), identify(os.Getpid())
	if self.Start == 0 {
		t.Skip("this system has no back end")
	}
	stale := &handle{id: proctable.ID{PID: self.PID, Start: self.Start - 1}, fd: -1}
	stale.pin()
	if err := stale.signal(unix.SIGTERM); !errors.Is(err, proctable.ErrGone) || stale.signalGroup(unix.SIGTERM) == nil || *sent > 0 {
		t.Errorf("%v, and %d signals", err, *sent)
	}
	if err := (&handle{id: self, fd: -1}).signal(unix.SIGTERM); err != nil || *sent != 1 {
		t.Errorf("with the right one: %v, and %d signals", err, *sent)
	}
}

func TestPlansAreGuarded(t *testing.T) {
	snapshot := table.Snapshot(
		table.Process(2, 0, "kthreadd", func(p *proctable.Process) { p.Kernel = true }),
		table.Process(10, 1, "claude"), table.Process(20, 1, "sh", table.Env("CLAUDE_PID=10")), table.Process(21, 20, "agtree"),
		table.Process(30, 1, "codex"),
	)
	snapshot.Self = 21
	forest := model.Build(model.Facts{Snapshot: snapshot, Catalog: model.NewCatalog(nil, nil)})
	plan := func(written string, readOnly bool) error {
		target, err := ParseTarget(written)
		if err == nil {
			_, err = NewPlan(forest, nil, Request{Targets: []Target{target}, ReadOnly: readOnly})
		}
		return err
	}
	for _, written := range []string{"0", "1", "-1", "4294967326", "2", "10", "20", "21", "30@29"} {
		if err := plan(written, false); !errors.Is(err, ErrRefused) {
			t.Errorf("%s: %v", written, err)
		}
	}
	if err := plan("30@30", false); err != nil {
		t.Error(err)
	}
	if err := plan("30@30", true); !errors.Is(err, ErrRefused) {
		t.Errorf("read-only: %v", err)
	}
}

func FuzzTargets(f *testing.F) {
	for _, seed := range []string{"12", "12@34", ":80", "-1", "4294967297", "\xff\xfe1\x002\x00", "\ufeff 7\r\nx", "thread:a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		usable := func(pid int) bool { return pid > 0 && pid <= math.MaxInt32 }
		if target, err := ParseTarget(text); err == nil && !usable(target.id.PID) && target.port == 0 && target.thread == "" {
			t.Errorf("%q gave %+v", text, target)
		}
		if target, err := parsePIDFile("file", []byte(text)); err == nil && !usable(target.id.PID) || err != nil && !errors.Is(err, ErrRefused) {
			t.Errorf("as a pid file, %q gave %+v, %v", text, target, err)
		}
	})
}
