package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// managerTime bounds all talk with systemd.
const managerTime = 30 * time.Second

// Limiter is the manager that puts agents under ceilings, each in a scope of its own.
type Limiter interface {
	// Scope returns an agent's as the kernel has it now. One that does not exist has no process.
	Scope(agent proctable.ID) model.Scope
	// Enclose moves an agent's core into its scope, and Attach one more process.
	Enclose(agent proctable.ID) error
	Attach(agent proctable.ID, pid int) error
	// Set changes the ceilings that are not zero or, if all are, lifts them all.
	Set(agent proctable.ID, c view.Ceilings) error
}

// limit puts each named agent and its proven members under ceilings.
// An agent inside another has ceilings of its own only if it is named alone.
func (c *controller) limit(plan *Plan) error {
	agents, err := agentsToLimit(plan)
	if err != nil {
		return err
	}
	hasCeilings := c.Ceilings != view.Ceilings{}
	if c.Lift == hasCeilings {
		return errors.New("give a ceiling on memory, CPU or tasks, or lift them all")
	}
	ctx, cancel := context.WithTimeout(context.Background(), managerTime)
	defer cancel()
	limiter, err := c.OpenLimiter(ctx, plan.forest.Snapshot, c.Ceilings)
	if err != nil {
		return view.Refuse("%v", err)
	}
	for _, a := range agents {
		if err := c.limitAgent(limiter, plan.forest, a); err != nil {
			return err
		}
	}
	return nil
}

func agentsToLimit(plan *Plan) (agents []*model.Agent, _ error) {
	for _, head := range plan.heads {
		if head.AsAgent() == nil {
			return nil, view.Refuse("ceilings are for a whole agent, and %s is none; `agtree ls` shows the agents", named(head))
		}
		if head.UID != os.Geteuid() && os.Geteuid() != 0 {
			return nil, view.Refuse("%s is another user's", named(head))
		}
		agents = append(agents, head.AsAgent())
	}
	if len(agents) == 0 {
		return nil, view.NotFound("no running agent was named")
	}
	return agents, nil
}

func (c *controller) limitAgent(limiter Limiter, f *model.Forest, a *model.Agent) error {
	members := membersToLimit(f, a)
	if threads := countThreads(members); c.Ceilings.Tasks > 0 && threads >= c.Ceilings.Tasks {
		return view.Refuse("%s has %s already, threads included, and could start no more", a.Title(), text.Count(threads, "task"))
	}
	for _, inner := range f.Agents {
		if inner.Parent == a && inner.Limits != nil {
			c.note(named(inner.Core) + " has a scope of its own, and stays outside this one")
		}
	}
	switch {
	case c.dryRun:
		for _, n := range members {
			c.report.Processes = append(c.report.Processes, entry(n, view.Planned, ""))
		}
	case c.Lift && len(limiter.Scope(a.ID).PIDs) == 0:
		c.note(named(a.Core) + " has no ceilings of yours")
	default:
		if err := c.setCeilings(limiter, a, members); err != nil {
			return fmt.Errorf("%s could not be limited: %w", named(a.Core), err)
		}
	}
	return nil
}

func countThreads(nodes []*model.Node) (count int) {
	for _, n := range nodes {
		count += int(n.Threads)
	}
	return count
}

// membersToLimit returns what a stop of an agent would take, but for what must stay outside its scope.
func membersToLimit(f *model.Forest, a *model.Agent) []*model.Node {
	plan, err := NewPlan(f, nil, Request{Targets: []Target{Identity(a.ID)}})
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(plan.Targets, func(n *model.Node) bool { return staysOutsideScope(n, a) })
}

func staysOutsideScope(n *model.Node, a *model.Agent) bool {
	if n.Wrapper || n.Zombie() {
		return true // `agtree run` must outlast any ceiling
	}
	if n.Agent == nil || n.Agent.ID == a.ID {
		return false
	}
	return n.Agent.Limits != nil || n.Agent.Shared
}

func (c *controller) stillExists(n *model.Node) bool {
	p, err := c.Kernel.Read(n.PID)
	return err == nil && p.ID == n.ID
}

func (c *controller) setCeilings(limiter Limiter, a *model.Agent, members []*model.Node) error {
	if !c.stillExists(a.Core) {
		return view.NotFound("it has exited")
	}
	if err := limiter.Enclose(a.ID); err != nil {
		return err
	}
	for range mostLooks { // until no member has forked on the outside
		if !c.attach(limiter, a, members) {
			break
		}
		if later, err := c.Observer.Look(); err == nil {
			members = membersToLimit(later, a)
		}
	}
	if err := limiter.Set(a.ID, c.Ceilings); err != nil {
		return err
	}
	if c.Ceilings.Memory > 0 && a.Limits == nil {
		c.note("memory that was in use before stays charged where it was, so the ceiling counts only what is taken from now on")
	}
	return nil
}

// attach moves the members that are outside an agent's scope into it, and reports whether there were any.
func (c *controller) attach(limiter Limiter, a *model.Agent, members []*model.Node) (hasMoved bool) {
	inside := limiter.Scope(a.ID).PIDs
	for _, n := range members {
		e := entry(n, view.Limited, "")
		var err error
		if c.Lift {
			e.Fate = view.Lifted
		} else if !slices.Contains(inside, n.PID) && c.stillExists(n) {
			err = limiter.Attach(a.ID, n.PID)
			hasMoved = hasMoved || err == nil
		}
		if c.met[n.ID] || !c.stillExists(n) {
			continue
		}
		if err != nil {
			c.fail(&e, err)
		}
		c.met[n.ID] = true
		c.report.Processes = append(c.report.Processes, e)
	}
	return hasMoved
}

// scopeOfGoneAgent returns the scope whose ceilings a request lifts, if its agent has exited. It still holds what that left.
func (c *controller) scopeOfGoneAgent(f *model.Forest, r Request) *model.Scope {
	if c.Action != view.Limit || !c.Lift || len(r.Targets) != 1 {
		return nil
	}
	if r.ReadOnly || c.dryRun {
		return nil
	}
	for i, scope := range f.Scopes {
		if scope.Agent.PID == r.Targets[0].id.PID && f.Lookup(scope.Agent) == nil {
			return &f.Scopes[i]
		}
	}
	return nil
}

func (c *controller) liftAfterAgent(f *model.Forest, scope *model.Scope) (*view.Report, error) {
	ctx, cancel := context.WithTimeout(context.Background(), managerTime)
	defer cancel()
	limiter, err := c.OpenLimiter(ctx, f.Snapshot, view.Ceilings{})
	if err != nil {
		return nil, err
	}
	if err := limiter.Set(scope.Agent, view.Ceilings{}); err != nil {
		return nil, err
	}
	c.beginReport(fmt.Sprint("what pid ", scope.Agent.PID, " left"))
	for _, pid := range scope.PIDs {
		if n := f.Node(pid); n != nil {
			c.report.Processes = append(c.report.Processes, entry(n, view.Lifted, ""))
		}
	}
	if c.Record != nil {
		c.Record(c.report)
	}
	return c.report, nil
}
