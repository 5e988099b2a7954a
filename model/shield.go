package model

// doubt is why a process is only a suspect.
type doubt uint8

const (
	doubtKind doubt = iota + 1
	doubtShell
	doubtHost
	doubtRemembered
	doubtHidden
)

// shield protects the user's own work, which inherits markers like anything
// else: spared beats suspect, suspect beats other evidence, and both pass down.
func (b *builder) shield() {
	owners := b.owners()
	for _, a := range owners {
		a.visit(func(n, above *Node) {
			n.spare(above)
			if n.Spared != nil && n.Spared.TerminalHost && !n.Zombie() {
				a.noteHost(n)
			}
		})
	}
	for _, a := range owners {
		a.visit(func(n, above *Node) {
			b.suspect(n, above)
			if n.link {
				nests := a.Core != nil && !n.Agent.Shared && !n.Suspect() && (above == nil || above.Spared == nil)
				n.Agent.nestIn(a, nests)
			}
		})
	}
}

// visit calls do on each member and on the top of each agent started by one,
// with the member that it hangs from: nil below the core or when detached.
func (a *Agent) visit(do func(n, above *Node)) {
	var descend func(n, above *Node)
	descend = func(n, above *Node) {
		do(n, above)
		if n.link {
			return
		}
		for _, c := range n.Children {
			if !c.Detached {
				descend(c, n)
			}
		}
	}
	if a.Core != nil {
		for c := range a.Core.Branches() {
			descend(c, nil)
		}
		return
	}
	for _, n := range a.Detached {
		descend(n, nil)
	}
}

func (n *Node) spare(above *Node) {
	if n.link {
		return
	}
	n.Spared = nil
	if above != nil {
		n.Spared = above.Spared
	}
	if rule := n.class.spare; rule != nil && !n.Zombie() && (!rule.OnlyDetached || n.Detached) {
		n.Spared = rule
	}
}

func (a *Agent) noteHost(host *Node) {
	for ; a != nil && (a.host == nil || host.Before(a.host.ID)); a = a.outer {
		a.host = host
	}
}

func (b *builder) suspect(n, above *Node) {
	owner := n.Agent
	if n.link {
		owner = owner.outer
	}
	switch {
	case !n.Detached:
		if n.doubt = 0; above != nil && above.Spared == nil {
			n.doubt = above.doubt
		}
	case n.doubt != 0:
	case n.holdsInteractiveShell():
		n.doubt = doubtShell
	case owner.host != nil && n.Start >= owner.host.Start && !b.Memory.vouchesFor(n.ID):
		n.doubt = doubtHost
	}
	n.Evidence = n.basis
	if n.doubt != 0 && n.Spared == nil {
		n.Evidence = EvidenceSuspect
	}

	switch {
	case n.link:
	case owner.Core != nil:
		n.apart = n.SID != owner.Core.SID && n.SID != owner.Top().SID
	default:
		n.apart = b.Memory.Members[n.ID].Apart || above != nil && (above.apart || above.SID != n.SID)
	}
}

func (n *Node) holdsInteractiveShell() bool {
	if n.link || n.Spared != nil {
		return false
	}
	if n.PID == n.SID && n.Terminal && isInteractiveShell(n.Argv) {
		return true
	}
	for _, c := range n.Children {
		if c.holdsInteractiveShell() {
			return true
		}
	}
	return false
}

func (a *Agent) nestIn(outer *Agent, nests bool) {
	below := EvidenceChild
	if a.Parent = outer; !nests {
		a.Parent, below = nil, EvidenceNone
		if !a.Top().Suspect() {
			a.Top().Evidence = EvidenceNone
		}
	}
	for n := a.Core; n != a.Top(); n = n.Parent {
		n.Evidence = below
	}
}
