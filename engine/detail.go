package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"sync/atomic"
	"time"

	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

const (
	// inspectTime bounds the wait for a process's insides, which may lie on a dead mount.
	inspectTime = 500 * time.Millisecond
	// inspectionLife is how long a Detail's inspection holds, of a process that has run since and of one that has not.
	inspectionLife, quietInspectionLife = 3 * time.Second, 15 * time.Second
)

var stateNames = map[byte]string{
	'R': "running", 'S': "sleeping", 'D': "uninterruptible", 'T': "paused", 't': "traced", 'I': "idle", 'Z': "main thread exited",
}

func stateName(n *model.Node) string { return cmp.Or(stateNames[n.State], string(rune(n.State))) }

var errSlow = errors.New("reading it takes too long")

// inspecting means that an inspection has not returned. No other starts until it has, so a dead mount costs one thread.
var inspecting atomic.Bool

type inspected struct {
	id      view.ID
	cpu     time.Duration
	state   byte
	full    bool
	at      time.Time
	insides view.Insides
}

func (i *inspected) holdsFor(n *model.Node, full bool) bool {
	switch {
	case i == nil || i.id != n.ID || i.full != full || i.state != n.State:
		return false
	case i.cpu == n.CPUClock():
		return time.Since(i.at) < quietInspectionLife
	}
	return !full && time.Since(i.at) < inspectionLife
}

// Detail reads more of one process from the latest Refresh: what it waits on, what it has last written and, with full, what it holds.
func (e *Engine) Detail(ctx context.Context, id view.ID, full bool) (*view.Detail, error) {
	n, err := e.refreshed(id)
	if err != nil {
		return nil, err
	}
	d := &view.Detail{ID: id, Argv: n.Argv, Cwd: proctable.Cwd(id.PID), State: stateName(n), Threads: int(n.Threads)}
	if n.AsAgent() != nil {
		d.Screen = e.screens.Of(ctx, n.Process)
	}
	if !full && n.AsAgent() != nil { // which waits on dozens of things, and says for itself whether it is stuck
		return d, nil
	}
	if !e.inspected.Load().holdsFor(n, full) {
		e.inspected.Store(&inspected{id, n.CPUClock(), n.State, full, time.Now(), inspect(e.latest.Load().Forest, n, full)})
	}
	if latest := e.inspected.Load(); latest.id == id {
		d.Insides = latest.insides
	}
	return d, nil
}

func inspect(f *model.Forest, n *model.Node, full bool) view.Insides {
	if n.Zombie() || n.Kernel || f.Foreign {
		return view.Insides{}
	}
	inspection, err := inTime(func() (*proctable.Inspection, error) { return proctable.Inspect(f.Snapshot, n.ID, full) })
	if errors.Is(err, fs.ErrPermission) {
		return view.Insides{Unread: "it is another user's, or forbids a look inside"}
	}
	if err != nil {
		return view.Insides{Unread: err.Error()}
	}
	insides := present.Insides(f, n, inspection)
	if !full {
		insides = view.Insides{Waits: insides.Waits, Output: insides.Output, OutputFile: insides.OutputFile}
	}
	return insides
}

// Variable returns the value that one variable had when a process started.
func (e *Engine) Variable(_ context.Context, id view.ID, name string) (string, error) {
	if _, err := e.refreshed(id); err != nil {
		return "", err
	}
	return inTime(func() (string, error) { return proctable.Variable(id, name) })
}

// inTime waits its turn, since a key and a refresh may both ask.
func inTime[T any](read func() (T, error)) (T, error) {
	value, err := reserve.Try(inspectTime, func() (none T, _ error) {
		for until := time.Now().Add(inspectTime); inspecting.Swap(true); time.Sleep(5 * time.Millisecond) {
			if time.Now().After(until) {
				return none, errSlow
			}
		}
		defer inspecting.Store(false)
		return read()
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = errSlow
	}
	return value, err
}
