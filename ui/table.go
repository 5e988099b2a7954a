package ui

import (
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// table is the rows, and where the operator is among them.
type table struct {
	rows []*row
	// cursor is the selection; index is only where that is now, or -1.
	cursor rowKey
	index  int
	offset int
	// picked holds the identities of each row selected with space, as of then.
	picked map[rowKey][]string
	// unpicked is what a filter left out of the trees that it picked.
	unpicked []view.ID
	folds
	// typed is the filter as it was written, and mistake why that is not the one in force.
	typed               string
	mistake             error
	filter              filter.Filter
	order, orderInTrees filter.Order
	// all shows strangers too. allInTrees is what it was before the list was made flat.
	all, allInTrees, flat bool
	severalUsers          bool
	shapes                shapes
	problems              view.ProblemIndex
	// objection says why the latest key did nothing.
	objection string

	// stale means that rows must be made again.
	stale bool
	// loose lets the cursor leave a row that the operator's own filter has hidden.
	loose bool
	// fromTop sends the cursor to the first row, after a new order.
	fromTop bool
}

func newTable(all bool) table {
	return table{index: -1, all: all, order: filter.ByAge, picked: map[rowKey][]string{}, folds: newFolds()}
}

func (t *table) selected() *row {
	if t.index < 0 {
		return nil
	}
	return t.rows[t.index]
}

func (t *table) loosen() { t.loose = true }

func (t *table) unpick() {
	clear(t.picked)
	t.unpicked = nil
}

// switchView does keymap.All or keymap.Flat. A flat list starts with the whole machine, as htop's does.
func (t *table) switchView(action keymap.Action) {
	t.loosen()
	switch {
	case action == keymap.All:
		t.all = !t.all
	case t.flat:
		t.flat = false
		t.all = t.allInTrees
		t.order = t.orderInTrees
	default:
		t.orderInTrees = t.order
		t.flat = true
		t.allInTrees = t.all
		t.all = true
		t.fromTop = true
		if t.order == filter.ByAge {
			t.order = filter.ByCPU
		}
	}
}

// rebuild is given how many rows fit.
func (t *table) rebuild(l *view.Listing, under *stops, height int) {
	was, wasAt := t.selected(), t.index
	for _, a := range l.Agents {
		if t.cursor.name == "" && !t.flat && slices.ContainsFunc(a.Processes[:a.Launchers], func(p *view.Process) bool { return p.ID == t.cursor.id }) {
			t.cursor.id = a.ID // a launcher's row is its agent's
		}
	}
	if t.fromTop {
		was = nil
		t.cursor = rowKey{}
		t.fromTop = false
	}
	t.forget(l)
	t.severalUsers = l.HasSeveralUsers()
	t.problems = view.IndexProblems(l)
	t.showAll(t.makeRows(l, under), height)
	t.index = slices.IndexFunc(t.rows, func(r *row) bool { return r.key == t.cursor })

	switch {
	case was == nil || (t.loose && (t.index < 0 || t.rows[t.index].context)):
		t.index, t.offset = -1, 0
		t.goTo(max(0, slices.IndexFunc(t.rows, func(r *row) bool { return !r.context && r.kind != headingRow })), 1)
	case t.index < 0:
		// A tombstone, so that the stop key cannot land on a neighbour.
		ghost := *was
		ghost.ghost = true
		ghost.below = nil
		ghost.unmade = nil
		ghost.folded = false
		t.index = min(wasAt, len(t.rows))
		t.rows = slices.Insert(t.rows, t.index, &ghost)
	case t.flat: // the top stays in sight, so a selected row that would sink out of it is held at the edge
		held, row := min(max(t.index, t.offset), t.offset+max(height-2, 0), len(t.rows)-1), t.rows[t.index]
		t.rows, t.index = slices.Insert(slices.Delete(t.rows, t.index, t.index+1), held, row), held
	case t.offset > 0: // at the top, what comes first must stay in sight
		t.offset += t.index - wasAt // the selected row keeps its line on the screen
	}
	t.stale, t.loose = false, false
}

// goTo selects a row, or the nearest in a direction that is not a heading.
func (t *table) goTo(index, direction int) {
	for _, direction := range []int{direction, -direction} {
		for i := min(max(index, 0), len(t.rows)-1); i >= 0 && i < len(t.rows); i += direction {
			if t.rows[i].kind == headingRow {
				continue
			}
			if was := t.selected(); was != nil && was.ghost && i != t.index {
				t.stale = true
			}
			t.index, t.cursor = i, t.rows[i].key
			return
		}
	}
}

func (t *table) step(by int) { t.goTo(t.index+by, min(max(by, -1), 1)) }

// move does an action that moves the cursor, and reports whether it was one.
func (t *table) move(action keymap.Action, page int) bool {
	switch action {
	case keymap.Up:
		t.step(-1)
	case keymap.Down:
		t.step(1)
	case keymap.PageUp:
		t.step(-max(page, 1))
	case keymap.PageDown:
		t.step(max(page, 1))
	case keymap.Top:
		t.goTo(0, 1)
	case keymap.Bottom:
		t.goTo(len(t.rows), -1)
	case keymap.NextAgent:
		t.hop(1)
	case keymap.PrevAgent:
		t.hop(-1)
	case keymap.NextWaiting:
		t.goToWaiting()
	default:
		return false
	}
	return true
}

// hop goes round the agents, and the first row of each later section.
func (t *table) hop(direction int) {
	for distance := 1; distance <= len(t.rows); distance++ {
		i := (t.index + direction*distance + 2*len(t.rows)) % len(t.rows)
		if t.rows[i].kind == agentRow || (i > 0 && t.rows[i-1].kind == headingRow) {
			t.goTo(i, 1)
			return
		}
	}
}

// goToWaiting goes round the agents and threads that wait, also those inside a fold.
func (t *table) goToWaiting() {
	var waiting []*row
	var gather func(r *row)
	gather = func(r *row) {
		if (r.kind == agentRow && r.agent.Status == view.Waiting && !r.ghost) || r.key == t.cursor {
			waiting = append(waiting, r)
		}
		for i := 0; r.folded && i < len(r.below); i++ {
			r.below[i].folded = true // it is out of sight, and is made again before it shows
			gather(r.below[i])
		}
	}
	for _, r := range t.rows {
		gather(r)
	}
	at := slices.IndexFunc(waiting, func(r *row) bool { return r.key == t.cursor })
	if len(waiting) > 0 {
		if next := waiting[(at+1)%len(waiting)]; next.kind == agentRow && next.agent.Status == view.Waiting && !next.ghost {
			t.cursor, t.stale = next.key, true
			return
		}
	}
	t.objection = "No agent on show is waiting for you."
}

// arrange does an action that folds, sorts or picks, and reports whether it was one.
func (t *table) arrange(action keymap.Action) bool {
	orders := map[keymap.Action]filter.Order{
		keymap.SortCPU: filter.ByCPU, keymap.SortMemory: filter.ByMemory, keymap.SortTime: filter.ByTime,
		keymap.Sort: filter.Orders[(slices.Index(filter.Orders, t.order)+1)%len(filter.Orders)],
	}
	switch r := t.selected(); {
	case orders[action] != "":
		t.order, t.fromTop = orders[action], t.flat
		t.offset = 0
	case !slices.Contains([]keymap.Action{keymap.Fold, keymap.Unfold, keymap.FoldAll, keymap.UnfoldAll, keymap.Select}, action):
		return false
	case r == nil || r.ghost:
		t.objection = "Select a row first."
		return true
	case action == keymap.Select:
		t.pick(r)
		return true
	default:
		t.fold(action, r)
	}
	t.stale = true
	return true
}

func (t *table) pick(r *row) {
	if t.picked[r.key] != nil {
		delete(t.picked, r.key)
	} else {
		t.picked[r.key] = r.targets()
	}
	t.step(1)
}

// reveal scrolls just enough to show the selection, and the heading above it, and completes the rows that are then in sight.
func (t *table) reveal(height int) {
	top := t.index
	if top > 0 && t.rows[top-1].kind == headingRow && height > 1 {
		top--
	}
	t.offset = max(min(t.offset, top, len(t.rows)-height), t.index-height+1, 0)
	for _, r := range t.rows[min(t.offset, len(t.rows)):min(t.offset+height, len(t.rows))] {
		r.makeBelow()
	}
}
