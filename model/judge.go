package model

import (
	"slices"

	"github.com/agtree/agtree/proctable"
)

// judge decides whose each process is. It holds all that one decision may lean
// on, so that a snapshot and a newcomer in mid-stop meet the same rules.
type judge struct {
	catalog     *Catalog
	snapshot    *proctable.Snapshot
	memory      *Memory
	exists      func(pid int) bool
	hungUp      func(pid, fd int) bool
	talksTo     func(pid, other int) bool
	around      func(*proctable.Process) proctable.Surroundings
	descriptors Descriptors
	// holders are the members that are shared by what they hold.
	holders map[*Node]*Spare
	// deadKeeper is Facts.DeadKeeper.
	deadKeeper proctable.ID
	// node finds a process that has been met, by pid.
	node func(pid int) *Node
	// outside are the markers that came into this PID namespace from another.
	outside []proctable.Vars

	agents []*Agent
	roll   roll
	// origins is made on first use.
	origins map[originKey][]proctable.ID
	// gone and strays find the core-less agents made so far, by alias.
	gone, strays map[string]*Agent
	// anchors has, for each session and group that a member created, a member in it.
	anchors map[group]*Node
	// terminals has each agent's oldest spared terminal or editor.
	terminals map[*Agent]*Node
	// daemons has the oldest spared daemon of each session that has lost its leader.
	daemons  map[int]*Node
	markings markings
	// carriers has, for each tag, the oldest shared program or host that passes it on to other people's jobs.
	carriers map[proctable.ID]*Node
	// blindTerminals is made on first use.
	blindTerminals []*Node
	// scopes has, by pid, the agent whose cgroup a process is in.
	scopes map[int]proctable.ID
	// contested has, for each orphan that several agents could have left, those agents.
	contested map[*Node][]*Agent
	// streams has the stdio of each agent's tree, once that has been asked for.
	streams map[*Agent][]string
}

// claim is an agent's title to a process.
type claim struct {
	agent    *Agent
	evidence Evidence
	// detached means that the title does not come through the parent.
	detached  bool
	suspicion suspicion
	// anchor is the member whose session or group the title rests on.
	anchor *Node
}

func (c claim) isProvenByMarker() bool { return c.evidence == EvidenceMarker && c.suspicion == 0 }

// place is the one judgement: it decides whose a process is, and whether
// anything shields it. Its parent must have been placed. It changes only n and,
// if n is an agent, where that nests.
func (j *judge) place(n *Node) claim {
	if n.link && !n.isTop() {
		return claim{}
	}
	c := j.bestClaim(n)
	if n.link && c.agent != nil && !c.agent.mayOwn(n) {
		c = claim{}
	}
	if n.Detached = c.detached; n.link {
		n.Agent.outer = c.agent
	} else {
		n.Agent = c.agent
	}
	n.Evidence, n.suspicion = c.evidence, c.suspicion
	j.shield(n)
	if n.link {
		n.Agent.nest()
	} else if n.Thread = ""; n.Agent != nil {
		n.apart, n.Thread = j.isApart(n), n.Agent.threadOf(n)
	}
	return c
}

// bestClaim tries each kind of evidence, strongest first.
func (j *judge) bestClaim(n *Node) claim {
	var own claim
	inherited := j.inherited(n)
	if j.mayHaveOwnClaim(n, inherited) {
		own = j.ownClaim(n)
	}
	switch {
	case own.agent != nil && (inherited == nil || own.agent.startedAfter(inherited)):
		// Also an orphan that fell to a subreaper inside some outer agent.
		return j.preferCheckable(n, own)
	case inherited != nil && n.Parent.holdsOrphans():
		return claim{agent: inherited, evidence: EvidenceChild, detached: true, suspicion: own.suspicion}
	case inherited != nil && n.PPID == 1:
		return j.byAdoption(n, own)
	case inherited != nil:
		return claim{agent: inherited, evidence: EvidenceChild}
	case n.link:
		return claim{}
	}
	if c := j.byGroup(n); c.agent != nil {
		return c
	}
	if c := j.byKind(n); c.agent != nil {
		return c
	}
	return j.byResemblance(n)
}

