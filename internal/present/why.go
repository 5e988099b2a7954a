package present

import (
	"strconv"
	"time"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// Why explains the first of a target's processes.
func Why(s Sight, nodes []*model.Node) *view.Why {
	var p Presenter
	p.begin(s)
	n := nodes[0]
	why := &view.Why{Schema: view.Schema, Process: p.process(n, 0, s.activeBelow(n)), Others: []view.ID{}}
	if n.Agent != nil {
		why.Agent = new(Owner(n.Agent))
	}
	if a := n.AsAgent(); a != nil {
		why.Judgement = new(Judgement(s.Forest, a))
	}
	if t := n.ThreadOf(); t != nil {
		if why.ThreadCwd = t.Cwd; t.Console != nil {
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
	why.FreeWith = freeWith(n, why.Ports)
	for _, other := range nodes[1:] {
		why.Others = append(why.Others, other.ID)
	}
	return why
}

func (s Sight) activeBelow(top *model.Node) (active time.Duration) {
	for n := range top.Tree() {
		if s.Active != nil && top.Agent != nil {
			active = max(active, s.Active(n.ID))
		}
	}
	return active
}

// freeWith is the command that frees a process's first port.
func freeWith(n *model.Node, ports []int) string {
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
	if n.WhySpared() != "" {
		return "agtree stop " + strconv.Itoa(n.PID)
	}
	return "agtree stop :" + strconv.Itoa(ports[0])
}
