package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// Ruling says what a rule that changes processes would take, and what it must leave alone.
// It goes by the latest look of Refresh or Subscribe. A Request that is Unattended then checks that afresh.
func (e *Engine) Ruling(ctx context.Context, where filter.Filter, action view.Action) (actions.Ruling, error) {
	g := e.latest.Load()
	if err := ctx.Err(); err != nil || g == nil {
		return actions.Ruling{}, errors.Join(err, errNoRefresh)
	}
	return actions.Rule{Where: where, Action: action}.Apply(g.Forest, g.listing, g.use().For(action)), nil
}

// leftAlone returns the rules of the config that match a job or a container, or the agent that it is part of, but must leave it.
func (e *Engine) leftAlone(s look, l *view.Listing, job, agent view.ID) (reasons []view.LeftAlone) {
	for _, rule := range e.config.Load().Rules {
		if !rule.ChangesProcesses() {
			continue
		}
		if reason := whyLeftAlone(rule, s, l, job, agent); reason != "" {
			reasons = append(reasons, view.LeftAlone{Rule: rule.Name, Reason: reason})
		}
	}
	return reasons
}

func whyLeftAlone(rule *config.Rule, s look, l *view.Listing, jobs ...view.ID) string {
	action := view.Action(rule.Do)
	ruling := actions.Rule{Where: rule.Filter, Action: action}.Apply(s.Forest, l, s.use().For(action))
	for _, left := range ruling.LeftAlone {
		if slices.Contains(jobs, left.Job) {
			return left.Reason
		}
	}
	return ""
}

// Remember stores what has been seen so far, so that other agtrees go by it too.
func (e *Engine) Remember() { e.observer().Save() }
