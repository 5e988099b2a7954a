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
	view.DoubtMute:        "pid %d (%s) has detached, and its environment does not say who started it",
	view.DoubtOwner:       "pid %d (%s) has detached, and any of several agents could have started it",
	view.DoubtUser:        "pid %d (%s) has the agent's name in its environment, but runs as another user",
	view.DoubtMultiplexer: "a terminal multiplexer has started pid %d (%s) in the agent's folder, perhaps for the agent",
}

// doubtFinder lists what a snapshot could not show, and which agents that could affect.
type doubtFinder struct {
	forest *Forest
	judge  *judge
	turns  turns
	// places has the place in the forest's Doubts of the one over each process.
	places map[*Node]int
}

func newDoubtFinder(f *Forest, t turns) doubtFinder {
	return doubtFinder{forest: f, judge: f.judge, turns: t, places: map[*Node]int{}}
}

func (d doubtFinder) find(order []*Node) {
	d.forest.Doubts = d.forest.generalDoubts()
	d.doubtUnread()
	d.doubtStrays()
	d.doubtOutsiders(order)
}

// generalDoubts could affect every agent.
func (f *Forest) generalDoubts() (doubts []Doubt) {
	if f.Restricted != "" {
		doubts = append(doubts, Doubt{Kind: view.DoubtRestricted, Reason: "other users' processes may be missed: " + f.Restricted})
	}
	if f.Churn {
		doubts = append(doubts, Doubt{Kind: view.DoubtChurn, Reason: "processes came and went too fast to be read"})
	}
	for _, note := range f.Notes {
		doubts = append(doubts, Doubt{Kind: view.DoubtEngine, Reason: note})
	}
	return doubts
}

// doubtUnread records the members whose program is unknown and, for each agent, the latest unread orphan that could be its own.
func (d doubtFinder) doubtUnread() {
	var orphans []unseen
	for n := range d.forest.All() {
		switch kind := d.unseenAs(n); {
		case kind == "":
		case n.mayBeAnotherAgents(kind) && n.mayBeOrphan():
			orphans = append(orphans, unseen{n, kind, n.youngestInTree()})
		case kind == view.DoubtProgram:
			for a := n.Agent; a != nil; a = a.Parent {
				d.add(kind, n, a)
			}
		}
	}
	slices.SortFunc(orphans, latestFirst)
	for _, a := range d.forest.Agents {
		if o, found := d.latestThatMayBelongTo(a, orphans); found {
			d.add(o.kind, o.Node, a)
		}
	}
}

// mayBeAnotherAgents is for a stranger, and for a member that only a tag places, which an inner agent may have passed on.
func (n *Node) mayBeAnotherAgents(unread view.DoubtKind) bool {
	return n.Agent == nil || (n.Detached && n.hasTag() && unread != view.DoubtProgram)
}

// doubtStrays records, for each agent, the latest suspect that could be its own but is listed apart.
func (d doubtFinder) doubtStrays() {
	var strays []unseen
	for _, group := range d.forest.Strays {
		for _, n := range group.Detached {
			strays = append(strays, unseen{n, view.DoubtOwner, n.youngestInTree()})
		}
	}
	slices.SortFunc(strays, latestFirst)
	for _, a := range d.forest.Agents {
		if i := slices.IndexFunc(strays, func(s unseen) bool { return d.judge.markers.isCandidate(a, s.Node) }); i >= 0 {
			d.add(strays[i].kind, strays[i].Node, a)
		}
	}
}

func latestFirst(x, y unseen) int { return byAge(y.latest, x.latest) }

// unseenAs says what could not be read of a process, or "".
func (d doubtFinder) unseenAs(n *Node) view.DoubtKind {
	switch {
	case n.Zombie() || n.Asker:
		return ""
	case n.Stuck:
		return view.DoubtProgram
	case n.EnvironUnread && n.class.Spare == nil:
		return view.DoubtEnvironment
	case n.Agent != nil && !n.Detached:
		return ""
	case n.mayResemble() && d.judge.isMute(n):
		return view.DoubtMute
	case n.Agent == nil && n.isWithheldOrphan() && n.isTerminalByItself():
		return view.DoubtMute
	}
	return ""
}

func (n *Node) youngestInTree() *Node {
	youngest := n
	for _, c := range n.Children {
		c = c.youngestInTree()
		if youngest.Before(c.ID) && !c.Zombie() && !c.Asker {
			youngest = c
		}
	}
	return youngest
}

// latestThatMayBelongTo picks the orphan that matters most to a verdict, so that doubts stay few.
func (d doubtFinder) latestThatMayBelongTo(a *Agent, orphans []unseen) (latest unseen, found bool) {
	for _, o := range orphans {
		if o.latest.Before(a.Top().ID) {
			break
		}
		if d.mayBelongTo(a, o.Node) {
			return o, true
		}
	}
	return latest, false
}

func (d doubtFinder) mayBelongTo(a *Agent, n *Node) bool {
	// Another agent's orphan by its tag may be this one's, if this one passed that tag on.
	hasItsTag := n.Tag == a.Core.Tag || n.Tag == d.judge.memory.Origins[a.ID].Inherited
	if n.Agent == a || (n.Agent != nil && !hasItsTag) {
		return false
	}
	isUserUnknown := n.UID < 0 || a.Core.UID < 0
	if isUserUnknown && a.Top().Before(n.ID) && a.mayOwn(n) {
		return true
	}
	return d.judge.resemblances.mayHaveLeft(a, n)
}

// add records that what could not be read of a process could affect some agents.
func (d doubtFinder) add(kind view.DoubtKind, n *Node, agents ...*Agent) {
	f := d.forest
	for _, a := range agents {
		at, isKnown := d.places[n]
		if !isKnown {
			at = len(f.Doubts)
			d.places[n] = at
			f.Doubts = append(f.Doubts, doubtOver(n, kind))
		}
		own := f.Doubts[at]
		own.Agents = []proctable.ID{a.ID}
		a.doubts = append(a.doubts, own)
		f.Doubts[at].Agents = append(f.Doubts[at].Agents, a.ID)
	}
}

func doubtOver(n *Node, kind view.DoubtKind) Doubt {
	return Doubt{Kind: kind, Reason: fmt.Sprintf(doubtReasons[kind], n.PID, n.Program()), Process: n.ID}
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
