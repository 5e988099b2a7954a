package actions

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// ContainerStopper ends a container through its engine, with SIGKILL after the grace or once hurry is closed.
type ContainerStopper func(
	ctx context.Context, c model.ContainerFacts, grace time.Duration, hurry <-chan struct{},
) (_ view.Fate, detail string)

// Container returns the target for an agent's container, by its name or the start of its id.
func Container(id string) Target { return Target{container: id} }

// FindContainer returns the agent's container that a target names, or nil if it names none.
// A port is a container's unless a member of some agent listens on it.
func (t Target) FindContainer(f *model.Forest, ports map[proctable.ID][]int) (*model.Container, error) {
	found := slices.DeleteFunc(slices.Clone(f.Containers), func(c *model.Container) bool { return !t.fits(c) })
	switch {
	case len(found) > 1:
		const format = "that could be %s or %s; write %s and more of its id"
		return nil, view.Refuse(format, namedContainer(found[0]), namedContainer(found[1]), view.ContainerPrefix)
	case len(found) == 0 && t.container != "":
		return nil, view.NotFound("no agent has a running container %q; `agtree ls` shows those that they have", t.container)
	case len(found) == 0:
		return nil, nil
	}
	holders, _ := t.holders(f, ports)
	if slices.ContainsFunc(holders, func(n *model.Node) bool { return listensBeside(n, found[0]) }) {
		return nil, nil
	}
	return found[0], nil
}

func (t Target) fits(c *model.Container) bool {
	const shortestID = 4
	if t.container == "" {
		return slices.Contains(c.Ports, t.port)
	}
	return c.Name == t.container || (len(t.container) >= shortestID && strings.HasPrefix(c.ID, t.container))
}

// listensBeside reports whether a holder of a container's port is a member that holds it for itself.
func listensBeside(holder *model.Node, c *model.Container) bool {
	if holder.Agent == nil || holder.Spared != nil {
		return false
	}
	return holder != c.Client && holder.Parent != c.Client
}

// CoveredContainers returns the identities of the rows of all containers that a target leads to.
func (t Target) CoveredContainers(f *model.Forest, ports map[proctable.ID][]int, covered []*model.Node) (ids []view.ID) {
	named, _ := t.FindContainer(f, ports)
	for _, c := range f.Containers {
		isLeftByTarget := t.leftOf && slices.Contains(t.goneAgents(f), c.Agent)
		isBelowTarget := slices.Contains(covered, c.Agent.Core) || slices.Contains(covered, c.Client)
		if c == named || isLeftByTarget || isBelowTarget {
			ids = append(ids, view.ContainerRowID(c.ID))
		}
	}
	return ids
}

func (p *planner) addContainer(c *model.Container) {
	if c.SparedAs != "" {
		p.caution("this is spared: " + c.SparedAs)
	} else if c.Suspect() {
		p.caution("this is only a suspect, and may be your own")
	}
	p.scope.namedContainers[c.ID] = true
	p.titles, p.pinned.Targets = append(p.titles, c.Label()), append(p.pinned.Targets, view.ContainerPrefix+c.ID)
	if client := c.AttachedClient(); client != nil && aborts(client) && p.wouldAbortOthers(client) {
		p.addNode(client) // it would exit anyway, and must not take them along
	}
}

// wouldAbortOthers reports whether a client is attached to a container that it did not start.
func (p *planner) wouldAbortOthers(client *model.Node) bool {
	return slices.ContainsFunc(p.forest.AttachedTo(client), func(c *model.Container) bool { return c.Client != client })
}

// fateOf is the one rule for a container. It returns Planned if the stop takes it,
// "" if it is none of the stop's business, and otherwise why it is left.
func (s *scope) fateOf(c *model.Container, clock proctable.Clock) (_ view.Fate, detail string) {
	row, isNamed := view.ContainerRowID(c.ID), s.namedContainers[c.ID]
	isAnothers := c.UID != os.Geteuid()
	switch {
	case !isNamed && !s.reachesContainer(c):
		return "", ""
	case isAnothers && s.coverageOf(c.Agent) == ownLeftovers:
		return view.Spared, "another user's"
	case isAnothers && os.Geteuid() != 0:
		return view.Denied, "another user's"
	case isNamed:
		return view.Planned, ""
	case s.excluded[row] || (c.Client != nil && s.excluded[c.Client.ID]):
		return view.Spared, "the filter does not take it"
	case c.AttachedClient() != nil && s.keptWith[c.Client.ID] != nil:
		return view.Spared, "kept"
	case c.SparedAs != "" || s.standings[row] == spared:
		return view.Spared, c.SparedAs
	case (c.Suspect() && !s.withSuspects) || s.standings[row] == suspect:
		return view.Suspect, ""
	case s.confirmed != nil && !s.confirmed[row] && clock.ToBoot(c.Started) < s.made:
		return view.Unplanned, "it is older than the plan, which did not list it"
	}
	return view.Planned, ""
}

