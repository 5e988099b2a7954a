package engine

import (
	"slices"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// promptLead is how long before a wait the prompt that it is for can have been given.
const promptLead = 2 * time.Second

// candidate is what a wait has seen of one agent.
type candidate struct {
	hasWorked, hasWaited bool
}

// hasGoneToWork reports whether an agent has been at work since a time. It must be asked at each look.
func (c *candidate) hasGoneToWork(a *model.Agent, since time.Duration) bool {
	isBusy, hasSaid := a.SaysBusy()
	wasPrompted := a.Turn.Source != model.SourceStart && a.Turn.Start > since-promptLead
	// A turn can begin and end between two looks. But a prompt can also be known before the agent stops saying that it is idle.
	saysSomethingNew := !hasSaid || a.Activity.Since > max(since, a.Turn.Start)
	wasAnswered := c.hasWaited && hasSaid

	hasWorkedUnseen := (wasPrompted || wasAnswered) && saysSomethingNew
	c.hasWorked = c.hasWorked || isBusy || hasWorkedUnseen
	c.hasWaited = c.hasWaited || a.Says == view.Waiting
	return c.hasWorked
}

// runningAgent returns nil once the process has exited.
func runningAgent(f *model.Forest, id view.ID) *model.Agent {
	if n := f.Lookup(id); n != nil && !n.Zombie() {
		return n.AsAgent()
	}
	return nil
}

// goalsReached puts the most telling first.
func goalsReached(f *model.Forest, root view.ID) []view.Goal {
	if n := f.Lookup(root); n != nil && !n.Zombie() {
		return goalsOfRunning(n.AsAgent())
	}
	if f.Restricted != "" && f.Node(root.PID) == nil && proctable.Exists(root.PID) {
		return nil // it may only be hidden
	}
	if mayHaveLeftWork(f, root) {
		return []view.Goal{view.UntilGone}
	}
	return []view.Goal{view.UntilGone, view.UntilSettled}
}

func goalsOfRunning(a *model.Agent) (goals []view.Goal) {
	if a == nil {
		return nil // it has become another program
	}
	switch a.Says {
	case view.Waiting:
		goals = append(goals, view.UntilWaiting)
	case view.Idle:
		goals = append(goals, view.UntilIdle)
	}
	if a.Verdict == view.Settled {
		goals = append(goals, view.UntilSettled)
	}
	return goals
}

func mayHaveLeftWork(f *model.Forest, exited view.ID) bool {
	if slices.ContainsFunc(f.Doubts, func(d view.Doubt) bool { return len(d.Agents) == 0 }) {
		return true // a doubt over every agent
	}
	if zombie := f.Lookup(exited); zombie != nil && zombie.AsAgent() != nil && len(zombie.Agent.Detached) > 0 {
		return true
	}
	return slices.ContainsFunc(f.Leftovers, func(a *model.Agent) bool {
		hadItsPID := a.ID.PID == exited.PID || a.TopPID == exited.PID
		return hadItsPID && !a.HasLeftOnlySpared()
	})
}
