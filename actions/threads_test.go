package actions_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/dev/sim"
	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

func TestAConsoleTakesOnlyTheThreadsThatAreLinkedToIt(t *testing.T) {
	console := table.Process(10, 1, "codex")
	snapshot := table.Snapshot(console, table.Process(20, 10, "codex app-server --managed-daemon", table.Session(20)),
		table.Process(30, 20, "ours", table.Env("CODEX_THREAD_ID=0123456789"), table.Session(30)),
		table.Process(31, 1, "ours", table.Env("CODEX_THREAD_ID=0123456789"), table.Session(31)),
		table.Process(40, 20, "theirs", table.Env("CODEX_THREAD_ID=b"), table.Session(40)))
	link := map[string]proctable.ID{"0123456789": console.ID}
	for want, c := range map[string]struct {
		link   any
		target actions.Target
	}{
		"[10@10]":             {nil, actions.Identity(console.ID)},
		"[10@10 30@30 31@31]": {link, actions.Identity(console.ID)},
		"[30@30 31@31]":       {nil, actions.Thread("23456789")},
	} {
		f := sim.Build(model.Facts{Snapshot: snapshot, Catalog: catalog.New(nil, nil)}, func(q model.Question) any {
			if _, asksDaemon := q.(model.ConsolesOf); asksDaemon {
				return c.link
			}
			return nil
		})
		plan, err := actions.NewPlan(f, nil, actions.Request{Targets: []actions.Target{c.target}})
		if err != nil {
			t.Fatal(err)
		} else if got := fmt.Sprint(plan.View(0).Targets); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAThreadThatIsPairedByFolderIsSuspect(t *testing.T) {
	snapshot := table.Snapshot(table.Process(10, 1, "codex"), table.Process(20, 10, "codex app-server --managed-daemon", table.Session(20)),
		table.Process(30, 20, "ours", table.Env("CODEX_THREAD_ID=a"), table.Session(30)), table.Process(31, 30, "child", table.Session(30)),
		table.Process(40, 20, "theirs", table.Env("CODEX_THREAD_ID=b"), table.Session(40)))
	status := func(_ *catalog.Kind, core *proctable.Process) model.Status {
		if core.PID == 10 {
			return model.Status{Cwd: "/a"}
		}
		turn := model.Turn{Start: time.Minute, Source: model.SourceStatus}
		return model.Status{Sessions: []string{"a", "b"}, Threads: map[string]model.Activity{"a": {Cwd: "/a", Turn: turn}, "b": {Cwd: "/b", Turn: turn}}}
	}
	f := sim.BuildWithStatus(snapshot, status)
	for withSuspects, want := range map[bool]string{false: "[10@10] [30@30 31@31]", true: "[10@10 30@30 31@31] []"} {
		plan, err := actions.NewPlan(f, nil, actions.Request{Targets: []actions.Target{actions.Identity(f.Node(10).ID)}, Suspects: withSuspects})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(plan.View(0).Targets, plan.View(0).Suspects); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
