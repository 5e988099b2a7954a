package actions

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// reactionTime is how long a parent gets to exit after its child, or to start another.
const reactionTime = 100 * time.Millisecond

func (s *Stop) letParentsReact() {
	s.Kernel.Sleep(max(0, min(reactionTime, s.ladder.Budget-s.elapsed())))
}

// checkRestarts warns of what was left and could start a target again, and takes back the claim to have freed its ports.
func (s *Stop) checkRestarts(r *view.Report) {
	lookAfter := sync.OnceValue(func() *model.Forest {
		s.letParentsReact()
		after, _ := s.look()
		return after
	})
	for _, head := range s.plan.heads {
		ports, starters := s.portsBelow(head, r.FreedPorts), s.plan.startersOf(head)
		restarts := s.plan.whyItWillNotHold(head) != ""
		mayLoop := slices.ContainsFunc(starters, func(n *model.Node) bool { return n.RunsScriptFile() && !n.Asker })
		if !restarts && len(starters) > 0 && (len(ports) > 0 || mayLoop) {
			restarts = s.noteStarter(head, starters, lookAfter())
		}
		if restarts {
			r.FreedPorts = slices.DeleteFunc(r.FreedPorts, func(port int) bool { return slices.Contains(ports, port) })
		}
	}
}

func (s *Stop) portsBelow(head *model.Node, among []int) (ports []int) {
	if len(among) == 0 {
		return nil
	}
	for n := range head.Tree() {
		for _, port := range s.plan.ports[n.ID] {
			if slices.Contains(among, port) {
				ports = append(ports, port)
			}
		}
	}
	return ports
}

// noteStarter warns of the nearest starter that has outlived a process, and reports whether it is likely to start it again.
func (s *Stop) noteStarter(head *model.Node, starters []*model.Node, after *model.Forest) (isLikely bool) {
	before, starter := nearestSurvivor(starters, after)
	if starter == nil {
		return false
	}
	for _, child := range starter.Children {
		if s.mayReplace(child, head) {
			const format = "its parent, %s, has gone on to start %s, and could start it again; %s"
			s.note(fmt.Sprintf(format, named(starter), named(child), offer(starter)))
			return true
		}
	}
	if starter.IsInteractiveShell() || starter.Asker {
		return false
	}
	s.note(fmt.Sprintf("its parent, %s, still runs, and could start it again; %s", named(starter), offer(starter)))
	return !starter.RunsScript() && len(before.Children) == 1 // it has outlived all that it ran
}

// nearestSurvivor returns the first of some processes that still runs in a later forest, as it was and as it is.
func nearestSurvivor(nodes []*model.Node, after *model.Forest) (was, now *model.Node) {
	if after == nil {
		return nil, nil
	}
	for _, n := range nodes {
		if now := after.Lookup(n.ID); now != nil && !now.Zombie() {
			return n, now
		}
	}
	return nil, nil
}

// mayReplace reports whether a starter's child is new since the plan, and is its script's next command or the stopped one again.
func (s *Stop) mayReplace(child, stopped *model.Node) bool {
	if s.plan.forest.Lookup(child.ID) != nil || child.Zombie() || child.Asker {
		return false
	}
	isNextCommand := child.Parent.RunsScript() && !child.Parent.Asker
	return isNextCommand || child.Command() == stopped.Command()
}
