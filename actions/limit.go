package actions

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// managerTime bounds all talk with systemd.
const managerTime = 30 * time.Second

// limit puts each named agent and its proven members under ceilings. An agent inside another has ceilings of its own only if it is named alone.
func (c *controller) limit(plan *Plan, dryRun bool) error {
	ctx, cancel := context.WithTimeout(context.Background(), managerTime)
	defer cancel()
	var agents []*model.Agent
	for _, head := range plan.heads {
		if head.AsAgent() == nil {
			return view.Refuse("ceilings are for a whole agent, and %s is none; `agtree ls` shows the agents", named(head))
		} else if head.UID != os.Geteuid() && os.Geteuid() != 0 {
			return view.Refuse("%s is another user's", named(head))
		}
		agents = append(agents, head.AsAgent())
	}
	if len(agents) == 0 {
		return view.NotFound("no running agent was named")
	} else if c.Lift == (c.Ceilings != view.Ceilings{}) {
		return errors.New("give a ceiling on memory, CPU or tasks, or lift them all")
	}
	manager, err := systemd.Open(ctx, plan.forest.Snapshot)
	if err != nil {
		return view.Refuse("%v", err)
	} else if lacking := systemd.Lacks(c.Ceilings); len(lacking) > 0 {
		return view.Refuse("systemd has not given your manager the controller for %s; Delegate= in user@.service does", strings.Join(lacking, " and "))
	}
	for _, a := range agents {
		members := c.membersOf(plan.forest, a)
		if threads := countThreads(members); c.Ceilings.Tasks > 0 && threads >= c.Ceilings.Tasks {
			return view.Refuse("%s has %s already, threads included, and could start no more", a.Title(), text.Count(threads, "task"))
		}
		for _, inner := range plan.forest.Agents {
			if inner.Parent == a && inner.Limits != nil {
				c.report.Notes = append(c.report.Notes, named(inner.Core)+" has a scope of its own, and stays outside this one")
			}
		}
		switch {
		case dryRun:
			for _, n := range members {
				c.report.Processes = append(c.report.Processes, entry(n, view.Planned, ""))
			}
		case c.Lift && len(manager.Scope(a.ID).PIDs) == 0:
			c.report.Notes = append(c.report.Notes, fmt.Sprintf("%s has no ceilings of yours", named(a.Core)))
		default:
			if err := c.limitAgent(manager, a, members); err != nil {
				return fmt.Errorf("%s could not be limited: %w", named(a.Core), err)
			}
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

// membersOf returns what a stop of an agent would take, but for agtree run, which must outlast any ceiling, and agents that have their own.
func (c *controller) membersOf(f *model.Forest, a *model.Agent) []*model.Node {
	plan, err := NewPlan(f, nil, Request{Targets: []Target{Identity(a.ID)}})
	if err != nil {
		return nil
	}
	return slices.DeleteFunc(plan.Targets, func(n *model.Node) bool {
		return n.Wrapper || n.Zombie() || n.Agent != nil && n.Agent.ID != a.ID && (n.Agent.Limits != nil || n.Agent.Shared)
	})
}

func (c *controller) limitAgent(manager *systemd.Manager, a *model.Agent, members []*model.Node) error {
	isStill := func(n *model.Node) bool {
		p, err := c.Kernel.Read(n.PID)
		return err == nil && p.ID == n.ID
	}
	if !isStill(a.Core) {
		return view.NotFound("it has exited")
	} else if err := manager.Enclose(a.ID); err != nil {
		return err
	}
	fate := map[bool]view.Fate{false: view.Limited, true: view.Lifted}[c.Lift]
	for sweeps, moved := 0, true; moved && sweeps < pauseSweeps; sweeps++ { // until no member has forked on the outside
		inside := manager.Scope(a.ID).PIDs
		moved = false
		for _, n := range members {
			var err error
			if !c.Lift && !slices.Contains(inside, n.PID) && isStill(n) {
				err = manager.Attach(a.ID, n.PID)
				moved = moved || err == nil
			}
			if e := entry(n, fate, ""); !c.met[n.ID] && isStill(n) {
				if err != nil {
					e.Fate, e.Detail, c.report.Outcome = view.Denied, err.Error(), view.Failed
				}
				c.met[n.ID], c.report.Processes = true, append(c.report.Processes, e)
			}
		}
		if later, err := c.Observer.Look(); err == nil {
			members = c.membersOf(later, a)
		}
	}
	if err := manager.Set(a.ID, c.Ceilings); err != nil {
		return err
	}
	if c.Ceilings.Memory > 0 && a.Limits == nil {
		c.report.Notes = appendNew(c.report.Notes, "memory that was in use before stays charged where it was, so the ceiling counts only what is taken from now on")
	}
	return nil
}

// liftAfterAgent lifts the ceilings of an agent that has exited, which still hold what it left. It returns nil for any other request.
func liftAfterAgent(f *model.Forest, r Request, dryRun bool) (*view.Report, error) {
	for _, scope := range systemd.Read(f.Snapshot) {
		if len(r.Targets) != 1 || r.Targets[0].id.PID != scope.Agent.PID || f.Lookup(scope.Agent) != nil || r.ReadOnly || dryRun {
			continue
		}
		ctx, cancel := context.WithTimeout(context.Background(), managerTime)
		defer cancel()
		manager, err := systemd.Open(ctx, f.Snapshot)
		if err == nil {
			err = manager.Set(scope.Agent, view.Ceilings{})
		}
		report := &view.Report{Outcome: view.Applied, Action: view.Limit, Target: fmt.Sprint("what pid ", scope.Agent.PID, " left"), Started: time.Now(), FreedPorts: []int{}, Notes: []string{}}
		for _, pid := range scope.PIDs {
			if n := f.Node(pid); n != nil {
				report.Processes = append(report.Processes, entry(n, view.Lifted, ""))
			}
		}
		return report, err
	}
	return nil, nil
}