// byAdoption judges a child of an agent that is pid 1, to which every orphan of its namespace falls.
func (j *judge) byAdoption(n *Node, own claim) claim {
	a := n.Parent.Agent
	child := func(why suspicion) claim { return claim{agent: a, evidence: EvidenceChild, suspicion: why} }
	switch {
	case a.Kind == kindRoot || n.Zombie():
		return child(0)
	case own.agent == a:
		return child(own.suspicion)
	case j.comesFromParent(n):
		return child(0)
	}
	if grouped := j.byGroup(n); grouped.agent == a {
		return child(grouped.suspicion)
	}
	return child(suspectAdopted)
}

// comesFromParent reports whether something shows that an agent started a child, and has not merely adopted it.
func (j *judge) comesFromParent(n *Node) bool {
	core, kind := n.Parent, n.Parent.Agent.spec
	if core.SID == core.PID && n.SID == core.SID {
		return true // only a descendant can be in its session
	}
	if m := j.markingOf(n, kind); m.kind != nil && m != j.markingOf(core, kind) {
		return true
	}
	return n.OnPipe() && j.talksTo != nil && j.talksTo(n.PID, core.PID)
}

// inherited returns the agent that a process belongs to through its parent.
func (j *judge) inherited(n *Node) *Agent {
	parent := n.Parent
	switch {
	case parent == nil || parent.Agent == nil:
		return nil
	case parent.link && parent != parent.Agent.Core && !parent.holdsOrphans():
		return nil // a launcher had this child before its exec, as from the shell's >(tee log)
	case parent.PID == j.snapshot.Self && n.Before(j.deadKeeper):
		return nil // likewise
	}
	return parent.Agent
}

// mayHaveOwnClaim is false for most processes: they carry nothing that their parent does not, and were never seen elsewhere.
func (j *judge) mayHaveOwnClaim(n *Node, inherited *Agent) bool {
	s, seen := j.memory.Members[n.ID]
	if inherited == nil || n.Parent.Wrapper || j.scopes != nil {
		return seen || n.isSigned() || j.scopes != nil
	}
	hasOwnTag := n.Tag != (proctable.ID{}) && n.Tag != n.Parent.Tag && n.Tag != inherited.ID
	return seen && s.Agent != inherited.ID || hasOwnTag || n.PPID == 1 || n.hasOwnMarkers() && !j.namesOnly(n, inherited)
}

// namesOnly reports whether a process's markers can mean no running agent but this one.
func (j *judge) namesOnly(n *Node, a *Agent) bool {
	return !slices.ContainsFunc(j.markingsOf(n), func(m marking) bool {
		return m.pid != 0 && (a.Core == nil || m.pid != a.ID.PID) || slices.ContainsFunc(j.roll.bySession[m.session], func(other *Agent) bool { return other != a })
	})
}

// ownClaim returns the claim that a process carries with it, wherever it hangs.
func (j *judge) ownClaim(n *Node) claim {
	if n.PID == 1 || n.Kernel || n.Zombie() {
		return claim{}
	}
	var named claim
	if n.hasOwnMarkers() {
		named = j.byMarker(n)
	}
	named = j.withScope(n, j.withTag(n, named))
	seen := j.bySighting(n)
	if j.memory.Members[n.ID].LackedMarkers && named.isProvenByMarker() && named.agent == seen.agent {
		seen = claim{} // a fork of the agent gets its markers only when it execs
	}
	c := named
	if seen.agent != nil && (named.agent == nil || named.suspicion != 0 || !named.agent.startedAfter(seen.agent)) {
		c = seen
		if seen.agent == named.agent && (named.evidence != EvidenceTag && named.evidence != EvidenceCgroup || named.suspicion == 0) {
			c.evidence = named.evidence
		}
	}
	if c.agent == nil || !c.agent.mayOwn(n) {
		return claim{}
	}
	if seen.agent == nil && c.suspicion == 0 && (n.Parent != nil && n.Parent.isTerminalHost() || j.mayBeInBlindTerminal(n, c.agent)) {
		c.suspicion = suspectTerminal // a terminal that was running already took a client's environment
	}
	c.detached = true
	return c
}

