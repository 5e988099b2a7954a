package filter

import (
	"slices"

	"github.com/agtree/agtree/view"
)

// Narrow returns a listing that has only a filter's matches, and the agents that have one. Its totals are still of everything.
func (f Filter) Narrow(l *view.Listing) *view.Listing {
	if f.IsEmpty() {
		return l
	}
	kept := f.Matches(l, Showing)
	narrow := *l
	narrow.Problems = slices.DeleteFunc(slices.Clone(l.Problems), func(p *view.Problem) bool { return !hasAny(p, kept) })
	for _, a := range slices.Backward(l.Agents) {
		if kept[a.ID] || slices.ContainsFunc(a.Rows(), func(p *view.Process) bool { return kept[p.ID] }) {
			for _, p := range append(slices.Clone(a.Processes[:a.Launchers]), a.Core) {
				kept[p.ID] = true
			}
		}
	}
	narrow.Agents = []*view.Agent{}
	narrow.Leftovers = pruneGroups(l.Leftovers, kept)
	narrow.Suspects = pruneGroups(l.Suspects, kept)
	narrow.Others = nil
	for _, whole := range l.Agents {
		if a := *whole; kept[a.ID] {
			tree := prune(a.Tree(), kept, view.Trees{})
			a.Core, a.Processes = tree[a.Launchers], append(slices.Clone(tree[:a.Launchers]), tree[a.Launchers+1:]...)
			a.Containers = pruneContainers(a.Containers, kept)
			narrow.Agents = append(narrow.Agents, &a)
		}
	}
	if l.Others != nil {
		narrow.Others = prune(l.Others, kept, view.Trees{})
	}
	return &narrow
}

func pruneGroups(groups []*view.Group, kept map[view.ID]bool) []*view.Group {
	pruned := []*view.Group{}
	for _, whole := range groups {
		g := *whole
		g.Processes, g.Containers = prune(g.Processes, kept, view.Trees{}), pruneContainers(g.Containers, kept)
		if len(g.Rows()) > 0 {
			pruned = append(pruned, &g)
		}
	}
	return pruned
}

// prune appends what is kept of some trees. What hung from a process that is dropped moves up.
func prune(trees view.Trees, kept map[view.ID]bool, into view.Trees) view.Trees {
	for top, below := range trees.Tops() {
		if !kept[top.ID] {
			into = prune(below, kept, into)
			continue
		}
		copied, at := *top, len(into)
		into = prune(below, kept, append(into, &copied))
		copied.Below = int32(len(into) - at - 1)
	}
	return into
}

func pruneContainers(containers []*view.Container, kept map[view.ID]bool) []*view.Container {
	return slices.DeleteFunc(slices.Clone(containers), func(c *view.Container) bool { return !kept[view.ContainerRowID(c.ID)] })
}
