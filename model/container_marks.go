package model

// markContainers needs the marks of processes, and the turns.
func (v verdictGiver) markContainers() {
	for _, c := range v.forest.containers {
		if c.Client != nil && c.Client.Mark == MarkService {
			c.sighting.Service = true
		}
		switch a := c.Agent; {
		case a == nil:
		case a.Gone:
			c.Mark = MarkLeftover
		case c.sighting.Service:
			c.Mark = MarkService
		case v.isOfTurn(c, a):
			c.Mark = MarkLive
		default:
			c.Mark = MarkSettled
		}
	}
}

func (v verdictGiver) isOfTurn(c *Container, a *Agent) bool {
	turn := a.Turn
	if c.Agent == a && c.Thread != "" {
		turn = v.turns.of(a, c.Thread)
	}
	started := v.forest.ToBoot(c.Started)
	if c.Client != nil { // which bounds the error of the engine's clock
		started = max(started, c.Client.Started)
	}
	return started >= turn.Start
}

// workingContainer returns one that makes an agent live: its own, or that of an agent inside it.
func (v verdictGiver) workingContainer(a *Agent) *Container {
	for _, c := range v.forest.Containers {
		if c.Mark == MarkService || !c.Agent.isOrNestsIn(a) {
			continue
		}
		isOfConversation := c.Agent != a && a.hostsAgents() // which has turns of its own
		if (isOfConversation && c.Mark == MarkLive) || (!isOfConversation && v.isOfTurn(c, a)) {
			return c
		}
	}
	return nil
}

func (a *Agent) isOrNestsIn(outer *Agent) bool {
	for a != nil && a != outer {
		a = a.Parent
	}
	return a != nil
}
