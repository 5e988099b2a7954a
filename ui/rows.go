package ui

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const strangersHeading = "Other processes"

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
	// machine is set for the heading of a host.
	machine *view.Host
	parent  *row
	below   []*row
	// unmade, if set, makes the rows below an agent. Of hundreds of agents, most are folded and off the screen.
	unmade *rowMaker
	// chain is the wrappers and the program that it runs, where they share its row.
	chain []*view.Process
	total filter.Use
	kind  rowKind
	// last means last of its siblings; folded, that what is below it is hidden.
	last, folded bool
	// context means that it is shown only as the ancestor of a match.
	context bool
	// ghost means that it has gone from the table, and stays until the cursor moves.
	ghost bool
}

// makeBelow makes the rows that were put off.
func (r *row) makeBelow() {
	if b, total := r.unmade, r.total; b != nil {
		b.hangMembers(r)
		r.unmade, r.total = nil, total
	}
}

// subject returns the process that does a row's work: the last of a chain.
func (r *row) subject() *view.Process {
	if len(r.chain) > 0 {
		return r.chain[len(r.chain)-1]
	}
	return r.process
}

func (r *row) rank() filter.Rank {
	rank := filter.Rank{ID: r.key.id, Use: &r.total}
	if r.kind == agentRow {
		rank.Agent = r.agent
	} else if r.process != nil {
		rank.ID = r.process.ID
	}
	return rank
}

func sortRows(rows []*row, order filter.Order) {
	slices.SortStableFunc(rows, func(a, b *row) int { return order.Compare(a.rank(), b.rank()) })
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
	return []string{r.process.Target()}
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
	// matched is nil without a filter.
	matched map[view.ID]bool
	arena   []row
}

func (t *table) makeRows(l *view.Listing, under *stops) (tops []*row) {
	b := &rowMaker{table: t, nested: map[view.ID]*view.Agent{}}
	if !t.filter.IsEmpty() {
		b.matched = t.filter.Matches(l, filter.Typing)
	}
	if t.flat {
		return b.flatRows(l)
	}
	section := func(label string) *row { return &row{kind: headingRow, key: rowKey{name: label}, label: label} }
	running, leftovers := section(""), section("Leftovers: their agent is gone")
	strays, strangers := section("Suspects: several agents could have started them"), section(strangersHeading)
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
			b.hangAll(r, g.Rows(), owner{group: g})
			b.tidy(r)
			r.context = !b.matches(r)
			b.hang(running, r)
		} else {
			b.hangAll(leftovers, g.Rows(), owner{group: g})
		}
	}
	for _, g := range l.Suspects {
		b.hangAll(strays, g.Rows(), owner{group: g})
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
	if len(l.Hosts) > 0 {
		return byHost(l, tops)
	}
	return tops
}

func (b *rowMaker) matches(r *row) bool {
	return b.matched == nil || (b.matched[r.key.id] && r.kind != threadRow)
}

// flatRows has a row for each process, with its own numbers.
func (b *rowMaker) flatRows(l *view.Listing) (rows []*row) {
	for s := range filter.Subjects(l) {
		r := b.newRow(s.Process, owner{s.Agent, s.Group})
		if !b.matches(r) || (!b.all && !r.isMember()) {
			continue
		}
		rows = append(rows, r)
		if s.IsAgent() {
			r.kind = agentRow
			for _, launcher := range s.Agent.Processes[:s.Agent.Launchers] {
				rows = append(rows, b.newRow(launcher, r.owner))
			}
		}
	}
	sortRows(rows, b.order)
	return rows
}

func (b *rowMaker) newRow(p *view.Process, o owner) *row {
	if len(b.arena) == 0 {
		b.arena = make([]row, 64)
	}
	r := &b.arena[0]
	b.arena = b.arena[1:]
	r.key = rowKey{id: p.ID}
	r.process = p
	r.owner = o
	r.total = filter.UseOf(p)
	return r
}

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
	r.total.Add(filter.UseOf(a.Processes[:a.Launchers]...))
	if b.mayPutOff(a) {
		r.unmade = b
		r.total.Add(filter.UseOf(a.Members()...))
	} else {
		b.hangMembers(r)
	}
	r.context = !b.matches(r)
	return r
}

// mayPutOff is for an agent below which nothing can match a filter, be selected, or wait for the operator.
func (b *rowMaker) mayPutOff(a *view.Agent) bool {
	matters := func(p *view.Process) bool { return p.ID == b.cursor.id || (len(b.nested) > 0 && b.nested[p.ID] != nil) }
	return b.matched == nil && len(a.Members()) > 0 && len(a.Threads)+len(a.Containers) == 0 && a.ID != b.cursor.id && !slices.ContainsFunc(a.Members(), matters)
}

func (b *rowMaker) hangMembers(r *row) {
	a := r.agent
	var threads []*row
	for _, t := range a.Threads {
		threads = append(threads, &row{kind: threadRow, key: rowKey{a.ID, t.ID}, owner: r.owner, thread: t})
	}
	for child, below := range a.Rows().Tops() {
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
}

// hang counts a row in its parent's total, and shows it if it or anything below it matches the filter.
func (b *rowMaker) hang(parent, child *row) {
	parent.total.Add(child.total)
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
	sortRows(parent.below, b.order)
}