func (s *scope) reachesContainer(c *model.Container) bool {
	return s.covers(c.Agent) || s.takes(c.Client) || s.threads[c.Thread]
}

// fillContainers also drops the processes of each container that goes from those that are said to stay.
func (p *planner) fillContainers() {
	goes := map[*model.Node]bool{}
	for _, c := range p.forest.Containers {
		fate, detail := p.scope.fateOf(c, p.forest.Clock)
		if fate == "" {
			continue
		}
		planned := c.View(proctable.UserName(c.UID))
		planned.Fate, planned.Detail = fate, detail
		p.Containers = append(p.Containers, planned)
		if fate != view.Planned {
			continue
		}
		p.containersToStop = append(p.containersToStop, c)
		p.Ports = append(p.Ports, c.Ports...)
		p.Memory.Bytes += c.Usage.Memory
		if c.Monitor != nil {
			for n := range c.Monitor.Tree() {
				goes[n] = true
			}
		}
	}
	p.Spared = slices.DeleteFunc(p.Spared, func(n *model.Node) bool { return goes[n] })
	if p.couldTakeContainers() {
		for _, note := range p.forest.Notes {
			p.note(text.Clean(note))
		}
	}
}

// stopContainers begins beside the ladder, and returns how to wait for their fates.
func (s *Stop) stopContainers() (wait func() []*view.Container) {
	// An engine takes a moment after its SIGKILL.
	grace := max(min(s.ladder.Grace, s.ladder.Budget/2), time.Millisecond)
	ctx, cancel := context.WithTimeout(context.Background(), s.ladder.Budget-s.elapsed())
	var all sync.WaitGroup
	var containers []*view.Container
	for _, planned := range s.plan.Containers {
		c := new(*planned)
		containers = append(containers, c)
		if c.Fate != view.Planned {
			continue
		}
		if s.StopContainer == nil {
			c.Fate, c.Detail = view.Stuck, "there is no way to its engine"
			continue
		}
		facts := s.plan.containersToStop[slices.IndexFunc(s.plan.containersToStop, func(d *model.Container) bool { return d.ID == c.ID })]
		all.Go(func() { c.Fate, c.Detail = s.StopContainer(ctx, facts.ContainerFacts, grace, s.hurry) })
	}
	return func() []*view.Container {
		defer cancel()
		all.Wait()
		return containers
	}
}

func (s *Stop) reportContainers(r *view.Report) {
	r.Containers, r.Execs = s.containers, s.execsLeft()
	r.EnginesUnasked = len(s.plan.forest.Notes) > 0 && s.plan.couldTakeContainers()
	for _, c := range r.Containers {
		if c.Survived() {
			r.Outcome = view.Survivors
		} else if c.Fate == view.Exited || c.Fate == view.Killed {
			r.FreedBytes, r.FreedPorts = r.FreedBytes+c.Memory, append(r.FreedPorts, c.Ports...)
		}
	}
	slices.Sort(r.FreedPorts)
	r.FreedPorts = slices.Compact(r.FreedPorts)
}

// noteContainers says that an action other than a stop does not reach them.
func (c *controller) noteContainers(plan *Plan) {
	if len(plan.containersToStop) > 0 {
		c.note(fmt.Sprintf("%s does not reach containers, so it leaves %s", c.Action, text.Count(len(plan.containersToStop), "container")))
	}
}

// couldTakeContainers reports whether an engine that does not answer could be hiding one from a plan.
func (p *Plan) couldTakeContainers() bool { return len(p.scope.agents) > 0 || p.pinned.Leftovers }
