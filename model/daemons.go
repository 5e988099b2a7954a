package model

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Pairing is how a thread's console is known.
type Pairing string

// The pairings.
const (
	// PairedByFolder is a guess, made only where one console and one thread share a folder.
	PairedByFolder Pairing = "folder"
	// PairedByLink is the daemon's own word.
	PairedByLink Pairing = "link"
)

// findDaemons links each console to the shared daemon that may do its work.
func (f *Forest) findDaemons() {
	for _, daemon := range f.Agents {
		if !daemon.Shared {
			continue
		}
		for _, a := range f.Agents {
			if a.mayWorkThrough(daemon) {
				a.Daemon = daemon
			}
		}
	}
}

func (a *Agent) mayWorkThrough(daemon *Agent) bool {
	switch k := a.spec; {
	case k != daemon.spec || a.Shared || a.Core.UID != daemon.Core.UID:
		return false
	case len(k.ClientCommands) > 0:
		return cmdline.HasCommand(a.Core.Argv, k.ClientCommands)
	default:
		return !a.hasOwnSession && !cmdline.HasArg(a.Core.Argv, k.StandaloneArgs)
	}
}

// findThreads lists a daemon's conversations: those that it has open, and those that have a member.
func (v verdictGiver) findThreads(a *Agent) {
	ids := slices.Clone(a.status.Sessions)
	for id, thread := range a.status.Threads {
		if isInTurn(thread.Says) {
			ids = append(ids, id)
		}
	}
	live := map[string]bool{}
	for n := range a.Members() {
		if n.Thread != "" && n.Agent == a && n.Mark != MarkService {
			ids = append(ids, n.Thread)
			live[n.Thread] = live[n.Thread] || n.Mark == MarkLive
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		known := a.settle(a.status.Threads[id], id)
		t := &Thread{ID: id, Says: known.Says, Activity: known, Cwd: known.Cwd, Turn: v.turns.of(a, id), Verdict: Settled}
		if live[id] {
			t.Verdict = Live
		} else if v.forest.unsettling(a, t.Turn) != nil {
			t.Verdict = Unknown
		}
		if id != "" {
			a.Threads = append(a.Threads, t)
		}
	}
	v.pairThreads(a)
}

func (v verdictGiver) pairThreads(daemon *Agent) {
	consoles := v.forest.ConsolesOf(daemon)
	if len(consoles) == 0 || len(daemon.Threads) == 0 {
		return
	}
	linked := ask[map[string]proctable.ID](v.judge.readings, ConsolesOf{daemon.ID})
	for _, t := range daemon.Threads {
		if core := v.forest.Lookup(linked[t.ID]); core != nil && core.isAgent {
			t.Console, t.Paired = core.Agent, PairedByLink
		} else if console := consoleByFolder(t, daemon.Threads, consoles); linked == nil && console != nil {
			t.Console, t.Paired = console, PairedByFolder
		}
	}
}

// ConsolesOf returns the agents whose work may run under a shared daemon.
func (f *Forest) ConsolesOf(daemon *Agent) []*Agent {
	return slices.DeleteFunc(slices.Clone(f.Agents), func(a *Agent) bool { return a.Daemon != daemon })
}

// consoleByFolder returns the only console that a thread can be shown in, or nil.
func consoleByFolder(t *Thread, threads []*Thread, consoles []*Agent) (only *Agent) {
	for _, console := range consoles {
		switch {
		case console.Cwd == "" || cmdline.HasArg(console.Core.Argv, agents.Find(console.spec.Name).FolderArgs):
			return nil // its threads could be in any folder
		case console.Cwd == t.Cwd && only != nil:
			return nil
		case console.Cwd == t.Cwd:
			only = console
		}
	}
	if only == nil {
		return nil
	}
	// A console that has exited leaves its thread behind.
	for _, other := range threads {
		promptedThere := other.Cwd == t.Cwd && other.Turn.Source != SourceStart && other.Turn.Start >= only.Top().Started
		if promptedThere != (other == t) {
			return nil
		}
	}
	return only
}

// ThreadsShown returns the threads of its daemon that are paired with a console.
func (a *Agent) ThreadsShown() (threads []*Thread) {
	if a.Daemon == nil {
		return nil
	}
	for _, t := range a.Daemon.Threads {
		if t.Console == a {
			threads = append(threads, t)
		}
	}
	return threads
}

// consoleVerdict is that of a console which has no work of its own in this turn.
func (a *Agent) consoleVerdict() (Verdict, string) {
	daemon := fmt.Sprintf("the shared %s, pid %d", a.Daemon.Kind, a.Daemon.ID.PID)
	threads := a.ThreadsShown()
	if i := slices.IndexFunc(threads, func(t *Thread) bool { return t.Verdict == Live }); i >= 0 {
		return Live, fmt.Sprintf("its thread %s has work running under %s", view.ShortThread(threads[i].ID), daemon)
	}
	isUnsure := func(t *Thread) bool { return t.Paired != PairedByLink || t.Verdict != Settled }
	if len(threads) > 0 && !slices.ContainsFunc(threads, isUnsure) && !a.Daemon.hasWorkOfNoThread() {
		return Settled, "its threads have no work from this turn under " + daemon
	}
	return Unknown, "its work runs under " + daemon
}

// hasWorkOfNoThread reports whether a daemon has a live member that names no thread, and so could be any thread's.
func (a *Agent) hasWorkOfNoThread() bool {
	for n := range a.Members() {
		if n.Mark == MarkLive && n.Thread == "" && !n.isAgent {
			return true
		}
	}
	return false
}

// RootThread returns the conversation that a person prompts: a thread itself, or the one above a subagent's.
func (a *Agent) RootThread(id string) string {
	for range a.status.Threads {
		id = cmp.Or(a.status.Threads[id].Parent, id)
	}
	return id
}

// OpenThreads returns the conversations that a person prompts, and that the agent has open.
func (a *Agent) OpenThreads() (ids []string) {
	for id, thread := range a.status.Threads {
		if thread.Parent == "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// ThreadOf returns the conversation of a shared daemon that started a process, or nil.
func (n *Node) ThreadOf() *Thread {
	if n.Agent != nil {
		for _, t := range n.Agent.Threads {
			if t.ID == n.Thread {
				return t
			}
		}
	}
	return nil
}

// Console returns the agent whose terminal shows the work of a process. Under a shared
// daemon that is the console paired with its thread, if any: the daemon's own is only the first one's.
func (n *Node) Console() *Agent {
	if t := n.ThreadOf(); t != nil {
		return t.Console
	}
	for a := n.Agent; a != nil; a = a.outer {
		if a.Shared {
			return nil
		}
		if a.Parent == nil {
			break
		}
	}
	return n.Agent
}

// threadOf returns the conversation that started a member, where its agent has several.
func (a *Agent) threadOf(n *Node) string {
	hasThreads := a.Shared || len(a.status.Threads) > 0
	if a.Core == nil || !hasThreads {
		return ""
	}
	if above := n.memberAbove(); above != nil && above.Thread != "" {
		return above.Thread
	}
	for _, marker := range a.spec.SessionMarkers {
		if id := n.Markers.Get(marker); id != "" && id != a.Core.Markers.Get(marker) {
			return id
		}
	}
	return ""
}

// Conversations returns how many an agent has open, each of which may need services of its own. It is at least one.
func (f *Forest) Conversations(a *Agent) int {
	open := max(1, len(a.status.Threads))
	if a.Shared {
		return max(open, len(f.ConsolesOf(a)))
	}
	return open
}
