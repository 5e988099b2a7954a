package ui

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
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
	id   proctable.ID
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

// row is one line of the table, and the tree below it.
type row struct {
	key rowKey
	// node is the process, an agent's core, or the first of a run.
	node   *model.Node
	agent  *model.Agent
	thread *model.Thread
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
func (r *row) targets() (targets []actions.Target) {
	switch r.kind {
	case threadRow:
		return []actions.Target{actions.Thread(r.thread.ID)}
	case runRow:
		for _, member := range r.below {
			targets = append(targets, member.targets()...)
		}
		return targets
	}
	return []actions.Target{actions.Identity(r.node.ID)}
}

// rowMaker turns one scene into trees of rows.
type rowMaker struct {
	*table
	scene
	terms []string
	arena []row
}

func (t *table) makeRows(s scene, agents []*model.Agent, under *stops) (tops []*row) {
	b := &rowMaker{table: t, scene: s, terms: filterTerms(t.filter)}
	section := func(label string) *row { return &row{kind: headingRow, key: rowKey{name: label}, label: label} }
	running, leftovers := section(""), section("Leftovers: their agent is gone")
	strays, strangers := section("Suspects: several agents could have started them"), section("Other processes")
	for _, a := range agents {
		switch head := under.head(a.ID); {
		case a.Core != nil:
			b.hang(running, b.tree(a.Core))
		case head != nil: // its members stay under it until the ladder has ended
			r := &row{kind: agentRow, key: rowKey{id: a.ID}, node: head, agent: head.Agent}
			b.hangAll(r, a.Detached)
			b.tidy(r)
			r.context = !b.matches(r)
			b.hang(running, r)
		case a.Gone:
			b.hangAll(leftovers, a.Detached)
		default:
			b.hangAll(strays, a.Detached)
		}
	}
	if t.all {
		b.hangAll(strangers, s.Strangers())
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

func (b *rowMaker) newRow() *row {
	if len(b.arena) == 0 {
		b.arena = make([]row, 64)
	}
	r := &b.arena[0]
	b.arena = b.arena[1:]
	return r
}

func (b *rowMaker) tree(n *model.Node) *row {
	r := b.newRow()
	if a := n.Names(); a != nil {
		r.kind, n = agentRow, a.Core
		for _, launcher := range a.Launchers {
			r.total.add(usage{launcher.RSS, launcher.Load, 1})
		}
	}
	r.key, r.node, r.agent = rowKey{id: n.ID}, n, n.Agent
	r.total.add(usage{n.RSS, n.Load, 1})
	if len(n.Children) > 0 || r.kind == agentRow {
		b.hangBranches(r)
	}
	r.context = !b.matches(r)
	return r
}

func (b *rowMaker) hangBranches(r *row) {
	var threads []*row
	if r.kind == agentRow {
		for _, t := range r.agent.Threads {
			threads = append(threads, &row{kind: threadRow, key: rowKey{r.node.ID, t.ID}, agent: r.agent, thread: t})
		}
	}
	for child := range r.node.Shown() {
		under := r
		if i := slices.IndexFunc(threads, func(t *row) bool { return t.thread.ID == child.Thread }); i >= 0 {
			under = threads[i]
		}
		b.hang(under, b.tree(child))
	}
	b.tidy(r)
	for _, t := range threads {
		t.context = !b.matches(t)
		b.tidy(t)
		b.hang(r, t)
	}
}

// hang counts a row in its parent's total, and shows it if it or anything below it matches the filter.
func (b *rowMaker) hang(parent, child *row) {
	parent.total.add(child.total)
	if !child.context || len(child.below) > 0 {
		parent.below = append(parent.below, child)
	}
}

func (b *rowMaker) hangAll(parent *row, nodes []*model.Node) {
	for _, n := range nodes {
		b.hang(parent, b.tree(n))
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
		return a.node.Compare(b.node.ID)
	})
}
