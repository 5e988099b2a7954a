package model

// whyAbandoned says what shows that nobody attends to a running agent any more, or "".
func (j *judge) whyAbandoned(a *Agent) string {
	switch core := a.Core; {
	case !a.canBeAbandoned():
		return ""
	case j.readsDeadTerminal(core):
		return "its terminal has hung up"
	case j.readings.hasHungUp(core, 1):
		return "nothing reads its output any more"
	case a.Parent == nil && !core.Terminal && j.hasLostItsAgent(a.Top()):
		return "the agent that started it is gone"
	}
	return ""
}

func (a *Agent) canBeAbandoned() bool {
	if a.Core.Terminal && !a.Core.OnPipe() {
		return false // one on pipes may have a terminal only because its editor was started from one
	}
	if a.Core.Zombie() || a.Shared || a.Kind == kindRoot {
		return false
	}
	top := a.Top()
	if top.Suspect() {
		return false
	}
	return top.Parent == nil || (top.Parent.SharedAs() == "" && !top.Parent.Suspect())
}

func (j *judge) readsDeadTerminal(n *Node) bool {
	if n.LostTerminal {
		return n.OnTerminal() || n.Stdin == "" // a terminal that macOS has revoked has no name
	}
	return !n.OnPipe() && j.readings.hasHungUp(n, 0)
}

func (j *judge) hasLostItsAgent(top *Node) bool {
	if parent := top.Parent; parent != nil && parent.Agent != nil {
		return parent.Agent.Gone
	}
	if !top.orphaned() {
		return false
	}
	if s, wasSeen := j.memory.Members[top.Agent.ID]; wasSeen {
		return !s.Suspect && j.hasExited(s.Agent)
	}
	starter := j.markers.byMarker(top)
	return starter.agent != nil && starter.agent.Gone && starter.suspicion == 0
}
