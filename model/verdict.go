package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Verdict says whether anything that an agent started in this turn still runs.
// A false Settled is the costly error, so rounding and doubt lean the other way.
type Verdict = view.Verdict

// The verdicts.
const (
	Live    = view.Live
	Settled = view.Settled
	Unknown = view.Unknown
)

// Mark is one member's part in the verdict.
type Mark uint8

// The marks. A stranger that runs has none.
const (
	MarkNone Mark = iota
	MarkLive
	MarkSettled
	MarkZombie
	MarkService
	MarkLauncher
	MarkLeftover
)

func (m Mark) String() string {
	return [...]string{"", "live", "settled", "zombie", "service", "launcher", "leftover"}[m]
}

func (b *builder) giveVerdicts() {
	for n := range b.forest.All() {
		if n.Zombie() {
			n.Mark = MarkZombie
		}
	}
	for _, a := range b.forest.Agents {
		a.Turn = b.turnOf(a, "")
		a.markServices()
	}
	for _, a := range b.forest.owners() {
		b.markMembers(a)
	}
	for _, a := range b.forest.Agents {
		a.Verdict, a.Reason = b.verdict(a)
		b.judgeThreads(a)
	}
}

func (b *builder) verdict(a *Agent) (Verdict, string) {
	if a.Core.Zombie() {
		return Unknown, "the process has exited, and is a zombie"
	}
	count, newest := 0, a.Core
	for n := range a.Members() {
		// The daemon's updater is a console's child, but says nothing of its work.
		if b.counts(a, n) && (a.Daemon == nil || n.Spared == nil) {
			if count++; count == 1 || newest.Before(n.ID) {
				newest = n
			}
		}
	}
	since := a.Turn.Describe(b.Snapshot.Clock)
	switch {
	case count == 1:
		return Live, fmt.Sprintf("%s started after %s", newest.Program(), since)
	case count > 1:
		return Live, fmt.Sprintf("%s started after %s, the newest being %s", text.Count(count, "process"), since, newest.Program())
	case a.Daemon != nil:
		return Unknown, fmt.Sprintf("its work runs under the shared %s, pid %d", a.Daemon.Kind, a.Daemon.ID.PID)
	}
	if d := b.forest.unsettling(a, a.Turn); d != nil {
		return Unknown, "no work is visible, but " + d.Reason
	}
	return Settled, "nothing that started after " + since + " is running"
}

// counts reports whether a member makes this agent live.
func (b *builder) counts(a *Agent, n *Node) bool {
	if n.link && n.Agent == a || n.Asker || n.Mark == MarkZombie || n.Mark == MarkService {
		return false
	}
	if n.Agent == a && n.Thread != "" {
		return b.forest.inTurn(n, b.turnOf(a, n.Thread))
	}
	return b.forest.inTurn(n, a.Turn)
}

// inTurn truncates the turn start to the resolution of start times, so that a
// process from the turn's first instant is never taken for an older one.
func (f *Forest) inTurn(n *Node, turn Turn) bool {
	return n.Started >= turn.Start.Truncate(max(f.Resolution, time.Nanosecond))
}

func (b *builder) markMembers(a *Agent) {
	for _, n := range a.Launchers {
		n.Mark = MarkLauncher
	}
	a.visit(func(n *Node) {
		if n.link {
			n = n.Agent.Core // a nested agent is marked as the member that it is
		}
		switch {
		case n.Mark != MarkNone:
		case a.Gone && !n.link:
			n.Mark = MarkLeftover
		case a.Core == nil || b.counts(a, n):
			n.Mark = MarkLive
		default:
			n.Mark = MarkSettled
		}
	})
}

// visit calls do on each member, and on the top of each agent that one started.
func (a *Agent) visit(do func(*Node)) {
	var descend func(*Node)
	descend = func(n *Node) {
		if do(n); n.link {
			return
		}
		for _, c := range n.Children {
			if n.Carries(c) && (!c.link || c.Agent.outer == a) {
				descend(c)
			}
		}
	}
	tops := slices.Values(a.Detached)
	if a.Core != nil {
		tops = a.Core.Branches()
	}
	for n := range tops {
		descend(n)
	}
}

// markServices marks the agent's stdio servers, through their launchers. What
// a server starts is work, and so is anything in doubt.
func (a *Agent) markServices() {
	if !a.spec.ToolSessions {
		return
	}
	for _, n := range a.Core.Children {
		piped := strings.HasPrefix(n.Stdin, "pipe:") || strings.HasPrefix(n.Stdin, "socket:")
		if !piped || n.Stdin == a.Core.Stdin || n.SID != a.Core.SID {
			continue
		}
		for ; n != nil && !n.link && !n.Zombie(); n = n.onlyChild() {
			n.Mark = MarkService
			if !isRunner(n.Argv) && n.Shell() == "" {
				break
			}
		}
	}
}

// threadOf returns the conversation that started a member, where its agent has several.
func (a *Agent) threadOf(n *Node) string {
	if a.Core == nil || !a.Shared && len(a.status.Threads) == 0 {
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

func (b *builder) judgeThreads(a *Agent) {
	if !a.Shared {
		return
	}
	threads := map[string]*Thread{}
	thread := func(id string) *Thread {
		if threads[id] == nil {
			threads[id] = &Thread{ID: id, Says: a.status.Threads[id].Says, Turn: b.turnOf(a, id), Verdict: Settled}
			if b.forest.unsettling(a, threads[id].Turn) != nil {
				threads[id].Verdict = Unknown
			}
			a.Threads = append(a.Threads, threads[id])
		}
		return threads[id]
	}
	for _, id := range a.status.Sessions {
		thread(id)
	}
	for n := range a.Members() {
		if n.Thread != "" && n.Agent == a {
			if t := thread(n.Thread); n.Mark == MarkLive {
				t.Verdict = Live
			}
		}
	}
	slices.SortFunc(a.Threads, func(x, y *Thread) int { return strings.Compare(x.ID, y.ID) })
}
