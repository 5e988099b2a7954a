package model

import "maps"

// group is a process group by its number, or a session by the negative of its own.
type group int

func (n *Node) groups() [2]group { return [2]group{group(n.PGID), group(-n.SID)} }
func (g group) number() int      { return int(max(g, -g)) }
func (g group) isSession() bool  { return g < 0 }

// groupRules claims the orphans in the sessions and groups that members created.
type groupRules struct {
	*registry
	// anchors has, for each such session and group, a member in it.
	anchors map[group]*Node
}

// findAnchors adds the sessions and groups that members created, and reports
// whether a new one holds a process that it could claim.
func (r *groupRules) findAnchors(order []*Node) (hasNews bool) {
	found := r.newAnchors(order)
	if len(found) == 0 {
		return false
	}
	var unclaimed [2]group // siblings mostly share their groups
	for _, n := range order {
		own := n.groups()
		if own == unclaimed || !n.lacksPresentProof() {
			continue
		}
		if found[own[0]] == nil && found[own[1]] == nil {
			unclaimed = own
		}
		for _, g := range own {
			switch anchor := found[g]; {
			case anchor == nil:
			case n.predatesAgentOf(anchor) || r.mayHaveCreated(n, g, anchor):
				delete(found, g)
			default:
				hasNews = true
			}
		}
	}
	maps.Copy(r.anchors, found)
	return hasNews && len(found) > 0
}

// newAnchors returns the best anchor of each session and group that has none yet.
func (r *groupRules) newAnchors(order []*Node) map[group]*Node {
	found := map[group]*Node{}
	for _, n := range order {
		if !n.canAnchor() {
			continue
		}
		for _, g := range n.groups() {
			if held := found[g]; held != nil {
				if n.anchorsBetterThan(held, g) {
					found[g] = n
				}
			} else if r.anchors[g] == nil && r.memberCreated(g, n) {
				found[g] = n
			}
		}
	}
	return found
}

// canAnchor reports whether a process is proven enough to vouch for its session and group.
func (n *Node) canAnchor() bool { return n.isProven() && (!n.isAgent || n == n.Agent.Keeper) }

// anchorsBetterThan prefers a group's leader, and then its oldest member.
func (n *Node) anchorsBetterThan(held *Node, g group) bool {
	if n.PID == g.number() || held.PID == g.number() {
		return n.PID == g.number()
	}
	return n.Agent == held.Agent && n.Before(held.ID)
}

// lacksPresentProof reports whether a group could add to what is known of a process.
func (n *Node) lacksPresentProof() bool {
	return n.Agent == nil || n.suspicion.yieldsToGroup() || n.Evidence == EvidenceSeen
}

// predatesAgentOf is for a group that holds something older than the agent, and so was not made by a member.
func (n *Node) predatesAgentOf(anchor *Node) bool { return n.Start < anchor.Agent.ID.Start }

// mayHaveCreated is for a stranger that is older than every member in a group whose leader has gone. Evidence never flows upward.
func (r *groupRules) mayHaveCreated(n *Node, g group, anchor *Node) bool {
	return n.Evidence != EvidenceSeen && r.node(g.number()) == nil && n.Before(anchor.ID)
}

// memberCreated reports whether a member's session or group was made by a member of its agent.
func (r *groupRules) memberCreated(g group, n *Node) bool {
	a := n.Agent
	switch {
	case g.number() <= 1:
		return false
	case n == a.Keeper:
		return g.isSession() && g.number() == n.PID && r.deadKeeper.PID == 0
	case r.agentStartedIn(g, a):
		return false
	}
	if leader := r.node(g.number()); leader != nil {
		return leader.Agent == a && !leader.isAgent && leader.canAnchor()
	}
	// With both leader and agent gone, only memory tells this from the user's own session.
	return !r.mayBeHidden(g.number()) && (a.Core != nil || n.apart)
}

// agentStartedIn is for the job that an agent was started in, which may hold the rest of a pipeline.
func (r *groupRules) agentStartedIn(g group, a *Agent) bool {
	if a.Core == nil {
		return a.Gone && (g.number() == a.ID.PID || g.number() == r.memory.Origins[a.ID].TopPID)
	}
	for _, n := range [...]*Node{a.Core, a.Top()} {
		if own := n.groups(); g == own[0] || g == own[1] {
			return true
		}
	}
	return false
}

func (r *groupRules) byGroup(n *Node) claim {
	if len(r.anchors) == 0 || n.Kernel || n.PID == 1 || n.Newborn {
		return claim{}
	}
	for _, g := range n.groups() {
		anchor := r.anchors[g]
		if anchor == nil || !anchor.vouchesFor(n) {
			continue
		}
		c := claim{agent: anchor.Agent, evidence: EvidenceGroup, detached: true, anchor: anchor}
		lacksAnchorsMarkers := anchor.Markers != "" && n.Markers == "" && !r.isMute(n)
		if anchor.PID != g.number() && lacksAnchorsMarkers {
			c.suspicion = suspectOwnEnvironment // with the leader gone, the anchor too may be only a job of that
		}
		return c
	}
	return claim{}
}

func (n *Node) vouchesFor(orphan *Node) bool {
	return n.Agent != nil && !orphan.predatesAgentOf(n) && n.Agent.mayOwn(orphan)
}
