package model

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
)

// Verdict says whether anything that an agent started in this turn still runs.
// A false Settled is the costly error, so rounding and doubt lean the other way.
type Verdict string

// The verdicts.
const (
	Live    Verdict = "live"
	Settled Verdict = "settled"
	Unknown Verdict = "unknown"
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

func (b *builder) judge() {
	for n := range b.forest.All() {
		if n.Zombie() {
			n.Mark = MarkZombie
		}
	}
	for _, a := range b.forest.Agents {
		a.Turn = b.turnOf(a, "")
		a.markServices()
	}
	for _, a := range b.owners() {
		b.markMembers(a)
	}
	unread := b.youngestUnread()
	for _, a := range b.forest.Agents {
		a.Verdict, a.Reason = b.verdict(a, unread)
		b.judgeThreads(a)
	}
}

func (b *builder) verdict(a *Agent, unread *Node) (Verdict, string) {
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
	case b.Snapshot.Restricted != "":
		return Unknown, "no work is visible, but " + b.Snapshot.Restricted
	case unread != nil && b.inTurn(unread, a.Turn):
		return Unknown, fmt.Sprintf("pid %d started in this turn, and its details cannot be read", unread.PID)
	}
	return Settled, "nothing that started after " + since + " is running"
}

// counts reports whether a member makes this agent live.
func (b *builder) counts(a *Agent, n *Node) bool {
	if n.link && n.Agent == a || n.Asker || n.Mark == MarkZombie || n.Mark == MarkService {
		return false
	}
	if n.Agent == a && n.Thread != "" {
		return b.inTurn(n, b.turnOf(a, n.Thread))
	}
	return b.inTurn(n, a.Turn)
}

// inTurn truncates the turn start to the resolution of start times, so that a
// process from the turn's first instant is never taken for an older one.
func (b *builder) inTurn(n *Node, turn Turn) bool {
	return n.Started >= turn.Start.Truncate(max(b.Snapshot.Resolution, time.Nanosecond))
}

// youngestUnread returns the latest stranger that may carry a marker we could not see.
func (b *builder) youngestUnread() (youngest *Node) {
	for n := range b.forest.All() {
		if n.Agent == nil && n.Stuck && (youngest == nil || youngest.Before(n.ID)) {
			youngest = n
		}
	}
	return youngest
}

func (b *builder) markMembers(a *Agent) {
	for _, n := range a.Launchers {
		n.Mark = MarkLauncher
	}
	threaded := a.Shared || len(a.status.Threads) > 0
	a.visit(func(n, above *Node) {
		if threaded && !n.link {
			n.Thread = a.threadOf(n, above)
		}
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

func (a *Agent) threadOf(n, above *Node) string {
	if above != nil && above.Thread != "" {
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
			if b.Snapshot.Restricted != "" {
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
