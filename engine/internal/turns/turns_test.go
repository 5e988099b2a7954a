package turns

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/engine/store"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// fixture is an agent, pid 100, that started one second after boot.
type fixture struct {
	*Reader
	snapshot *proctable.Snapshot
	home     string
}

func newFixture(t testing.TB) fixture {
	f := fixture{NewReader(nil), table.Snapshot(table.Process(100, 1, "agent")), t.TempDir()}
	f.snapshot.Find(100).Places = proctable.Vars("HOME=" + f.home)
	f.Cwd = func(int) string { return "" }
	f.OpenFiles = func(int) []string { return []string{f.rollout()} }
	return f
}

func (f fixture) rollout() string {
	return f.home + "/rollout-2026-01-02-01a2ab8f-04e7-7cf2-aaee-8c0bbebf3516.jsonl"
}

func (f fixture) status(source string) model.Status {
	return f.For(f.snapshot)(&catalog.Kind{TurnSource: source}, f.snapshot.Find(100))
}

func (f fixture) event(kind string, at time.Duration) string {
	return fmt.Sprintf(`{"timestamp":%q,"payload":{"type":%q}}`+"\n", f.snapshot.ToWall(at).Format(time.RFC3339Nano), kind)
}

func (f fixture) claudeFile(procStart string, prompted time.Duration) string {
	return fmt.Sprintf(`{"procStart":%s,"startedAt":%d,"promptedAt":%d}`,
		procStart, f.snapshot.ToWall(1500*time.Millisecond).UnixMilli(), f.snapshot.ToWall(prompted).UnixMilli())
}

func TestALogAsPeopleSaveItAndOneNestedWithoutEnd(t *testing.T) {
	f := newFixture(t)
	deep := `{"x":"task_started","y":` + strings.Repeat("[", 1<<20) + "\n"
	if err := os.WriteFile(f.rollout(), []byte("\ufeff"+strings.ReplaceAll(f.event("task_started", time.Minute), "\n", " \r\n")+deep), 0o600); err != nil {
		t.Fatal(err)
	}
	if f.wait = time.Minute; f.status("codex").Turn.Start != time.Minute {
		t.Errorf("got %+v", f.status("codex"))
	}
}

func TestClaudeFileIsCheckedBeforeItIsBelieved(t *testing.T) {
	f := newFixture(t)
	path, good := f.home+"/.claude/sessions/100.json", f.claudeFile(`"100"`, time.Minute)
	for content, want := range map[string]time.Duration{
		good:                                     time.Minute,
		"\ufeff" + good + "\r\n":                 time.Minute,
		f.claudeFile(`"Fri Jan 2"`, time.Minute): time.Minute,
		f.claudeFile(`"99"`, time.Minute):        0,
		f.claudeFile(`"100"`, 2*time.Hour):       0,
		good[:len(good)-3]:                       0,
		`{"procStart":"100","promptedAt":{}}`:    0,
		`{"startedAt":5,"promptedAt":6}`:         0,
		"[]":                                     0,
	} {
		write(t, path, content)
		if got := f.status("claude").Turn.Start; got != want {
			t.Errorf("%q: the turn starts at %v, want %v", content, got, want)
		}
	}
	must(t, os.Remove(path))
	must(t, syscall.Mkfifo(path, 0o600))
	if got := f.status("claude"); got.Turn.Source != "" {
		t.Errorf("a FIFO gave %+v", got)
	}
}

func TestTheWallClockSteps(t *testing.T) {
	for _, step := range []time.Duration{-10 * time.Minute, -24 * time.Hour, 10 * time.Minute} {
		f := newFixture(t)
		write(t, f.home+"/.claude/sessions/100.json", f.claudeFile(`"100"`, time.Minute))
		f.status("claude")
		f.snapshot.Wall = f.snapshot.Wall.Add(step)
		if got := f.status("claude").Turn.Start; got != time.Minute {
			t.Errorf("a step of %v moved a known turn to %v", step, got)
		}
		f.agents = map[proctable.ID]*running{} // as in a new run of agtree
		if got := f.status("claude").Turn.Start; got > time.Minute {
			t.Errorf("a step of %v moved the turn later, to %v, which could hide work", step, got)
		}
	}
}

func TestALogIsFollowedFromABoundedTail(t *testing.T) {
	f := newFixture(t)
	f.wait = time.Minute
	file, err := os.Create(f.rollout())
	must(t, err)
	_, err = file.WriteString(f.event("task_started", 2*time.Second))
	must(t, err)
	_, err = file.Seek(300<<20, 0)
	must(t, err)
	third, filler := f.event("task_started", 30*time.Second), strings.Repeat(f.event("message", 0), 5000)
	for _, step := range []struct {
		appended string
		start    time.Duration
		says     string
	}{
		{"\n" + filler, 0, ""},
		{f.event("task_started", 10*time.Second) + filler, 10 * time.Second, agents.MidTurn},
		{`{"payload":{"type":"message","text":"task_started"}}` + "\n" + f.event("task_complete", 20*time.Second), 10 * time.Second, agents.Idle},
		{third[:50], 10 * time.Second, agents.Idle},
		{third[50:], 30 * time.Second, agents.MidTurn},
	} {
		_, err = file.WriteString(step.appended)
		must(t, err)
		if got := f.status("codex"); got.Turn.Start != step.start || got.Says != step.says {
			t.Fatalf("after %.60q: got %+v, want %v %q", step.appended, got.Activity, step.start, step.says)
		}
	}
	must(t, file.Close())
	write(t, f.rollout(), f.event("task_started", 5*time.Second))
	if got := f.status("codex").Turn.Start; got != 5*time.Second {
		t.Errorf("after the log was cut short, the turn starts at %v", got)
	}
}

