package actions

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/view"
)

// A relay is a container client that passes on each signal that it can catch, as `docker attach` and `compose up` do.

const whyRelayIsKilled = "it would have passed any other signal on to a container"

func (p *Plan) leaves(c *model.Container) bool {
	return !slices.ContainsFunc(p.containersToStop, func(taken *model.Container) bool { return taken.ID == c.ID })
}

// mayRelayPastPlan reports whether a signal to a process could reach a container that the plan does not take.
func (p *Plan) mayRelayPastPlan(n *model.Node) bool {
	if joinsContainers(n) {
		return true
	}
	return slices.ContainsFunc(p.forest.AttachedTo(n), p.leaves) // a run reaches only the one that it made
}

// joinsContainers reports whether a process is a relay to containers that it need not have made, and that may not even be listed.
func joinsContainers(n *model.Node) bool {
	command := model.ClientCommand(n.Process)
	return command != nil && command.Relays() && command.Verb != dockercli.Run
}

// noteRelays says what becomes of the containers behind the clients that get only SIGKILL.
func (p *planner) noteRelays() {
	for _, n := range p.Targets {
		if !p.mayRelayPastPlan(n) || n.IsBelowClient() {
			continue
		}
		switch left := p.leftBehindBy(n); {
		case len(left) > 0:
			p.note(fmt.Sprintf("%s gets only SIGKILL, so that it does not stop %s", named(n), text.Some(left)))
		case len(p.forest.AttachedTo(n)) == 0:
			p.note(named(n) + " gets only SIGKILL, and any container that it is attached to goes on running")
		}
	}
}

// leftBehindBy names the containers that a client is attached to, and that the plan leaves.
func (p *Plan) leftBehindBy(client *model.Node) (left []string) {
	for _, c := range p.forest.AttachedTo(client) {
		if p.leaves(c) {
			left = append(left, namedContainer(c))
		}
	}
	return left
}

// killRelays comes before any other signal, since a shell or an agent passes its own on to them.
// It goes children first: compose takes the death of the docker above it for Ctrl-C.
func (s *Stop) killRelays() {
	relays := slices.DeleteFunc(s.members.living(), func(m *member) bool { return m.rung == view.Kill || !s.plan.mayRelayPastPlan(m.node) })
	for _, m := range relays {
		if s.ladder.rung < view.Kill {
			s.haltAround(m)
		}
	}
	for _, m := range slices.Backward(relays) {
		m.isRelay = true
		s.members.climb(m, view.Kill)
	}
}

// isRelayed reports whether a relay would pass a signal on.
func isRelayed(sig unix.Signal) bool { return sig != 0 && sig != unix.SIGKILL && sig != unix.SIGSTOP }

// mayHaveLeftContainer is for a relay that was killed, and of whose containers none was seen.
func (s *Stop) mayHaveLeftContainer(m *member) bool {
	return m.isRelay && len(s.plan.forest.AttachedTo(m.node)) == 0
}
