package present

import (
	"slices"
	"strconv"

	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// Why explains the first of a target's processes.
func Why(s Look, nodes []*model.Node) *view.Why {
	var p Presenter
	p.begin(s)
	n := nodes[0]
	activity := s.activityBelow(n)
	why := &view.Why{Schema: view.Schema, Process: p.process(n, 0, activity.Last), NotQuiet: activity.Because, Others: []view.ID{}}
	if n.Agent != nil {
		why.Agent = new(Owner(n.Agent))
		why.AgentBranch = s.Places[n.Agent.Cwd].Branch
	}
	if console := n.Console(); console != nil && console.Core != nil {
		_, why.Pane = tmux.Pane(console.Core.Process)
	}
	if a := n.AsAgent(); a != nil {
		why.Judgement = new(Judgement(s.Forest, a))
	}
	if t := n.ThreadOf(); t != nil {
		why.ThreadCwd, why.AgentBranch = t.Cwd, s.Places[t.Cwd].Branch
		if t.Console != nil {
			why.Console = new(Owner(t.Console))
		}
	}
	top := n
	for top.Evidence == model.EvidenceChild && !top.Detached && top.AsAgent() == nil {
		top = top.Parent
	}
	if top != n && top.Detached {
		why.Through = p.process(top, 0, 0)
	}
	why.FreeWith = freeWith(n, why.Ports, s.sharesPort(n))
	for _, other := range nodes[1:] {
		why.Others = append(why.Others, other.ID)
		if slices.Contains(nodes, other.Parent) { // a worker that shares its master's socket
			continue
		}
		holder := view.Holder{Process: p.process(other, 0, 0)}
		if other.Agent != nil {
			holder.Agent = new(Owner(other.Agent))
		}
		why.OtherHolders = append(why.OtherHolders, holder)
	}
	return why
}

// activityBelow returns that of a whole tree.
func (s Look) activityBelow(top *model.Node) (whole Activity) {
	if s.Activity == nil || top.Agent == nil {
		return whole
	}
	for n := range top.Tree() {
		own := s.Activity(n.ID)
		whole.Last = max(whole.Last, own.Last)
		if whole.Because != "" || own.Because == "" {
			continue
		}
		whole.Because = own.Because
		if n != top {
			whole.Because = n.Label() + " is below it, and " + own.Because
		}
	}
	return whole
}

// sharesPort reports whether a process that is not of the same family listens on its first port too.
func (s Look) sharesPort(n *model.Node) bool {
	for id, ports := range s.Ports {
		other := s.Lookup(id)
		if other == nil || other == n || other.Parent == n || n.Parent == other {
			continue
		}
		if len(s.Ports[n.ID]) > 0 && slices.Contains(ports, s.Ports[n.ID][0]) {
			return true
		}
	}
	return false
}

// freeWith is the command that frees a process's first port.
func freeWith(n *model.Node, ports []int, isPortShared bool) string {
	if len(ports) == 0 {
		return ""
	}
	for _, starter := range n.Starters() {
		if command := starter.StopsJobsWith(); command != "" {
			return command
		} else if starter.Loops() && !starter.Asker {
			return "agtree stop " + strconv.Itoa(starter.PID)
		}
	}
	if n.WhySpared() != "" || isPortShared {
		return "agtree stop " + strconv.Itoa(n.PID)
	}
	return "agtree stop :" + strconv.Itoa(ports[0])
}
