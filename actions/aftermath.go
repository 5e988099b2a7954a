package actions

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/text"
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
func (s *Stop) noteStarter(head *model.Node, starters []*model.Node, after *model.Forest) (active bool) {
	for i := 0; i < len(starters) && after != nil; i++ {
		starter := after.Lookup(starters[i].ID)
		if starter == nil || starter.Zombie() {
			continue
		}
		for _, child := range starter.Children {
			isNew := s.plan.forest.Lookup(child.ID) == nil && !child.Zombie() && !child.Asker
			if isNew && (starter.RunsScript() && !starter.Asker || child.Command() == head.Command()) {
				s.notes = appendNew(s.notes, fmt.Sprintf("this may not hold: its parent, %s, has gone on to start %s; %s", named(starter), named(child), offer(starter)))
				return true
			}
		}
		if !starter.IsInteractiveShell() && !starter.Asker {
			s.notes = appendNew(s.notes, fmt.Sprintf("its parent, %s, still runs, and could start it again; %s", named(starter), offer(starter)))
			return !starter.RunsScript() && len(starters[i].Children) == 1 // it has outlived all that it ran
		}
		break
	}
	return false
}

// mendTerminals restores the terminal of each stopped agent that could not, or says how to.
func (s *Stop) mendTerminals() {
	waited := false
	for _, m := range s.roster.all {
		n := s.plan.forest.Lookup(m.node.ID)
		if n == nil || n.AsAgent() == nil || n != n.Agent.Core || !n.Terminal || !m.dead {
			continue
		}
		a := n.Agent
		if m.rung != view.Kill && !a.KeepsScreen() || a.Parent != nil && s.scope.coverageOf(a.Parent) != 0 {
			continue
		}
		starters := a.Top().Starters()
		shell := slices.IndexFunc(starters, (*model.Node).IsInteractiveShell)
		mendable := shell >= 0 && n.Foreground && s.RestoreTerminal != nil
		if mendable && !waited {
			s.letParentsReact()
			waited = true
		}
		switch title := text.Clean(a.Title()); {
		case mendable && s.RestoreTerminal(starters[shell].ID):
			s.notes = append(s.notes, "the terminal of "+title+" was restored; if it still misbehaves, run `reset` there")
		case m.rung == view.Kill:
			s.notes = append(s.notes, title+" was killed before it could restore its terminal; run `reset` there")
		default:
			s.notes = append(s.notes, title+" does not restore its terminal when it is stopped; run `reset` there")
		}
	}
}
