package model

import (
	"slices"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// isWithheldOrphan is for an orphan that may be anybody's, since macOS withholds its environment.
func (n *Node) isWithheldOrphan() bool {
	if !n.Withheld || n.PPID != 1 || n.Zombie() {
		return false
	}
	return !proctable.IsLaunchdJob(n.Exe)
}

func (n *Node) isTerminalByItself() bool { return n.class.Spare != nil && n.class.Spare.TerminalHost }

// mayBeInWithheldTerminal is for work that bears an agent's mark, but may be the
// user's own in a terminal which that agent opened, and which cannot show that.
func (r *shieldRules) mayBeInWithheldTerminal(n *Node, a *Agent) bool {
	for above := n.Parent; above != nil && above.Withheld && above.PID != 1; above = above.Parent {
		if above.isTerminalByItself() {
			return true
		}
	}
	if r.withheldTerminals == nil {
		r.withheldTerminals = r.forest.withheldTerminals()
	}
	return slices.ContainsFunc(r.withheldTerminals, func(terminal *Node) bool {
		return terminal.UID == n.UID && terminal.Start >= a.ID.Start && terminal.Start <= n.Start
	})
}

// withheldTerminals is never nil.
func (f *Forest) withheldTerminals() []*Node {
	terminals := []*Node{}
	for n := range f.All() {
		if n.isWithheldOrphan() && (n.isTerminalByItself() || n.holdsInteractiveShell()) {
			terminals = append(terminals, n)
		}
	}
	return terminals
}

// DoubtOverWithheld returns one over the latest orphan of a user, started since then,
// that could belong to an agent which has gone; or nil.
func (f *Forest) DoubtOverWithheld(uid int, since uint64, isKnown func(*Node) bool) *Doubt {
	var latest *Node
	for n := range f.All() {
		if !n.isWithheldOrphan() || n.UID != uid || n.Start < since {
			continue
		}
		runsNobodysJobs := n.class.Spare != nil && !n.isTerminalByItself()
		if runsNobodysJobs || n.Asker || isKnown(n) {
			continue
		}
		if latest == nil || latest.Before(n.ID) {
			latest = n
		}
	}
	if latest == nil {
		return nil
	}
	return new(doubtOver(latest, view.DoubtMute))
}
