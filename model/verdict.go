package model

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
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

// verdictGiver marks the members of a forest whose processes have been placed, and gives each agent its verdict.
type verdictGiver struct {
	forest *Forest
	judge  *judge
	turns  turns
}

func (v verdictGiver) give() {
	for n := range v.forest.All() {
		if n.Zombie() {
			n.Mark = MarkZombie
		}
	}
	// Youngest first, since an adapter goes by the agents inside it.
	for _, a := range slices.Backward(v.forest.Agents) {
		a.Turn = v.turns.of(a, "")
		a.markServices(a.Core, v.judge.readings)
		a.Activity = a.settle(a.status.Activity, "")
		a.followInnerAgents()
		a.Says = a.Activity.Says
		v.markMembers(a)
		if a.Shared {
			v.findThreads(a)
		}
	}
	for _, daemon := range v.judge.shared {
		daemon.shareActivity()
	}
	for _, a := range slices.Concat(v.forest.Leftovers, v.forest.Strays) {
		v.markMembers(a)
	}
	v.markContainers()
	for _, a := range slices.Backward(v.forest.Agents) {
		a.Verdict, a.Reason = v.verdict(a)
		a.Abandoned = v.judge.whyAbandoned(a)
	}
}

// verdict tries the reasons for Live first, and then those for Unknown.
func (v verdictGiver) verdict(a *Agent) (Verdict, string) {
	if a.Core.Zombie() {
		return Unknown, "the process has exited, and is a zombie"
	}
	if reason := v.describeWork(a); reason != "" {
		return Live, reason
	}
	since := a.Turn.Describe(v.forest.Clock)
	if c := v.workingContainer(a); c != nil {
		return Live, fmt.Sprintf("%s started after %s", c.Label(), since)
	}
	if inner := a.unsettledConversation(); inner != nil {
		return inner.Verdict, inner.Reason
	}
	verdict, reason := Settled, "nothing that started after "+since+" is running"
	if a.Daemon != nil {
		verdict, reason = a.consoleVerdict()
	}
	if verdict != Settled {
		return verdict, reason
	}
	if d := v.forest.unsettling(a, a.Turn); d != nil {
		return Unknown, "no work is visible, but " + d.Reason
	}
	if a.Daemon == nil && cmdline.HasArg(a.Core.Argv, a.spec.RemoteArgs) {
		return Unknown, "its work runs in a server that it is connected to"
	}
	return Settled, reason
}

// describeWork names the processes that make an agent live, or returns "".
func (v verdictGiver) describeWork(a *Agent) string {
	var newest *Node
	count := 0
	for n := range a.Members() {
		isDaemonsUpdater := a.Daemon != nil && n.Spared != nil // which is a console's child, but says nothing of its work
		if isDaemonsUpdater || !v.counts(a, n) {
			continue
		}
		count++
		if newest == nil || newest.Before(n.ID) {
			newest = n
		}
	}
	if count == 0 {
		return ""
	}
	turn := a.Turn
	if a.hostsAgents() {
		turn = newest.Turn()
	}
	since := turn.Describe(v.forest.Clock)
	if count == 1 {
		return fmt.Sprintf("%s started after %s", newest.Program(), since)
	}
	return fmt.Sprintf("%s started after %s, the newest being %s", text.Count(count, "process"), since, newest.Program())
}

// unsettledConversation returns the last agent that this one hosts and that is not settled, or nil.
func (a *Agent) unsettledConversation() (inner *Agent) {
	if !a.hostsAgents() {
		return nil
	}
	for n := range a.Members() {
		if n.isAgent && n.Agent != a && n.Agent.Verdict != Settled {
			inner = n.Agent
		}
	}
	return inner
}

// hostsAgents reports whether the agents inside this one are its conversations, and not its work.
func (a *Agent) hostsAgents() bool { return a.spec.Adapter || a.Shared }

// followInnerAgents gives an adapter the earliest turn of the agents inside it, and their word.
func (a *Agent) followInnerAgents() {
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
func (v verdictGiver) counts(a *Agent, n *Node) bool {
	switch {
	case n.AsAgent() == a || n.Asker:
		return false
	case n.Mark == MarkZombie || n.Mark == MarkService:
		return false
	case n.Agent != a && a.hostsAgents() && n.Agent.isSessionOf(a):
		return !n.isAgent && n.Mark == MarkLive
	case n.Agent == a && n.Thread != "":
		return v.forest.inTurn(n, v.turns.of(a, n.Thread))
	}
	return v.forest.inTurn(n, a.Turn)
}

// isSessionOf is for an agent that a host runs itself, unlike one that a tool has started.
func (a *Agent) isSessionOf(host *Agent) bool {
	parent := a.Top().Parent
	switch {
	case a.Parent != host || parent == nil:
		return false
	case parent.Mark == MarkService:
		return true
	}
	return parent == host.Core && (host.spec.Adapter || a.spec == host.spec)
}

// inTurn truncates the turn start to the resolution of start times, so that a
// process from the turn's first instant is never taken for an older one.
func (f *Forest) inTurn(n *Node, turn Turn) bool {
	return n.Started >= turn.Start.Truncate(max(f.Resolution, time.Nanosecond))
}

func (v verdictGiver) markMembers(a *Agent) {
	for _, n := range a.Launchers {
		n.Mark = MarkLauncher
	}
	a.visit(func(n *Node) {
		if n.isAgent {
			n = n.Agent.Core // a nested agent is marked as the member that it is
		}
		switch {
		case n.Mark != MarkNone:
		case a.Gone && !n.isAgent:
			n.Mark = MarkLeftover
		case a.Core == nil || v.counts(a, n):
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
		do(n)
		if n.isAgent {
			return
		}
		for _, c := range n.Children {
			if n.Carries(c) && (!c.isAgent || c.Agent.outer == a) {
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
