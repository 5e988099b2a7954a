package engine

import (
	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/internal/observe"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// look is all that one look saw, with the observer that can read more about it.
type look struct {
	present.Look
	observer *observe.Observer
}

// completeLook adds to a forest what is kept, and the ports and clients of members or of everyone.
func (e *Engine) completeLook(o *observe.Observer, f *model.Forest, everyone bool) look {
	ports, servers, _ := o.Ports(f, everyone)
	s := present.Look{Forest: f, Ports: ports, Clients: o.Ties(f, servers, []proctable.ChannelKind{proctable.Accepted})}
	s.Kept, s.KeptUnread = e.keptNow()
	return look{s, o}
}

// completeLookFor has the ports of everyone if a target could be outside any agent.
func (e *Engine) completeLookFor(o *observe.Observer, f *model.Forest, targets []actions.Target) (look, error) {
	byPort, stranger := false, false
	for _, t := range targets {
		nodes, _ := t.Resolve(f, nil)
		byPort = byPort || t.IsPort()
		stranger = stranger || (len(nodes) > 0 && nodes[0].Agent == nil)
	}
	s := e.completeLook(o, f, byPort || stranger)
	if s.Ports == nil && byPort && len(f.Containers) == 0 {
		return s, errNoPorts
	}
	return s, nil
}

// use reads the ties that it is asked for.
func (s look) use() actions.Use {
	return actions.Use{
		Kept: s.Kept,
		Ties: func(of []*model.Node, kinds []proctable.ChannelKind) model.Ties {
			return s.observer.Ties(s.Forest, of, kinds)
		},
		Connections:    func(c *model.Container) []proctable.Channel { return s.observer.Connections(s.Forest, c) },
		MayHaveTraffic: s.observer.MayHaveTraffic,
	}
}

// knownUse reads nothing, and so knows only of the clients of listeners.
func (s look) knownUse() actions.Use {
	return actions.Use{Kept: s.Kept, Ties: func([]*model.Node, []proctable.ChannelKind) model.Ties { return s.Clients }}
}
