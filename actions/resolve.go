package actions

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// pidFileSlack allows for coarse file times when a pid file seems older than its process.
const pidFileSlack = 2 * time.Second

// Resolve returns the processes that a target names. It applies no guard but
// that of identity: a pid that has changed hands names nothing.
func (t Target) Resolve(f *model.Forest, ports map[proctable.ID][]int) ([]*model.Node, error) {
	switch {
	case t.port != 0:
		return t.holders(f, ports)
	case t.thread != "":
		return t.tools(f)
	case t.leftOf:
		return t.leftovers(f)
	case t.container != "":
		return nil, view.Refuse("a container is no process; only why and stop take one")
	}
	n := f.Node(t.id.PID)
	switch {
	case n == nil:
		return nil, t.explainAbsence(f, ports)
	case t.hasStart && n.ID != t.id:
		return nil, view.Refuse("%s is stale: that pid now belongs to another process, %s (%s)", t.id, n.ID, n.Program())
	case t.file != "" && !t.hasStart && n.Started > f.ToBoot(t.written)+pidFileSlack:
		return nil, view.Refuse("the pid file %s is stale: it was written %s before pid %d (%s) started",
			t.file, text.Age(n.Started-f.ToBoot(t.written)), n.PID, n.Program())
	}
	return []*model.Node{n}, nil
}

func (t Target) absent(restricted string) error {
	pid := t.id.PID
	switch owner := proctable.ThreadOwner(pid); {
	case owner != 0:
		return view.Refuse("%d is a thread of process %d; name the process", pid, owner)
	case restricted != "" && proctable.Exists(pid):
		return view.Refuse("pid %d cannot be identified: %s", pid, restricted)
	case t.file != "":
		return view.Refuse("the pid file %s is stale: pid %d is not running", t.file, pid)
	case t.hasStart:
		return view.NotFound("%s is stale: that process has exited", t.id)
	}
	return view.NotFound("no process has pid %d; `agtree ls` shows what is running", pid)
}

// findThread takes any unambiguous end of a thread's id.
func (t Target) findThread(f *model.Forest) (found daemonThread, err error) {
	var all []daemonThread
	for _, a := range f.Agents {
		for _, thread := range a.Threads {
			all = append(all, daemonThread{a, thread.ID})
		}
	}
	for n := range f.All() {
		if n.Thread != "" {
			all = append(all, daemonThread{n.Agent, n.Thread})
		}
	}
	for _, thread := range all {
		switch {
		case thread.id == found.id:
		case !strings.HasPrefix(thread.id, t.thread) && !strings.HasSuffix(thread.id, t.thread):
		case found.id != "":
			return found, view.Refuse("thread:%s could be %s or %s; give more of it", t.thread, found.id, thread.id)
		default:
			found = thread
		}
	}
	if found.id == "" {
		return found, view.NotFound("no tool is running in thread %s", t.thread)
	}
	return found, nil
}

// tools returns the tops of a thread's trees.
func (t Target) tools(f *model.Forest) (nodes []*model.Node, err error) {
	thread, err := t.findThread(f)
	if err != nil {
		return nil, err
	}
	for n := range f.All() {
		if n.Thread == thread.id && (n.Detached || n.Parent.Thread != n.Thread) {
			nodes = append(nodes, n)
		}
	}
	if len(nodes) == 0 {
		return nil, view.NotFound("no tool is running in thread %s", t.thread)
	}
	return nodes, nil
}

// Covers returns all that hangs from what a target names, whatever a stop would make of each.
func (t Target) Covers(f *model.Forest, ports map[proctable.ID][]int) (covered []*model.Node, _ error) {
	nodes, err := t.Resolve(f, ports)
	for _, n := range nodes {
		if a := n.AsAgent(); a != nil {
			n = a.Top()
			for _, thread := range a.ThreadsShown() {
				if tools, _ := Thread(thread.ID).Covers(f, nil); thread.Paired == model.PairedByLink {
					covered = append(covered, tools...)
				}
			}
		}
		covered = slices.AppendSeq(covered, n.Tree())
	}
	return covered, err
}

// Identify returns the identity of a PID or PID@START as of now, without a forest.
func (t Target) Identify() (proctable.ID, error) {
	if t.id.PID == 0 || t.leftOf {
		return t.id, errors.New("a pid is needed here, as PID or PID@START")
	}
	p, err := proctable.Read(t.id.PID)
	switch {
	case errors.Is(err, proctable.ErrGone) || proctable.ThreadOwner(t.id.PID) != 0:
		return t.id, t.absent("")
	case err != nil:
		return t.id, view.Refuse("pid %d cannot be identified: %v", t.id.PID, err)
	case t.hasStart && p.ID != t.id:
		return t.id, view.Refuse("%s is stale: that pid now belongs to another process, %s", t.id, p.ID)
	}
	return p.ID, nil
}

// IsGone reports whether a target failed only because it has exited, whoever has its pid now.
func (t Target) IsGone(f *model.Forest, err error) bool {
	if errors.Is(err, view.ErrNotFound) {
		return true
	}
	if f.Node(t.id.PID) == nil {
		return t.file != "" && !proctable.Exists(t.id.PID)
	}
	return t.hasStart && f.Lookup(t.id) == nil
}
