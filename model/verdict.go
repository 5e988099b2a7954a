package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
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
	// Youngest first, since an adapter goes by the agents inside it.
	for _, a := range slices.Backward(b.forest.Agents) {
		a.Turn = b.turnOf(a, "")
		b.markServices(a, a.Core)
		a.Activity = a.settle(a.status.Activity, "")
		b.followInnerAgents(a)
		a.Says = a.Activity.Says
		if b.markMembers(a); a.Shared {
			b.findThreads(a)
		}
	}
	b.shareActivity()
	for _, a := range slices.Concat(b.forest.Leftovers, b.forest.Strays) {
		b.markMembers(a)
	}
	b.markContainers()
	for _, a := range slices.Backward(b.forest.Agents) {
		a.Verdict, a.Reason = b.verdict(a)
		a.Abandoned = b.whyAbandoned(a)
	}
}

func (b *builder) verdict(a *Agent) (Verdict, string) {
	if a.Core.Zombie() {
		return Unknown, "the process has exited, and is a zombie"
	}
	count, newest := 0, a.Core
	var unsure *Agent
	for n := range a.Members() {
		// The daemon's updater is a console's child, but says nothing of its work.
		if b.counts(a, n) && (a.Daemon == nil || n.Spared == nil) {
			if count++; count == 1 || newest.Before(n.ID) {
				newest = n
			}
		} else if n.link && n.Agent != a && n.Agent.Verdict != Settled && a.hostsAgents() {
			unsure = n.Agent
		}
	}
	since := a.Turn.Describe(b.Snapshot.Clock)
	if count > 0 && a.hostsAgents() {
		since = newest.Turn().Describe(b.Snapshot.Clock)
	}
	switch d := b.forest.unsettling(a, a.Turn); {
	case count == 1:
		return Live, fmt.Sprintf("%s started after %s", newest.Program(), since)
	case count > 1:
		return Live, fmt.Sprintf("%s started after %s, the newest being %s", text.Count(count, "process"), since, newest.Program())
	case b.workingContainer(a) != nil:
		return Live, fmt.Sprintf("%s started after %s", b.workingContainer(a).Label(), since)
	case unsure != nil:
		return unsure.Verdict, unsure.Reason
	case d != nil && a.Daemon == nil:
		return Unknown, "no work is visible, but " + d.Reason
	case a.Daemon != nil:
		if verdict, reason := a.consoleVerdict(); verdict != Settled || d == nil {
			return verdict, reason
		}
		return Unknown, "no work is visible, but " + d.Reason
	case hasArg(a.Core.Argv, a.spec.RemoteArgs):
		return Unknown, "its work runs in a server that it is connected to"
	}
	return Settled, "nothing that started after " + since + " is running"
}

// hostsAgents reports whether the agents inside this one are its conversations, and not its work.
func (a *Agent) hostsAgents() bool { return a.spec.Adapter || a.Shared }

// followInnerAgents gives an adapter the earliest turn of the agents inside it, and their word.
func (b *builder) followInnerAgents(a *Agent) {
	if !a.spec.Adapter {
		return
	}
	var earliest Turn
	for n := range a.Members() {
		if inner := n.AsAgent(); inner != nil && inner.Parent == a {
			if earliest.Source == "" || inner.Turn.Start < earliest.Start {
				earliest = inner.Turn
			}
			if inner.Says != agents.Waiting { // whose own row says so, and counts
				a.Activity.TakeIfMorePressing(inner.Activity)
			}
		}
	}
	if earliest.Source != SourceStart {
		a.Turn = a.Turn.Later(earliest)
	}
}

// counts reports whether a member makes this agent live.
func (b *builder) counts(a *Agent, n *Node) bool {
	switch {
	case n.link && n.Agent == a || n.Asker || n.Mark == MarkZombie || n.Mark == MarkService:
		return false
	case n.Agent != a && a.hostsAgents() && n.Agent.isSessionOf(a):
		return !n.link && n.Mark == MarkLive
	case n.Agent == a && n.Thread != "":
		return b.forest.inTurn(n, b.turnOf(a, n.Thread))
	}
	return b.forest.inTurn(n, a.Turn)
}

// isSessionOf is for an agent that a host runs itself, unlike one that a tool has started.
func (a *Agent) isSessionOf(host *Agent) bool {
	if a.Parent != host {
		return false
	}
	parent := a.Top().Parent
	return parent == host.Core && (host.spec.Adapter || a.spec == host.spec) || parent != nil && parent.Mark == MarkService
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
