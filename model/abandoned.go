package model

// whyAbandoned says what shows that nobody attends to a running agent any more, or "".
// One on pipes may have a terminal only because its editor was started from one.
func (j *judge) whyAbandoned(a *Agent) string {
	top, core := a.Top(), a.Core
	shielded := top.Suspect() || top.Parent != nil && (top.Parent.SharedAs() != "" || top.Parent.Suspect())
	switch {
	case core.Terminal && !core.OnPipe() || core.Zombie() || a.Shared || a.Kind == kindRoot || shielded:
		return ""
	case j.readsDeadTerminal(core):
		return "its terminal has hung up"
	case j.hungUp != nil && j.hungUp(core.PID, 1):
		return "nothing reads its output any more"
	case a.Parent == nil && !core.Terminal && j.hasLostItsAgent(top):
		return "the agent that started it is gone"
	}
	return ""
}

func (j *judge) readsDeadTerminal(n *Node) bool {
	if n.LostTerminal {
		return n.OnTerminal() || n.Stdin == "" // a terminal that macOS has revoked has no name
	}
	return j.hungUp != nil && !n.OnPipe() && j.hungUp(n.PID, 0)
}

func (j *judge) hasLostItsAgent(top *Node) bool {
	if parent := top.Parent; parent != nil && parent.Agent != nil {
		return parent.Agent.Gone
	} else if !top.orphaned() {
		return false
	}
	if s, seen := j.memory.Members[top.Agent.ID]; seen {
		return !s.Suspect && j.exited(s.Agent)
	}
	starter := j.byMarker(top)
	return starter.agent != nil && starter.agent.Gone && starter.suspicion == 0
}
