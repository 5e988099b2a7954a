package model

import (
	"fmt"
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// isBlindOrphan is for an orphan that may be anybody's, since macOS withholds its environment.
func (n *Node) isBlindOrphan() bool {
	return n.Withheld && n.PPID == 1 && !n.Zombie() && !proctable.IsLaunchdJob(n.Exe)
}

func (n *Node) isTerminalByItself() bool { return n.class.spare != nil && n.class.spare.TerminalHost }

// mayBeInBlindTerminal is for work that bears an agent's mark, but may be the user's own in a terminal which that agent opened and which cannot show it.
func (j *judge) mayBeInBlindTerminal(n *Node, a *Agent) bool {
	for above := n.Parent; above != nil && above.Withheld && above.PID != 1; above = above.Parent {
		if above.isTerminalByItself() {
			return true
		}
	}
	if j.blindTerminals == nil {
		j.blindTerminals = []*Node{}
		for i := range j.snapshot.Processes {
			if p := &j.snapshot.Processes[i]; p.Withheld {
				if t := j.node(p.PID); t != nil && t.isBlindOrphan() && (t.isTerminalByItself() || t.holdsInteractiveShell()) {
					j.blindTerminals = append(j.blindTerminals, t)
				}
			}
		}
	}
	return slices.ContainsFunc(j.blindTerminals, func(t *Node) bool { return t.UID == n.UID && t.Start >= a.ID.Start && t.Start <= n.Start })
}

// DoubtOverWithheld returns one over the latest orphan of a user, started since then, that could belong to an agent which has gone; or nil.
func (f *Forest) DoubtOverWithheld(uid int, since uint64, isKnown func(*Node) bool) (doubt *Doubt) {
	for n := range f.All() {
		if n.isBlindOrphan() && n.UID == uid && n.Start >= since && (n.class.spare == nil || n.isTerminalByItself()) && !n.Asker && !isKnown(n) && (doubt == nil || doubt.Process.Before(n.ID)) {
			doubt = &Doubt{Kind: view.DoubtMute, Reason: fmt.Sprintf(doubtReasons[view.DoubtMute], n.PID, n.Program()), Process: n.ID}
		}
	}
	return doubt
}
