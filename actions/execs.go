package actions

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/dockercli"
	"github.com/agtree/agtree/view"
)

// plannedExec is a command that a target runs inside a container which stays. The end of `docker exec` does not reach it.
type plannedExec struct {
	view.Exec
	argv []string
	// readsStdin means that it may end by itself once its client has.
	readsStdin bool
}

func newExec(container string, argv []string, detail string) view.Exec {
	return view.Exec{Container: container, Command: strings.Join(argv, " "), Program: model.ProgramOf(argv), Detail: detail}
}

func (p *planner) fillExecs() {
	for _, n := range p.Targets {
		command := model.ClientCommand(n.Process)
		if command == nil || command.Verb != dockercli.Exec || n.IsBelowClient() {
			continue
		}
		name := command.Targets[0]
		if c := p.forest.ExecTarget(n); c != nil {
			if !p.leaves(c) {
				continue
			}
			name = c.Name
		}
		exec := newExec(name, command.Argv, "where the end of "+named(n)+" does not reach it")
		p.execs = append(p.execs, plannedExec{exec, command.Argv, command.IsInteractive()})
	}
}

func (p *Plan) plannedExecs() (execs []view.Exec) {
	for _, e := range p.execs {
		execs = append(execs, e.Exec)
	}
	return execs
}

// execsLeft returns the commands of the plan that still run, and any other that an agent which has gone may have left.
func (s *Stop) execsLeft() (left []view.Exec) {
	var running []model.UnattendedExec
	if s.Execs != nil && (len(s.plan.execs) > 0 || s.plan.couldTakeContainers()) {
		running = s.latest.forest.Unattended(s.Execs(), func(client *model.Node) bool { return s.scope.takes(client) })
	}
	for _, planned := range s.plan.execs {
		at := slices.IndexFunc(running, func(e model.UnattendedExec) bool {
			return e.Container.Name == planned.Container && slices.Equal(e.Argv, planned.argv)
		})
		if at >= 0 {
			running = slices.Delete(running, at, at+1)
		}
		if at >= 0 || !planned.readsStdin {
			left = append(left, planned.Exec)
		}
	}
	for _, e := range running {
		if s.plan.leaves(e.Container) && s.mayHaveStarted(e) {
			left = append(left, newExec(e.Container.Name, e.Argv, "and may be the agent's, since no client waits for it"))
		}
	}
	return left
}

// mayHaveStarted reports whether an agent that the stop takes is not known to be younger than a command.
func (s *Stop) mayHaveStarted(e model.UnattendedExec) bool {
	f := s.plan.forest
	return slices.ContainsFunc(slices.Concat(f.Agents, f.Leftovers), func(a *model.Agent) bool {
		return s.scope.covers(a) && (e.Process == nil || e.Process.Start >= a.ID.Start)
	})
}