func TestAnEarlierHoldersCopilotLockIsIgnored(t *testing.T) {
	f := newFixture(t)
	lock := filepath.Join(f.home, ".copilot/session-state/old/inuse.100.lock")
	write(t, lock, "100")
	must(t, os.Chtimes(lock, time.Time{}, f.snapshot.ToWall(-time.Hour)))
	if got := f.status("copilot").Sessions; got != nil {
		t.Errorf("got the sessions %v", got)
	}
}

func TestHooksAreLaidOverThreads(t *testing.T) {
	status := model.Status{Sessions: []string{"a", "b"}, Threads: map[string]model.Activity{
		"a": {Turn: model.Turn{Start: 10, Source: model.SourceStatus}, Says: agents.Idle},
		"b": {Turn: model.Turn{Start: 20, Source: model.SourceStatus}, Says: agents.Busy},
	}}
	new(running).addHooks(&status, &agents.Agent{}, []store.Turn{{Session: "a", Start: 30}, {Session: "closed", Start: 1}})
	want := model.Activity{Turn: model.Turn{Start: 20, Source: model.SourceStatus}, Says: agents.Busy}
	if status.Threads["a"].Turn.Source != model.SourceHook || overall(status.Threads) != want {
		t.Errorf("got %+v, and overall %+v", status.Threads, overall(status.Threads))
	}
}

func FuzzStatusFiles(f *testing.F) {
	fix := newFixture(f)
	f.Add(fix.claudeFile(`"100"`, time.Minute))
	f.Add(fix.event("task_started", time.Minute) + fix.event("task_complete", time.Hour))
	f.Fuzz(func(t *testing.T, content string) {
		write(t, fix.home+"/.claude/sessions/100.json", content)
		write(t, fix.rollout(), content)
		clear(fix.agents)
		for _, source := range []string{"claude", "codex"} {
			if turn := fix.status(source).Turn; turn.Start > fix.snapshot.Now+2*patience {
				t.Errorf("%s: a turn from the future, %v", source, turn.Start)
			}
		}
	})
}

func (f fixture) write(t *testing.T, path string, lines ...string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func TestThePromptBeforeAClearStands(t *testing.T) {
	f := newFixture(t)
	tool := table.Process(200, 1, "server", table.Env("CLAUDE_PID=100", "CLAUDE_CODE_SESSION_ID=old"))
	f.snapshot.Processes = append(f.snapshot.Processes, tool)
	f.write(t, f.home+"/.claude/sessions/100.json", fmt.Sprintf(`{"procStart":"100","sessionId":"new","sessionSince":%d}`, f.snapshot.ToWall(5*time.Minute).UnixMilli()))
	kind := &catalog.Kind{TurnSource: "claude", PIDMarkers: []string{"CLAUDE_PID"}, SessionMarkers: []string{"CLAUDE_CODE_SESSION_ID"}}
	// A prompt after the clear is that of another agent, which has resumed the old session.
	for prompted, want := range map[time.Duration]time.Duration{time.Minute: time.Minute, 9 * time.Minute: 0} {
		f.write(t, f.home+"/.claude/projects/p/old.jsonl", fmt.Sprintf(`{"origin":{"kind":"human"},"timestamp":%q}`, f.snapshot.ToWall(prompted).Format(time.RFC3339)))
		clear(f.agents)
		if got := f.For(f.snapshot)(kind, f.snapshot.Find(100)).Turn.Start; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestASubagentsThreadHasItsParentsTurn(t *testing.T) {
	const parent, child = "01a2ab8f-04e7-7cf2-aaee-8c0bbebf3516", "01a2ab8f-04e7-7cf2-aaee-000000000000"
	f := newFixture(t)
	subagents := strings.Replace(f.rollout(), parent, child, 1)
	f.OpenFiles = func(int) []string { return []string{f.rollout(), subagents} }
	f.write(t, f.rollout(), f.event("task_started", time.Minute))
	f.write(t, subagents, `{"payload":{"source":{"subagent":{"thread_spawn":{"parent_thread_id":"`+parent+`"}}}}}`, f.event("task_started", 2*time.Minute))
	if got := f.status("codex").Threads[child].Turn.Start; got != time.Minute {
		t.Errorf("got %s", got)
	}
}
