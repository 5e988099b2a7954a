package ui

import (
	"maps"
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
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
	// toggled are the rows whose folding the operator has reversed.
	toggled map[rowKey]bool
	// foldsKept is how many of them were left when they were last pruned.
	foldsKept int
	filter    string
	order     sortOrder
	all       bool
	shapes    shapes

	// stale means that rows must be made again.
	stale bool
	// loose lets the cursor leave a row that the operator's own filter has hidden.
	loose bool
}

func newTable(all bool) table {
	return table{index: -1, all: all, picked: map[rowKey][]string{}, toggled: map[rowKey]bool{}}
}

func (t *table) selected() *row {
	if t.index < 0 {
		return nil
	}
	return t.rows[t.index]
}

func (t *table) loosen() { t.loose = true }

func (t *table) rebuild(l *view.Listing, under *stops) {
	was, wasAt := t.selected(), t.index
	for _, a := range l.Agents {
		if t.cursor.name == "" && slices.ContainsFunc(a.Processes[:a.Launchers], func(p *view.Process) bool { return p.ID == t.cursor.id }) {
			t.cursor.id = a.ID // a launcher's row is its agent's
		}
	}
	t.forgetFolds(l)
	tops := t.makeRows(l, under)
	t.rows = nil
	for _, top := range tops {
		t.show(top, nil)
	}
	t.index = slices.IndexFunc(t.rows, func(r *row) bool { return r.key == t.cursor })

	switch {
	case was == nil || t.loose && (t.index < 0 || t.rows[t.index].context):
		t.index, t.offset = -1, 0
		t.goTo(max(0, slices.IndexFunc(t.rows, func(r *row) bool { return !r.context && r.kind != headingRow })), 1)
	case t.index < 0:
		// A tombstone, so that the stop key cannot land on a neighbour.
		ghost := *was
		ghost.ghost, ghost.below, ghost.folded = true, nil, false
		t.index = min(wasAt, len(t.rows))
		t.rows = slices.Insert(t.rows, t.index, &ghost)
	default:
		t.offset += t.index - wasAt // the selected row keeps its line on the screen
	}
	t.stale, t.loose = false, false
}

// forgetFolds drops the folding of rows that have left the listing, once many have piled up.
func (t *table) forgetFolds(l *view.Listing) {
	const pile = 64
	if len(t.toggled) <= t.foldsKept+pile {
		return
	}
	listed := map[view.ID]bool{{}: true} // a run at the top of a section has no identity
	for p := range l.Processes() {
		listed[p.ID] = true
	}
	maps.DeleteFunc(t.toggled, func(key rowKey, _ bool) bool { return !listed[key.id] })
	t.foldsKept = len(t.toggled)
}

func (t *table) show(r, parent *row) {
	r.parent = parent
	t.rows = append(t.rows, r)
	if len(r.below) == 0 {
		return
	}
	// A filter looks inside folded trees, and nothing folds over the selection.
	r.folded = (r.kind == runRow) != t.toggled[r.key] && (t.filter == "" || r.kind == runRow)
	if r.folded && r.holds(t.cursor) {
		r.folded = false
	}
	if r.folded {
		return
	}
	r.below[len(r.below)-1].last = true
	for _, child := range r.below {
		t.show(child, r)
	}
}

func (r *row) holds(key rowKey) bool {
	return slices.ContainsFunc(r.below, func(child *row) bool { return child.key == key || child.holds(key) })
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
	default:
		return false
	}
	return true
}

// hop goes round the agents, and the first row of each later section.
func (t *table) hop(direction int) {
	for distance := 1; distance <= len(t.rows); distance++ {
		i := (t.index + direction*distance + 2*len(t.rows)) % len(t.rows)
		if t.rows[i].kind == agentRow || i > 0 && t.rows[i-1].kind == headingRow {
			t.goTo(i, 1)
			return
		}
	}
}

// arrange does an action that folds, sorts or picks, and reports whether it was one.
func (t *table) arrange(action keymap.Action) bool {
	r := t.selected()
	switch {
	case action == keymap.Sort:
		t.order = (t.order + 1) % sortOrders
	case action == keymap.UnfoldAll:
		clear(t.toggled)
	case !slices.Contains([]keymap.Action{keymap.Fold, keymap.Unfold, keymap.FoldAll, keymap.Select}, action):
		return false
	case r == nil || r.ghost:
		return true
	case action == keymap.Select:
		t.pick(r)
		return true
	case action == keymap.FoldAll:
		t.foldAll(r)
	case action == keymap.Unfold:
		t.toggled[r.key] = r.kind == runRow
	case len(r.below) > 0 && !r.folded && (t.filter == "" || r.kind == runRow):
		t.toggled[r.key] = r.kind != runRow
	case r.parent != nil:
		t.goTo(slices.Index(t.rows, r.parent), 1)
	}
	t.stale = true
	return true
}

func (t *table) foldAll(selected *row) {
	for _, r := range t.rows {
		if r.parent == nil && len(r.below) > 0 {
			t.toggled[r.key] = r.kind != runRow
		}
	}
	for selected.parent != nil {
		selected = selected.parent
	}
	t.goTo(slices.Index(t.rows, selected), 1)
}

func (t *table) pick(r *row) {
	if t.picked[r.key] != nil {
		delete(t.picked, r.key)
	} else {
		t.picked[r.key] = r.targets()
	}
	t.step(1)
}

// reveal scrolls just enough to show the selection, and the heading above it.
func (t *table) reveal(height int) {
	top := t.index
	if top > 0 && t.rows[top-1].kind == headingRow && height > 1 {
		top--
	}
	t.offset = max(min(t.offset, top, len(t.rows)-height), t.index-height+1, 0)
}
