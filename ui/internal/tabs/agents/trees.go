package agents

import (
	"slices"

	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// The labels of the headings.
const (
	leftoversLabel = "Leftovers"
	suspectsLabel  = "Suspects"
	strangersLabel = "Other processes"
)

// treeMaker turns one listing into trees of rows.
type treeMaker struct {
	*Model
	rows.Maker
	// nested finds a nested agent by its topmost process.
	nested map[view.ID]*view.Agent
	// matched is nil without a filter.
	matched map[view.ID]bool
	// unmade are the agents whose members have no rows yet. Of hundreds of agents, most are folded and off the screen.
	unmade map[*rows.Row]bool
	// consoles has the row of each agent that shows a daemon's threads, and lent the rows of those threads.
	consoles map[view.ID]*rows.Row
	lent     []*rows.Row
}

func newTreeMaker(m *Model) *treeMaker {
	b := &treeMaker{
		Model: m, matched: m.state.Matches(),
		nested: map[view.ID]*view.Agent{}, unmade: map[*rows.Row]bool{}, consoles: map[view.ID]*rows.Row{},
	}
	for _, a := range m.state.Listing.Agents {
		if a.Nested {
			b.nested[a.Top().ID] = a
		}
	}
	return b
}

// tops returns the top row of every tree, with the headings between them.
func (b *treeMaker) tops() (tops []*rows.Row) {
	l := b.state.Listing
	running, leftovers := heading(""), heading(leftoversLabel)
	suspects, strangers := heading(suspectsLabel), heading(strangersLabel)
	for _, r := range b.agentTrees() {
		hang(running, r)
	}
	for _, g := range l.Leftovers {
		if a := b.state.Stops.Agent(g.ID); a != nil {
			hang(running, b.endingAgentTree(a, g))
		} else {
			b.hangAll(leftovers, g.Rows(), rows.Owner{Gone: g})
		}
	}
	for _, g := range l.Suspects {
		b.hangAll(suspects, g.Rows(), rows.Owner{Gone: g})
	}
	if b.showsAll {
		b.hangAll(strangers, l.Others, rows.Owner{})
	}
	for _, section := range []*rows.Row{running, leftovers, suspects, strangers} {
		b.tidy(section)
		if section != running && len(section.Below) > 0 {
			tops = append(tops, section)
		}
		tops = append(tops, section.Below...)
		section.Below = nil
	}
	if len(l.Hosts) > 0 {
		return byHost(l, tops)
	}
	return tops
}

func heading(label string) *rows.Row {
	return &rows.Row{Kind: rows.Heading, Key: rows.Key{Name: label}, Label: label}
}

// agentTrees returns those of the agents that nest in no other. A thread that is paired with one of them hangs from it.
func (b *treeMaker) agentTrees() (trees []*rows.Row) {
	agents := slices.DeleteFunc(slices.Clone(b.state.Listing.Agents), func(a *view.Agent) bool { return a.Nested })
	for _, a := range agents {
		trees = append(trees, b.Of(a.Core, rows.Owner{Agent: a}))
		if a.Daemon != (view.ID{}) {
			b.consoles[a.ID] = trees[len(trees)-1]
		}
	}
	for _, r := range trees {
		b.growAgent(r)
	}
	for _, thread := range b.lent {
		hang(b.consoles[thread.Thread.Console], thread)
	}
	return trees
}

// endingAgentTree keeps the members of an agent that has exited under it, until its stop has ended.
func (b *treeMaker) endingAgentTree(a *view.Agent, left *view.Group) *rows.Row {
	r := &rows.Row{Kind: rows.Agent, Key: rows.Key{ID: a.ID}, Process: a.Core, Owner: rows.Owner{Agent: a}}
	b.hangAll(r, left.Rows(), rows.Owner{Gone: left})
	b.tidy(r)
	r.IsContext = !b.matches(r)
	return r
}

func (b *treeMaker) matches(r *rows.Row) bool {
	return b.matched == nil || (b.matched[r.Key.ID] && r.Kind != rows.Thread)
}

func (b *treeMaker) tree(p *view.Process, below view.Trees, o rows.Owner) *rows.Row {
	if a := b.nested[p.ID]; a != nil {
		return b.growAgent(b.Of(a.Core, rows.Owner{Agent: a}))
	}
	r := b.Of(p, o)
	if len(below) > 0 {
		b.hangAll(r, below, o)
		b.tidy(r)
	}
	r.IsContext = !b.matches(r)
	return r
}

// growAgent makes the row of a core that of its agent, which stands for the launchers too.
func (b *treeMaker) growAgent(r *rows.Row) *rows.Row {
	a := r.Agent
	r.Kind, r.IsContext = rows.Agent, !b.matches(r)
	r.Total.Add(filter.UseOf(a.Processes[:a.Launchers]...))
	if b.mayPutOff(a) {
		b.unmade[r] = true
		r.Total.Add(filter.UseOf(a.Members()...))
	} else {
		b.hangMembers(r)
	}
	return r
}

// mayPutOff is for an agent below which nothing can match a filter, be selected, or need the user.
func (b *treeMaker) mayPutOff(a *view.Agent) bool {
	if b.matched != nil || len(a.Members()) == 0 || a.ID == b.list.Cursor.ID {
		return false
	}
	if len(a.Threads)+len(a.Containers) > 0 || b.consoles[a.ID] != nil {
		return false
	}
	return !slices.ContainsFunc(a.Members(), func(p *view.Process) bool {
		return p.ID == b.list.Cursor.ID || (len(b.nested) > 0 && b.nested[p.ID] != nil)
	})
}

// makeBelow makes the rows that were put off.
func (b *treeMaker) makeBelow(r *rows.Row) {
	if b.unmade[r] {
		delete(b.unmade, r)
		total := r.Total
		b.hangMembers(r)
		r.Total = total
	}
}

func (b *treeMaker) hangMembers(r *rows.Row) {
	a := r.Agent
	var threads []*rows.Row
	for _, t := range a.Threads {
		key := rows.Key{ID: a.ID, Name: t.ID}
		threads = append(threads, &rows.Row{Kind: rows.Thread, Key: key, Owner: r.Owner, About: &rows.About{Thread: t}})
	}
	for child, below := range a.Rows().Tops() {
		under := r
		if i := slices.IndexFunc(threads, func(t *rows.Row) bool { return t.Thread.ID == child.Thread }); i >= 0 {
			under = threads[i]
		}
		hang(under, b.tree(child, below, r.Owner))
	}
	b.tidy(r)
	for _, t := range threads {
		t.IsContext = !b.matches(t)
		b.tidy(t)
		if b.mayLend(a, t.Thread) {
			b.lent = append(b.lent, t)
		} else {
			hang(r, t)
		}
	}
}

// mayLend reports whether a thread goes under its console. A console's own threads stay, or it could come to hang from itself.
func (b *treeMaker) mayLend(daemon *view.Agent, t *view.Thread) bool {
	return t.Paired != "" && b.consoles[t.Console] != nil && b.consoles[daemon.ID] == nil
}

// hang counts a row in its parent's total, and shows it if it or anything below it matches the filter.
func hang(parent, child *rows.Row) {
	parent.Total.Add(child.Total)
	if !child.IsContext || len(child.Below) > 0 {
		parent.Below = append(parent.Below, child)
	}
}

func (b *treeMaker) hangAll(parent *rows.Row, trees view.Trees, o rows.Owner) {
	for top, below := range trees.Tops() {
		hang(parent, b.tree(top, below, o))
	}
}

// tidy folds runs of like siblings, and sorts.
func (b *treeMaker) tidy(parent *rows.Row) {
	if len(parent.Below) > 0 {
		parent.Below = b.foldRuns(parent)
		b.sorter.Sort(parent.Below)
	}
}

// byHost puts the top rows of each host under a heading of its own, and drops the other headings.
func byHost(l *view.Listing, tops []*rows.Row) (sorted []*rows.Row) {
	own := map[string][]*rows.Row{}
	for _, r := range tops {
		if r.Kind != rows.Heading {
			own[r.Host()] = append(own[r.Host()], r)
		}
	}
	for _, h := range l.Hosts {
		section := heading(h.Name)
		section.About = &rows.About{Machine: &h}
		for _, r := range own[h.Name] {
			section.Total.Add(r.Total)
		}
		sorted = append(append(sorted, section), own[h.Name]...)
	}
	return sorted
}
