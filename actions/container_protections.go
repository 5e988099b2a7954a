package actions

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// trafficTime is how long its traffic protects a published port from a rule that does not ask for quiet.
const trafficTime = 30 * time.Second

// whyContainerStays says why a rule must leave a container that its plan would take, or "".
func (p *protections) whyContainerStays(c *model.Container) string {
	if doubt := cmp.Or(p.overAll, p.doubtOver(c.Agent)); doubt != "" {
		return doubt
	}
	if c.Unconfirmed {
		return "the engine of " + namedContainer(c) + " does not answer"
	}
	if c.Agent.Core != nil && p.keptWith[c.Agent.ID] != nil {
		return named(p.keptWith[c.Agent.ID]) + " is kept"
	}
	if p.busy[view.ContainerRowID(c.ID)] {
		return namedContainer(c) + " is not quiet"
	}
	return cmp.Or(p.whyItsClientStays(c), p.whyContainerIsInUse(c))
}

func (p *protections) whyItsClientStays(c *model.Container) string {
	client := c.AttachedClient()
	switch {
	case client == nil:
		return ""
	case p.keptWith[client.ID] != nil:
		return named(p.keptWith[client.ID]) + " is kept"
	case p.busy[client.Job().ID]:
		return "the job that is attached to " + namedContainer(c) + " is not quiet"
	}
	return p.reasons[client.Job()]
}

func (p *protections) whyContainerIsInUse(c *model.Container) string {
	if p.use.Ties == nil { // the action breaks none
		return ""
	}
	if users := p.plan.usersOf(c); len(users) > 0 {
		return namedContainer(c) + " is in use by " + text.Some(users)
	}
	if p.plan.hasExecThatStays(c) {
		return "a command that was started from outside runs in " + namedContainer(c)
	}
	channels := p.use.Connections(c)
	listens := slices.ContainsFunc(channels, func(channel proctable.Channel) bool { return channel.Kind == proctable.Listener })
	isClient := !listens && !c.ServesNobody()
	for _, channel := range channels {
		switch {
		case channel.Kind == proctable.Listener || p.leadsToWhatGoes(c, channel):
		case channel.Kind == proctable.Accepted:
			return namedContainer(c) + " is in use by " + channel.Address
		case isClient:
			return namedContainer(c) + " is connected to " + channel.Address + ", and may be waiting for its answer"
		}
	}
	if len(c.Ports) > 0 && !p.rule.Where.AsksForQuiet() && p.use.MayHaveTraffic(c, trafficTime) {
		return namedContainer(c) + " publishes a port, and has not been seen without traffic"
	}
	return ""
}

// leadsToWhatGoes reports whether the far end of a container's connection is inside a container that the plan takes.
func (p *protections) leadsToWhatGoes(c *model.Container, channel proctable.Channel) bool {
	far, err := netip.ParseAddr(channel.Address)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(channel.Address)
		far = withPort.Addr()
	}
	if far.IsLoopback() {
		return c.Init != nil && !c.UsesHostNetwork // then that is the container itself
	}
	hasThatAddress := func(other *model.Container) bool { return slices.Contains(other.Addresses, far.String()) }
	return slices.ContainsFunc(p.plan.containersToStop, hasThatAddress)
}

// waitsOnlyForWhatGoes is for a client's connection to its engine, if the plan takes each container that it is attached to.
func (p *protections) waitsOnlyForWhatGoes(n *model.Node, peer model.Peer) bool {
	attached := p.forest.AttachedTo(n)
	return peer.Channel.Port == 0 && len(attached) > 0 && !slices.ContainsFunc(attached, p.plan.leaves)
}

func namedContainer(c *model.Container) string { return text.Clean(c.Label()) }
