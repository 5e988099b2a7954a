package model

import (
	"fmt"
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Doubt is something that could not be seen, with the agents that it could affect.
type Doubt = view.Doubt

// unseen is a process that could not be read in full, and may be some agent's.
type unseen struct {
	*Node
	kind view.DoubtKind
	// latest is the youngest in its tree.
	latest *Node
}

// doubtReasons each take a pid and its program.
var doubtReasons = map[view.DoubtKind]string{
	view.DoubtProgram:     "the command line of pid %d (%s) cannot be read",
	view.DoubtEnvironment: "the environment of pid %d (%s), which has detached from its parent, cannot be read",
	view.DoubtMute:        "pid %d (%s) has detached, and its environment is silent on who started it",
	view.DoubtOwner:       "pid %d (%s) has detached, and any of several agents could have started it",
	view.DoubtUser:        "pid %d (%s) carries the agent's markers, but runs as another user",
	view.DoubtMultiplexer: "a terminal multiplexer has started pid %d (%s) in the agent's folder, perhaps for the agent",
}

// findDoubts lists what this snapshot could not show.
func (f *Forest) findDoubts() {
	if f.doubtOver = map[*Node]int{}; f.Restricted != "" {
		f.Doubts = append(f.Doubts, Doubt{Kind: view.DoubtRestricted, Reason: "other users' processes may be missed: " + f.Restricted})
	}
	if f.Churn {
		f.Doubts = append(f.Doubts, Doubt{Kind: view.DoubtChurn, Reason: "processes came and went too fast to be read"})
	}
	for _, note := range f.Notes {
		f.Doubts = append(f.Doubts, Doubt{Kind: view.DoubtEngine, Reason: note})
	}
	var orphans []unseen
	for n := range f.All() {
		kind := f.judge.unseenAs(n)
		switch {
		case kind == "":
		case (n.Agent == nil || n.Detached && kind != view.DoubtProgram && n.Tag.PID != 0) && n.mayBeOrphan():
			orphans = append(orphans, unseen{n, kind, n.youngestInTree()})
		case n.Agent != nil && kind == view.DoubtProgram:
			for a := n.Agent; a != nil; a = a.Parent {
				f.doubt(kind, n, a)
			}
		}
	}
	slices.SortFunc(orphans, latestFirst)
	for _, a := range f.Agents {
		if o, found := f.judge.latestThatMayBelongTo(a, orphans); found {
			f.doubt(o.kind, o.Node, a)
		}
	}
	f.doubtStrays()
}

// doubtStrays records, for each agent, the latest suspect that could be its own but is listed apart.
func (f *Forest) doubtStrays() {
	var strays []unseen
	for _, group := range f.Strays {
		for _, n := range group.Detached {
			strays = append(strays, unseen{n, view.DoubtOwner, n.youngestInTree()})
		}
	}
	slices.SortFunc(strays, latestFirst)
	for _, a := range f.Agents {
		if i := slices.IndexFunc(strays, func(s unseen) bool { return f.judge.isCandidate(a, s.Node) }); i >= 0 {
			f.doubt(strays[i].kind, strays[i].Node, a)
		}
	}
}

func latestFirst(x, y unseen) int { return byAge(y.latest, x.latest) }

// unseenAs says what could not be read of a process, or "".
func (j *judge) unseenAs(n *Node) view.DoubtKind {
	switch {
	case n.Zombie() || n.Asker:
		return ""
	case n.Stuck:
		return view.DoubtProgram
	case n.EnvironUnread && n.class.spare == nil:
		return view.DoubtEnvironment
	case (n.Agent == nil || n.Detached) && j.isMuteOrphan(n) || n.Agent == nil && n.isBlindOrphan() && n.isTerminalByItself():
		return view.DoubtMute
	}
	return ""
}

// mayBeOrphan is orphaned for a process whose markers are unknown. A shell on a terminal is not one.
func (n *Node) mayBeOrphan() bool {
	parent := n.Parent
	return n.PID != 1 && (parent == nil || parent.PID == 1 || parent.SID != n.SID && !n.Terminal)
}

func (n *Node) youngestInTree() *Node {
	youngest := n
	for _, c := range n.Children {
		if c = c.youngestInTree(); youngest.Before(c.ID) && !c.Zombie() && !c.Asker {
			youngest = c
		}
	}
	return youngest
}

// latestThatMayBelongTo picks the orphan that matters most to a verdict, so that doubts stay few.
func (j *judge) latestThatMayBelongTo(a *Agent, orphans []unseen) (latest unseen, found bool) {
	for _, o := range orphans {
		if o.latest.Before(a.Top().ID) {
			break
		}
		unknownUser := o.UID < 0 || a.Core.UID < 0
		// Another agent's orphan by its tag may be this one's, if this one passed that tag on.
		open := o.Agent == nil || o.Agent != a && (o.Tag == a.Core.Tag || o.Tag == j.memory.Origins[a.ID].Inherited)
		if open && (unknownUser && a.Top().Before(o.ID) && a.mayOwn(o.Node) || j.mayHaveLeft(a, o.Node)) {
			return o, true
		}
	}
	return latest, false
}

// doubt records that what could not be read of a process could affect an agent.
func (f *Forest) doubt(kind view.DoubtKind, n *Node, a *Agent) {
	i, known := f.doubtOver[n]
	if !known {
		reason := fmt.Sprintf(doubtReasons[kind], n.PID, n.Program())
		i, f.Doubts = len(f.Doubts), append(f.Doubts, Doubt{Kind: kind, Reason: reason, Process: n.ID})
		f.doubtOver[n] = i
	}
	own := f.Doubts[i]
	own.Agents = []proctable.ID{a.ID}
	f.Doubts[i].Agents, a.doubts = append(f.Doubts[i].Agents, a.ID), append(a.doubts, own)
}

// DoubtsOf returns the doubts that could affect an agent. None of them names any other agent.
func (f *Forest) DoubtsOf(a *Agent) []Doubt {
	general := 0
	for general < len(f.Doubts) && len(f.Doubts[general].Agents) == 0 {
		general++
	}
	return slices.Concat(f.Doubts[:general], a.doubts)
}

// unsettling returns a doubt that could hide work from this turn, or nil.
func (f *Forest) unsettling(a *Agent, turn Turn) *Doubt {
	for _, d := range f.DoubtsOf(a) {
		if n := f.Lookup(d.Process); n == nil || f.inTurn(n.youngestInTree(), turn) {
			return new(d)
		}
	}
	return nil
}
