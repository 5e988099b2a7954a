package engine

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Why says whose a PID, PID@START or :PORT is, and on what evidence. A branch stands for the agent that is on it.
func (e *Engine) Why(ctx context.Context, written string) (*view.Why, error) {
	written, err := e.withoutBranch(ctx, written)
	if err != nil {
		return nil, err
	}
	target, err := actions.ParseTarget(written)
	if err != nil {
		return nil, err
	}
	f, err := takeLook(ctx, e.observer(), forReader)
	if err != nil {
		return nil, err
	}
	s, err := e.completeLookFor(e.observer(), f, []actions.Target{target})
	if err != nil {
		return nil, err
	}
	c, err := target.FindContainer(f, s.Ports)
	if err != nil {
		return nil, err
	}
	if c != nil {
		return e.whyContainer(s, c), nil
	}
	nodes, err := target.Resolve(f, s.Ports)
	if errors.Is(err, view.ErrNotFound) && target.IsPort() {
		nodes = s.holdersOfOtherPort(target.Port())
	}
	if len(nodes) == 0 {
		return nil, err
	}
	why := e.whyProcess(s, nodes)
	why.Note = target.AsPort(f, s.Ports)
	return why, nil
}

// holdersOfOtherPort returns those that have a port for UDP, or in a network of their own.
func (s look) holdersOfOtherPort(port int) (holders []*model.Node) {
	for n := range s.All() {
		ports := s.observer.OtherPorts(s.Forest, n, s.Ports[n.ID])
		if slices.Contains(ports.UDP, port) || slices.Contains(ports.Inner, port) {
			holders = append(holders, n)
		}
	}
	return holders
}

func (e *Engine) whyProcess(s look, nodes []*model.Node) *view.Why {
	n := nodes[0]
	active, done := e.withActivity(s)
	why := present.Why(active.Look, nodes)
	done()
	e.addJudgements(why, s, n.Agent, n.Job().ID)
	why.Folder = proctable.Cwd(why.PID)
	why.Insides = inspect(s.Forest, n, true)
	why.Chain = followWaits(s.Forest, n, why.Waits, func(*model.Node) bool { return true })

	hoard := s.observer.Hoard(s.Forest, n)
	why.PTYs, why.Watches = hoard.PTYs, hoard.Watches
	ports := s.observer.OtherPorts(s.Forest, n, why.Ports)
	why.UDPPorts, why.InnerPorts = ports.UDP, ports.Inner
	if why.FreeWith == "" && len(ports.UDP)+len(ports.Inner) > 0 {
		why.FreeWith = "agtree stop " + strconv.Itoa(n.PID)
	}
	return why
}

// addJudgements adds the problems of a job or a container, and the rules that leave it alone.
func (e *Engine) addJudgements(why *view.Why, s look, a *model.Agent, job view.ID) {
	if a == nil {
		return
	}
	l := e.listing(&present.Presenter{}, s, view.Query{}, withProblemsInFull)
	why.LeftAlone = e.leftAlone(s, l, job, a.ID)
	index := view.IndexProblems(l)
	why.Problems = index.OfJob(job)
	if job == a.ID {
		why.Problems = index.OfAgent(job)
	}
}

func (e *Engine) whyContainer(s look, c *model.Container) *view.Why {
	active, done := e.withActivity(s)
	why := present.WhyContainer(active.Look, c)
	done()
	e.addJudgements(why, s, c.Agent, why.ID)
	return why
}
