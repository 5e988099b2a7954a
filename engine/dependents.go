package engine

import (
	"fmt"

	"github.com/agtree/agtree/filter"
	"github.com/agtree/agtree/internal/present"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// dependedOn says which of a rule's selection must stay, because something that the rule has to leave would die with it:
// at the other end of a pipe, of a shell's `kill 0`, or of the hang-up that the kernel sends to a group with a paused process.
func dependedOn(s present.Sight, l *view.Listing, where filter.Filter, selection filter.Selection, action view.Action) map[view.ID]string {
	tops, leave, taken := map[view.ID]bool{}, map[view.ID]bool{}, map[*filter.Subject]bool{}
	for _, top := range selection.Take {
		tops[top.ID] = true
	}
	for _, left := range selection.Leave {
		leave[left.ID] = true
	}
	pipes, groups := map[proctable.PipeEnd][]*filter.Subject{}, map[int]*filter.Subject{}
	for subject := range filter.Subjects(l) {
		if len(tops) == 0 || subject.Zombie() || subject.Container != nil {
			continue
		} else if tops[subject.ID] || taken[subject.Parent] && !leave[subject.ID] && !subject.Spared && !subject.Suspect() {
			taken[subject] = true
			continue
		}
		shielded := subject.Spared || subject.Suspect()
		if shielded {
			groups[subject.PGID] = subject
		}
		if shielded || subject.IsAgent() || subject.Kept || len(subject.InUseBy) > 0 || where.FindsBusy(l, subject) {
			for _, end := range proctable.Pipes(subject.PID) {
				end.Writes = !end.Writes
				pipes[end] = append(pipes[end], subject)
			}
		}
	}
	needed := map[view.ID]string{}
	for subject := range taken {
		dependent := groups[subject.PGID]
		if dependent != nil && action != view.Pause && (!s.Lookup(subject.ID).RunsScript() || !proctable.CatchesTerm(subject.PID)) {
			dependent = nil
		}
		if len(pipes) > 0 {
			for _, end := range proctable.Pipes(subject.PID) {
				for _, peer := range pipes[end] {
					if !peer.IsAgent() || subject.Agent == nil { // an agent expects its tools to end
						dependent = peer
					}
				}
			}
		}
		if dependent != nil {
			needed[subject.ID] = fmt.Sprintf("%s (pid %d) depends on it", dependent.Program, dependent.PID)
		}
	}
	return needed
}
