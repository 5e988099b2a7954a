package actions

import (
	"errors"
	"math"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/dev/sim"
	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

func TestHandlesRefuseWhatNoPlanShouldHold(t *testing.T) {
	for _, pid := range []int{0, 1, -1, -20, math.MaxInt32 + 1, 1<<32 + 20, os.Getpid()} {
		var r memberList
		r.begin(sim.New(view.ModeKill), nil, nil, nil)
		m := r.add(&model.Node{Process: new(table.Process(pid, 1, "x"))})
		if sent := r.send(m, unix.SIGTERM); sent || !errors.Is(m.denied, view.ErrRefused) {
			t.Errorf("pid %d: %v", pid, m.denied)
		}
	}
}

func TestPlansAreGuarded(t *testing.T) {
	snapshot := table.Snapshot(
		table.Process(2, 0, "kthreadd", func(p *proctable.Process) { p.Kernel = true }),
		table.Process(10, 1, "claude"), table.Process(20, 1, "sh", table.Env("CLAUDE_PID=10")), table.Process(21, 20, "agtree"),
		table.Process(30, 1, "codex"),
	)
	snapshot.Self = 21
	forest := model.Build(model.Facts{Snapshot: snapshot, Catalog: catalog.New(nil, nil)})
	plan := func(written string, readOnly bool) error {
		target, err := ParseTarget(written)
		if err == nil {
			_, err = NewPlan(forest, nil, Request{Targets: []Target{target}, ReadOnly: readOnly})
		}
		return err
	}
	for _, written := range []string{"0", "1", "-1", "4294967326", "2", "10", "20", "21", "30@29"} {
		if err := plan(written, false); !errors.Is(err, view.ErrRefused) {
			t.Errorf("%s: %v", written, err)
		}
	}
	if err := plan("30@30", false); err != nil {
		t.Error(err)
	}
	if err := plan("30@30", true); !errors.Is(err, view.ErrRefused) {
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
		if target, err := parsePIDFile("file", []byte(text)); err == nil && !usable(target.id.PID) || err != nil && !errors.Is(err, view.ErrRefused) {
			t.Errorf("as a pid file, %q gave %+v, %v", text, target, err)
		}
	})
}

func TestASuspendedAgentIsKnownOnEitherSystem(t *testing.T) {
	for stdin, want := range map[string]bool{"/dev/pts/3": true, "/dev/ttys003": true, "pipe:[1]": false} {
		snapshot := table.Snapshot(table.Process(10, 1, "claude", func(p *proctable.Process) { p.Terminal, p.Stdin = true, stdin }))
		forest := model.Build(model.Facts{Snapshot: snapshot, Catalog: catalog.New(nil, nil)})
		if got := isSuspendedAgent(forest.Node(10)); got != want {
			t.Errorf("on %s: got %v", stdin, got)
		}
	}
}
