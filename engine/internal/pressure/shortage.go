package pressure

import (
	"fmt"
	"slices"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/shortage"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Shortage is memory that is about to run out, with its cause if one command is.
type Shortage struct {
	view.Shortage
	// Gauge reads the memory that is short.
	Gauge Gauge
	// Cause is the oldest of the processes that grow, or the zero identity.
	Cause proctable.ID
	// Tops are those of the runaway. There are none if the cause must stay, or is not known.
	Tops []proctable.ID
}

// explain needs a reading of sizes that is as new as the pool's latest sample.
func (m *Monitor) explain(p *pool) *Shortage {
	s := &Shortage{Gauge: p.Gauge, Shortage: view.Shortage{Available: p.Pool.Left(), Total: p.Total, Cgroup: p.cgroup.Folder}}
	s.Summary = "memory is short, with " + s.Left()
	cause, _ := shortage.FindCause(p.Pool, m.growth.commands(p.Gauge), m.growth.readings)
	growing := m.nodesOf(cause.Growing)
	if len(growing) == 0 {
		return s
	}
	s.Cause = growing[0].ID
	s.Grown, s.GrownMillis = cause.Grown, cause.Over.Milliseconds()
	s.PerSecond = cause.PerSecond
	s.Summary = "memory is short: " + nameAll(growing) + " " + s.Growth()
	if why := m.owners.WhyItStays(growing[0]); why != "" {
		s.Summary += "; " + why
	} else {
		s.Tops = topsOf(growing)
	}
	return s
}

// nodesOf returns those that still run, the oldest first.
func (m *Monitor) nodesOf(ids []proctable.ID) (nodes []*model.Node) {
	slices.SortFunc(ids, proctable.ID.Compare)
	for _, id := range ids {
		if n := m.owners.Lookup(id); n != nil {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func nameAll(nodes []*model.Node) string {
	if len(nodes) == 1 {
		return nodes[0].Label()
	}
	return fmt.Sprintf("%s and %d more", nodes[0].Label(), len(nodes)-1)
}

// topsOf returns the tops of the jobs of some processes.
// Below a delicate command it takes only the process itself, so that the command can unwind.
func topsOf(growing []*model.Node) (tops []proctable.ID) {
	taken := map[*model.Node]bool{}
	for _, n := range growing {
		above := ancestorsInJob(n)
		top := n.Job()
		if slices.ContainsFunc(above, func(a *model.Node) bool { return a.Delicate() != nil }) {
			top = n
		}
		if !taken[top] && !slices.ContainsFunc(above, func(a *model.Node) bool { return taken[a] }) {
			taken[top] = true
			tops = append(tops, top.ID)
		}
	}
	return tops
}

func ancestorsInJob(n *model.Node) (above []*model.Node) {
	for job := n.Job(); n != job; n = n.Parent {
		above = append(above, n.Parent)
	}
	return above
}
