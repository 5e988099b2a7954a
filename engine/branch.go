package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// withoutBranch returns a target as it is, unless it is a branch. Then it returns the identity of the one agent on that branch.
// A branch that no agent is on is an error even among other targets, since it may be a mistyped flag or filter.
func (e *Engine) withoutBranch(ctx context.Context, target string) (string, error) {
	branch, hasPrefix := strings.CutPrefix(strings.TrimSpace(target), "branch:")
	if branch == "" || (!hasPrefix && !actions.IsBranch(branch)) {
		return target, nil
	}
	f, err := takeLook(ctx, e.observer(), observe.Effort{})
	if err != nil {
		return "", err
	}
	_, places := e.observer().Folders(f)
	isOnBranch := func(a *model.Agent) bool {
		return !a.Shared && places[a.Cwd].Branch == branch // a daemon's folder is only that of its first console
	}
	agents := outermost(f.Agents, isOnBranch)
	switch {
	case len(agents) == 1:
		return agents[0].ID.String(), nil
	case len(agents) > 1:
		return "", view.Refuse("%d agents are on branch %q; name one by its pid: %s", len(agents), branch, listAgents(agents))
	case slices.ContainsFunc(f.Leftovers, isOnBranch):
		const format = "the agent on branch %q has ended; `agtree stop --leftovers --where %s` stops what it left"
		return "", view.NotFound(format, branch, text.ShellWord("branch:"+branch))
	}
	return "", view.NotFound("no agent is on a branch %q; give a branch, PID, PID@START or :PORT, as `agtree ls` shows them", branch)
}

// outermost returns the agents that fit, without those that nest in one of them.
func outermost(agents []*model.Agent, fits func(*model.Agent) bool) (found []*model.Agent) {
	for _, a := range agents {
		outer := a.Parent
		for outer != nil && !fits(outer) {
			outer = outer.Parent
		}
		if outer == nil && fits(a) {
			found = append(found, a)
		}
	}
	return found
}

func listAgents(agents []*model.Agent) string {
	var names []string
	for _, a := range agents {
		names = append(names, fmt.Sprintf("%s %d in %s", a.Title(), a.ID.PID, a.Cwd))
	}
	return strings.Join(names, ", ")
}
