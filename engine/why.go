package engine

import (
	"context"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Why says whose a PID, PID@START or :PORT is, and on what evidence.
func (e *Engine) Why(ctx context.Context, written string) (*view.Why, error) {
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
	if err != nil {
		return nil, err
	}
	active, done := e.withActivity(s.Look)
	why := present.Why(active, nodes)
	done()
	why.LeftAlone = e.leftAlone(s, nodes[0].Agent, nodes[0].Job().ID)
	why.Note = target.AsPort(f, s.Ports)
	why.Folder = proctable.Cwd(why.PID)
	why.Insides = inspect(f, nodes[0], true)
	return why, nil
}

func (e *Engine) whyContainer(s look, c *model.Container) *view.Why {
	active, done := e.withActivity(s.Look)
	why := present.WhyContainer(active, c)
	done()
	why.LeftAlone = e.leftAlone(s, c.Agent, why.ID)
	return why
}
