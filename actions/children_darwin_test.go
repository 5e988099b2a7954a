package actions

import (
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// ownSession sees only the session that the test started: macOS has no namespace to keep a bug from reaching further.
type ownSession struct {
	*proctable.Reader
	session int
}

func (e ownSession) Look() (*model.Forest, error) {
	whole, err := e.Snapshot()
	if err != nil {
		return nil, err
	}
	part := *whole
	part.Processes = slices.DeleteFunc(slices.Clone(whole.Processes), func(p proctable.Process) bool { return p.SID != e.session })
	return model.Build(model.Facts{Snapshot: &part, Catalog: catalog.New(nil, nil)}), nil
}

func (e ownSession) LookAndMeasure(time.Duration) (*model.Forest, error) { return e.Look() }

func (ownSession) Answer(model.Question) any { return nil }

func (e ownSession) Newcomers(skip func(int) bool, visit func(*proctable.Process)) (bool, error) {
	return e.Reader.Newcomers(func(pid int) bool {
		session, err := syscall.Getsid(pid)
		return err != nil || session != e.session || skip(pid)
	}, visit)
}

func TestOwnChildrenAreStopped(t *testing.T) {
	ready, readyWriter, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("/bin/sh", "-c", "trap '' TERM; sleep 20 & echo; wait")
	cmd.Stdout, cmd.Env, cmd.SysProcAttr = readyWriter, []string{"PATH=/bin"}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() { _ = cmd.Wait() }()
	_, _ = ready.Read(make([]byte, 1))

	observer := ownSession{proctable.NewReader(proctable.Options{}), cmd.Process.Pid}
	forest, err := observer.Look()
	if err != nil {
		t.Fatal(err)
	}
	plan, err := NewPlan(forest, nil, Request{Targets: []Target{Identity(forest.Node(cmd.Process.Pid).ID)}})
	if err != nil {
		t.Fatal(err)
	}
	report := Start(plan, Options{Timing: view.Timing{Grace: 50 * time.Millisecond, KillGrace: 50 * time.Millisecond, Budget: 10 * time.Second}, Observer: observer}).Wait()
	if report.Outcome != view.Stopped || len(report.Processes) != 2 || report.Count(view.Killed) == 0 {
		t.Errorf("got %+v", report)
	}
}
