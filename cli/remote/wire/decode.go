package wire

import (
	"errors"
	"slices"

	"github.com/agtree/agtree/view"
)

// mostProcesses bounds one host's listing, and mostRepeats the entries of nested agents in it.
const mostProcesses, mostRepeats = 100_000, 2_000_000

var errMalformed = errors.New("it sent a listing that does not hold together")

// Decoder makes listings of the deltas of one link. The zero value is ready; after an error it is of no use.
type Decoder struct {
	order     []string
	sections  map[string]*Section
	members   map[string][]view.ID
	processes map[view.ID]*view.Process
	problems  []*view.Problem
}

// Decode returns a listing in which every tree is whole, and no process is twice.
func (d *Decoder) Decode(delta *Delta) (*view.Listing, error) {
	if delta == nil {
		return nil, errMalformed
	}
	d.apply(delta)
	l := new(delta.Head)
	l.Agents = []*view.Agent{}
	l.Leftovers = []*view.Group{}
	l.Suspects = []*view.Group{}
	l.Others = nil
	l.Hosts = nil
	l.Problems = d.problems
	next := Decoder{
		order: d.order, sections: map[string]*Section{}, members: map[string][]view.ID{},
		processes: make(map[view.ID]*view.Process, len(d.processes)), problems: d.problems,
	}
	repeats := 0
	for _, key := range d.order {
		s, trees := d.sections[key], make(view.Trees, len(d.members[key]))
		if s == nil || next.sections[key] != nil || len(next.processes)+len(trees) > mostProcesses {
			return nil, errMalformed
		}
		next.sections[key], next.members[key] = s, d.members[key]
		for i, id := range d.members[key] {
			trees[i] = d.processes[id]
			if trees[i] == nil || next.processes[id] != nil {
				return nil, errMalformed
			}
			next.processes[id] = trees[i]
		}
		if !isWhole(trees) || !addSection(l, s, trees, &repeats) {
			return nil, errMalformed
		}
	}
	*d = next
	slices.SortFunc(l.Agents, func(a, b *view.Agent) int { return a.Top().ID.Compare(b.Top().ID) })
	return l, nil
}

func (d *Decoder) apply(delta *Delta) {
	if d.sections == nil {
		d.sections = map[string]*Section{}
		d.members = map[string][]view.ID{}
		d.processes = map[view.ID]*view.Process{}
	}
	if delta.Order != nil {
		d.order = delta.Order
	}
	if delta.Problems != nil {
		d.problems = delta.Problems
	}
	for _, s := range delta.Sections {
		d.sections[s.Key] = s
	}
	for _, m := range delta.Members {
		d.members[m.Key] = m.IDs
	}
	for _, p := range delta.Processes {
		d.processes[p.ID], p.Container = p, nil
	}
}

// isWhole reports whether each tree ends within the one that it is in.
func isWhole(trees view.Trees) bool {
	ends := []int{len(trees)}
	for i, p := range trees {
		for ends[len(ends)-1] <= i {
			ends = ends[:len(ends)-1]
		}
		if p.Below < 0 || p.ID.PID <= 0 || i+1+int(p.Below) > ends[len(ends)-1] {
			return false
		}
		ends = append(ends, i+1+int(p.Below))
	}
	return true
}

func addSection(l *view.Listing, s *Section, trees view.Trees, repeats *int) bool {
	switch {
	case s.Group != nil:
		g := *s.Group
		g.Processes, g.Key = trees, g.Host+" "+g.Key
		if g.Gone {
			l.Leftovers = append(l.Leftovers, &g)
		} else {
			l.Suspects = append(l.Suspects, &g)
		}
		return len(g.Rows()) > 0
	case s.Key == othersKey:
		l.Others = trees
		return true
	}
	agents, tops := s.Agents, 0
	for i := 0; i < len(trees) && len(agents) > 0; i++ {
		if trees[i].ID != agents[0].ID {
			continue
		}
		a := *agents[0]
		top := i - a.Launchers
		if a.Launchers < 0 || top < tops || top+int(trees[top].Below) < i || (top == 0) != (len(agents) == len(s.Agents)) {
			return false
		}
		tree := trees[top : top+1+int(trees[top].Below)]
		*repeats += len(tree)
		if *repeats > mostRepeats {
			return false
		}
		a.Core = trees[i]
		a.Nested = top > 0
		a.Processes = slices.Concat(tree[:a.Launchers], tree[a.Launchers+1:])
		l.Agents = append(l.Agents, &a)
		agents = agents[1:]
		tops = i + 1
	}
	return len(agents) == 0 && len(s.Agents) > 0
}