// isSigned reports whether a process carries a marker or a tag.
func (n *Node) isSigned() bool { return n.Markers != "" || n.Tag != (proctable.ID{}) }

// hasOwnMarkers reports whether a process's markers say something that its parent's do not.
func (n *Node) hasOwnMarkers() bool {
	return n.Markers != "" && (n.Parent == nil || n.Parent.Markers != n.Markers || n.Parent.Wrapper)
}

// preferCheckable gives a remembered member, or one with a doubtful tag, the evidence of its group, if that holds too.
func (j *judge) preferCheckable(n *Node, c claim) claim {
	if c.evidence != EvidenceSeen && !c.suspicion.yieldsToGroup() {
		return c
	}
	now := j.byGroup(n)
	switch {
	case now.agent != c.agent || now.suspicion != 0 || now.anchor.descendsFrom(n):
	case c.evidence == EvidenceSeen:
		c.evidence = EvidenceGroup
	default:
		return now
	}
	return c
}

// mayOwn keeps the forest free of cycles, and running agents out of leftovers.
func (a *Agent) mayOwn(n *Node) bool {
	if a.Core == nil {
		return !n.link
	}
	if n.link && !a.Top().Before(n.ID) {
		return false
	}
	return !a.Core.descendsFrom(n)
}

func (a *Agent) startedAfter(other *Agent) bool {
	return a.Core != nil && a != other && (other.Core == nil || other.Top().Before(a.Top().ID))
}

// isApart reports whether a member is known to be outside the session that its agent was started in.
func (j *judge) isApart(n *Node) bool {
	if a := n.Agent; a.Core != nil {
		return n.SID != a.Core.SID && n.SID != a.Top().SID
	}
	above := n.memberAbove()
	return j.memory.Members[n.ID].Apart || above != nil && (above.apart || above.SID != n.SID)
}

// memberAbove returns the member that a process hangs from: nil below a core, or when detached.
func (n *Node) memberAbove() *Node {
	if n.Detached || n.Parent == nil || n.Parent.link || n.Parent.Agent == nil {
		return nil
	}
	return n.Parent
}

// nest puts an agent inside the one that started it, unless something shields it.
func (a *Agent) nest() {
	top, below := a.Top(), EvidenceChild
	above := top.memberAbove()
	a.Parent = a.outer
	if a.outer == nil || a.Shared || top.Suspect() || above != nil && above.Spared != nil {
		a.Parent, below = nil, EvidenceNone
		if !top.Suspect() {
			top.Evidence = EvidenceNone
		}
	}
	for n := a.Core; n != top; n = n.Parent {
		n.Evidence = below
	}
}

// placeAll places every process, parents first. Anchors and shields are
// themselves members, so it goes round again while either has news.
func (j *judge) placeAll(order []*Node) {
	for again := true; again; {
		for _, n := range order {
			j.place(n)
		}
		if again = j.noteShields(order); again {
			clear(j.anchors) // some of them may now be suspects
		} else {
			again = j.findAnchors(order)
		}
	}
}

// owner returns the agent that a process is a member of: for an agent's top, the one that started it.
func (n *Node) owner() *Agent {
	if n.link {
		return n.Agent.outer
	}
	return n.Agent
}

// gatherDetached lists each detached tree under its agent, and each core-less agent that has any.
func (f *Forest) gatherDetached(order []*Node) {
	var owners []*Agent
	for _, n := range order {
		if a := n.owner(); n.Detached {
			if len(a.Detached) == 0 {
				owners = append(owners, a)
			}
			a.Detached = append(a.Detached, n)
		}
	}
	for _, a := range owners {
		if slices.SortFunc(a.Detached, byAge); a.Gone {
			f.Leftovers = append(f.Leftovers, a)
		} else if a.Core == nil {
			f.Strays = append(f.Strays, a)
		}
	}
	slices.SortFunc(f.Leftovers, func(x, y *Agent) int { return byAge(x.Detached[0], y.Detached[0]) })
}
