package model

// group is a process group by its number, or a session by the negative of its own.
type group int

func (n *Node) groups() [2]group { return [2]group{group(n.PGID), group(-n.SID)} }
func (g group) number() int      { return int(max(g, -g)) }
func (g group) isSession() bool  { return g < 0 }

// findAnchors adds the sessions and groups that members created, and reports
// whether a new one holds a process that it could claim.
func (j *judge) findAnchors(order []*Node) (news bool) {
	found := map[group]*Node{}
	for _, n := range order {
		if !n.canAnchor() {
			continue
		}
		for _, g := range n.groups() {
			if held := found[g]; held == nil && j.anchors[g] == nil && j.memberCreated(g, n) || held != nil && n.anchorsBetterThan(held, g) {
				found[g] = n
			}
		}
	}
	if len(found) == 0 {
		return false
	}
	var unclaimed [2]group // siblings mostly share their groups
	for _, n := range order {
		if !n.lacksPresentProof() || n.groups() == unclaimed {
			continue
		} else if own := n.groups(); found[own[0]] == nil && found[own[1]] == nil {
			unclaimed = own
		}
		for _, g := range n.groups() {
			if anchor := found[g]; anchor != nil && (n.predatesAgentOf(anchor) || j.mayHaveCreated(n, g, anchor)) {
				delete(found, g)
			} else if anchor != nil {
				news = true
			}
		}
	}
	before := len(j.anchors)
	for g, anchor := range found {
		j.anchors[g] = anchor
	}
	return news && len(j.anchors) > before
}

// canAnchor reports whether a process is proven enough to vouch for its session and group.
func (n *Node) canAnchor() bool {
	return n.Agent != nil && !n.Newborn && !n.rough && (!n.link || n == n.Agent.Keeper) && n.Spared == nil && !n.Suspect()
}

// anchorsBetterThan prefers a group's leader, and then its oldest member.
func (n *Node) anchorsBetterThan(held *Node, g group) bool {
	return n.PID == g.number() || held.PID != g.number() && n.Agent == held.Agent && n.Before(held.ID)
}

// lacksPresentProof reports whether a group could add to what is known of a process.
func (n *Node) lacksPresentProof() bool {
	return n.Agent == nil || n.suspicion.yieldsToGroup() || n.Evidence == EvidenceSeen
}

// yieldsToGroup is for the suspicions that come only from a lack of better evidence.
func (s suspicion) yieldsToGroup() bool {
	return s == suspectKind || s == suspectTagAlone || s == suspectTagShared || s == suspectAdopted || s.isResemblance()
}

// predatesAgentOf is for a group that holds something older than the agent, and so was not made by a member.
func (n *Node) predatesAgentOf(anchor *Node) bool { return n.Start < anchor.Agent.ID.Start }

// mayHaveCreated is for a stranger that is older than every member in a group whose leader has gone. Evidence never flows upward.
func (j *judge) mayHaveCreated(n *Node, g group, anchor *Node) bool {
	return n.Evidence != EvidenceSeen && j.node(g.number()) == nil && n.Before(anchor.ID)
}

// memberCreated reports whether a member's session or group was made by a member of its agent.
func (j *judge) memberCreated(g group, n *Node) bool {
	a := n.Agent
	switch {
	case g.number() <= 1:
		return false
	case n == a.Keeper:
		return g.isSession() && g.number() == n.PID && j.deadKeeper.PID == 0
	case j.agentStartedIn(g, a):
		return false
	}
	if leader := j.node(g.number()); leader != nil {
		return leader.Agent == a && !leader.link && leader.canAnchor()
	}
	// With both leader and agent gone, only memory tells this from the user's own session.
	return !j.hidden(g.number()) && (a.Core != nil || n.apart)
}

// agentStartedIn is for the job that an agent was started in, which may hold the rest of a pipeline.
func (j *judge) agentStartedIn(g group, a *Agent) bool {
	if a.Core == nil {
		return a.Gone && (g.number() == a.ID.PID || g.number() == j.memory.Origins[a.ID].TopPID)
	}
	for _, link := range [...]*Node{a.Core, a.Top()} {
		if own := link.groups(); g == own[0] || g == own[1] {
			return true
		}
	}
	return false
}

func (j *judge) byGroup(n *Node) claim {
	if len(j.anchors) == 0 || n.Kernel || n.PID == 1 || n.Newborn {
		return claim{}
	}
	for _, g := range n.groups() {
		if anchor := j.anchors[g]; anchor != nil && anchor.Agent != nil && !n.predatesAgentOf(anchor) && anchor.Agent.mayOwn(n) {
			c := claim{agent: anchor.Agent, evidence: EvidenceGroup, detached: true, anchor: anchor}
			if anchor.PID != g.number() && anchor.Markers != "" && n.Markers == "" && !j.isMute(n) {
				c.suspicion = suspectOwnEnvironment // with the leader gone, the anchor too may be only a job of that
			}
			return c
		}
	}
	return claim{}
}
