package model

// enclave is a session or a process group, by number.
type enclave struct {
	number  int
	session bool
}

func (n *Node) enclaves() [2]enclave { return [2]enclave{{n.PGID, false}, {n.SID, true}} }

// claimEnclaves claims the strangers in sessions and groups that members
// created, and reports whether there were any.
func (b *builder) claimEnclaves() (claimed bool) {
	b.findAnchors()
	if len(b.anchors) == 0 {
		return false
	}
	for _, n := range b.order {
		switch {
		case n.Agent == nil:
			if c, _ := b.byEnclave(n); c.agent != nil {
				b.adopt(n, c)
				claimed = true
			}
		case n.Evidence == EvidenceSeen:
			// Evidence that can be checked now is the better account.
			if c, anchor := b.byEnclave(n); c.agent == n.Agent && !anchor.descendsFrom(n) {
				n.basis, n.Evidence = EvidenceGroup, EvidenceGroup
			}
		}
	}
	return claimed
}

func (b *builder) findAnchors() {
	b.anchors = map[enclave]*Node{}
	for _, n := range b.order {
		if n.Agent == nil || n.link && n != n.Agent.Keeper || n.Spared != nil || n.Suspect() {
			continue
		}
		for _, e := range n.enclaves() {
			if held := b.anchors[e]; held == nil && b.created(n, e) || held != nil && n.PID == e.number {
				b.anchors[e] = n
			}
		}
	}
	// An enclave that holds something older than the agent was not made by a member.
	for _, n := range b.order {
		if n.Agent != nil || len(b.anchors) == 0 {
			continue
		}
		for _, e := range n.enclaves() {
			if anchor := b.anchors[e]; anchor != nil && n.Start < anchor.Agent.ID.Start {
				delete(b.anchors, e)
			}
		}
	}
}

// created reports whether a member's session or group was made by a member of its agent.
func (b *builder) created(n *Node, e enclave) bool {
	a := n.Agent
	if e.number <= 1 {
		return false
	}
	if n == a.Keeper {
		return e.session && e.number == n.PID && b.Heir.PID == 0
	}
	if a.Core != nil {
		for _, link := range [...]*Node{a.Core, a.Top()} {
			if own := link.enclaves(); e == own[0] || e == own[1] {
				return false
			}
		}
	}
	if a.Gone && (e.number == a.ID.PID || e.number == b.Memory.Origins[a.ID].TopPID) {
		return false // its launcher may live on, and lead the job that it was started in
	}
	if leader := b.forest.Node(e.number); leader != nil {
		return leader.Agent == a && !leader.link && leader.Spared == nil && !leader.Suspect()
	}
	// With both leader and agent gone, only memory tells this from the user's own session.
	return !b.hidden(e.number) && (a.Core != nil || n.apart)
}

func (b *builder) byEnclave(n *Node) (claim, *Node) {
	if n.Kernel || n.PID == 1 {
		return claim{}, nil
	}
	for _, e := range n.enclaves() {
		if anchor := b.anchors[e]; anchor != nil && n.Start >= anchor.Agent.ID.Start && anchor.Agent.mayOwn(n) {
			return claim{agent: anchor.Agent, basis: EvidenceGroup}, anchor
		}
	}
	return claim{}, nil
}
