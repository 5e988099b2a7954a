package ui

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/view"
)

type rowKind uint8

const (
	processRow rowKind = iota
	agentRow
	threadRow
	// runRow stands for several like siblings, as ×N.
	runRow
	headingRow
)

// rowKey is a row's identity across refreshes. A process and the agent whose core it is share one.
type rowKey struct {
	id   view.ID
	name string
}

func compareKeys(a, b rowKey) int {
	return cmp.Or(a.id.Compare(b.id), cmp.Compare(a.name, b.name))
}

// usage is what a row and all below it use.
type usage struct {
	memory int64
	load   float32
	count  int32
}

func (u *usage) add(more usage) {
	u.memory, u.load, u.count = u.memory+more.memory, u.load+more.load, u.count+more.count
}

// owner is whose a row is: the innermost running agent's, a gone agent's group's, or with neither nobody's.
type owner struct {
	agent *view.Agent
	group *view.Group
}

func (o owner) isMember() bool { return o != owner{} }

// row is one line of the table, and the tree below it.
type row struct {
	key rowKey
	// process is the process, an agent's core, or the first of a run.
	process *view.Process
	owner
	thread *view.Thread
	label  string
	parent *row
	below  []*row
	total  usage
	kind   rowKind
	// last means last of its siblings; folded, that what is below it is hidden.
	last, folded bool
	// context means that it is shown only as the ancestor of a match.
	context bool
	// ghost means that it has gone from the table, and stays until the cursor moves.
	ghost bool
}

// targets returns the identities that a stop on this row names.
func (r *row) targets() (targets []string) {
	switch r.kind {
	case threadRow:
		return []string{"thread:" + r.thread.ID}
	case runRow:
		for _, member := range r.below {
			targets = append(targets, member.targets()...)
		}
		return targets
	}
	return []string{r.process.ID.String()}
}

// turn returns the one that a member's mark was judged by.
func (r *row) turn() view.Turn {
	if r.agent == nil {
		return view.Turn{}
	}
	if t := r.ownThread(); t != nil {
		return t.Turn
	}
	return r.agent.Turn
}

// ownThread returns the thread that a row of a running agent is, or that started it; or nil.
func (r *row) ownThread() *view.Thread {
	if r.kind == threadRow {
		return r.thread
	}
	for _, t := range r.agent.Threads {
		if t.ID == r.process.Thread {
			return t
		}
	}
	return nil
}

// rowMaker turns one listing into trees of rows.
type rowMaker struct {
	*table
	// nested finds a nested agent by its topmost process.
	nested map[view.ID]*view.Agent
	terms  []string
	arena  []row
}

func (t *table) makeRows(l *view.Listing, under *stops) (tops []*row) {
	b := &rowMaker{table: t, nested: map[view.ID]*view.Agent{}, terms: filterTerms(t.filter)}
	section := func(label string) *row { return &row{kind: headingRow, key: rowKey{name: label}, label: label} }
	running, leftovers := section(""), section("Leftovers: their agent is gone")
	strays, strangers := section("Suspects: several agents could have started them"), section("Other processes")
	for _, a := range l.Agents {
		if a.Nested {
			b.nested[a.Top().ID] = a
		}
	}
	for _, a := range l.Agents {
		if !a.Nested {
			b.hang(running, b.agentTree(a))
		}
	}
	for _, g := range l.Leftovers {
		if a := under.agent(g.ID); a != nil { // its members stay under it until the ladder has ended
			r := &row{kind: agentRow, key: rowKey{id: a.ID}, process: a.Core, owner: owner{agent: a}}
			b.hangAll(r, g.Processes, owner{group: g})
			b.tidy(r)
			r.context = !b.matches(r)
			b.hang(running, r)
		} else {
			b.hangAll(leftovers, g.Processes, owner{group: g})
		}
	}
	for _, g := range l.Suspects {
		b.hangAll(strays, g.Processes, owner{group: g})
	}
	if t.all {
		b.hangAll(strangers, l.Others, owner{})
	}

	for _, heading := range []*row{running, leftovers, strays, strangers} {
		b.tidy(heading)
		if heading != running && len(heading.below) > 0 {
			tops = append(tops, heading)
		}
		tops = append(tops, heading.below...)
		heading.below = nil
	}
	return tops
}

func (b *rowMaker) newRow(p *view.Process, o owner) *row {
	if len(b.arena) == 0 {
		b.arena = make([]row, 64)
	}
	r := &b.arena[0]
	b.arena = b.arena[1:]
	r.key, r.process, r.owner, r.total = rowKey{id: p.ID}, p, o, usageOf(p)
	return r
}

func usageOf(p *view.Process) usage { return usage{p.Memory, p.Load, 1} }

func (b *rowMaker) tree(p *view.Process, below view.Trees, o owner) *row {
	if a := b.nested[p.ID]; a != nil {
		return b.agentTree(a)
	}
	r := b.newRow(p, o)
	if len(below) > 0 {
		b.hangAll(r, below, o)
		b.tidy(r)
	}
	r.context = !b.matches(r)
	return r
}

// agentTree has one row for the core and its launchers, and one for each thread.
func (b *rowMaker) agentTree(a *view.Agent) *row {
	r := b.newRow(a.Core, owner{agent: a})
	r.kind = agentRow
	for _, launcher := range a.Processes[:a.Launchers] {
		r.total.add(usageOf(launcher))
	}
	var threads []*row
	for _, t := range a.Threads {
		threads = append(threads, &row{kind: threadRow, key: rowKey{a.ID, t.ID}, owner: r.owner, thread: t})
	}
	for child, below := range a.Members().Tops() {
		under := r
		if i := slices.IndexFunc(threads, func(t *row) bool { return t.thread.ID == child.Thread }); i >= 0 {
			under = threads[i]
		}
		b.hang(under, b.tree(child, below, r.owner))
	}
	b.tidy(r)
	for _, t := range threads {
		t.context = !b.matches(t)
		b.tidy(t)
		b.hang(r, t)
	}
	r.context = !b.matches(r)
	return r
}

// hang counts a row in its parent's total, and shows it if it or anything below it matches the filter.
func (b *rowMaker) hang(parent, child *row) {
	parent.total.add(child.total)
	if !child.context || len(child.below) > 0 {
		parent.below = append(parent.below, child)
	}
}

func (b *rowMaker) hangAll(parent *row, trees view.Trees, o owner) {
	for top, below := range trees.Tops() {
		b.hang(parent, b.tree(top, below, o))
	}
}

// tidy folds runs of like siblings, and sorts.
func (b *rowMaker) tidy(parent *row) {
	if len(parent.below) == 0 {
		return
	}
	parent.below = b.foldRuns(parent)
	b.order.sort(parent.below)
}

// sortOrder is how siblings are ordered.
type sortOrder uint8

const (
	byAge sortOrder = iota
	byCPU
	byMemory
	sortOrders
)

func (o sortOrder) sort(rows []*row) {
	slices.SortStableFunc(rows, func(a, b *row) int {
		switch o {
		case byCPU:
			return cmp.Compare(b.total.load, a.total.load)
		case byMemory:
			return cmp.Compare(b.total.memory, a.total.memory)
		}
		return a.process.ID.Compare(b.process.ID)
	})
}
