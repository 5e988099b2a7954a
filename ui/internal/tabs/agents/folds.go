package agents

import (
	"maps"
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// folds is which rows hide what is below them.
type folds struct {
	// chosen is the user's word on a row: folded, or not. unchained are the chains that they have opened.
	chosen, unchained map[rows.Key]bool
	// crowding is what has been done to make everything fit.
	crowding
	// kept is how many keys there were when they were last pruned.
	kept int
}

func newFolds() folds {
	return folds{chosen: map[rows.Key]bool{}, unchained: map[rows.Key]bool{}}
}

// forget drops the folding of rows that have left the listing, once many have piled up.
func (f *folds) forget(l *view.Listing) {
	const pile = 64
	if f.count() <= f.kept+pile {
		return
	}
	listed := map[view.ID]bool{{}: true} // a run at the top of a section has no identity
	for p := range l.Processes() {
		listed[p.ID] = true
	}
	for _, keys := range []map[rows.Key]bool{f.chosen, f.unchained, f.crowded} {
		maps.DeleteFunc(keys, func(key rows.Key, _ bool) bool { return !listed[key.ID] })
	}
	f.kept = f.count()
}

func (f *folds) count() int { return len(f.chosen) + len(f.unchained) + len(f.crowded) }

// wantsFolded is the user's word on a row if they have given one.
func (f *folds) wantsFolded(r *rows.Row) bool {
	if isFolded, isChosen := f.chosen[r.Key]; isChosen {
		return isFolded
	}
	return r.Kind == rows.Run || f.crowded[r.Key]
}

// mayFold is false for a tree while there is a filter, which looks inside folds.
func (m *Model) mayFold(r *rows.Row) bool { return m.state.Filter.IsEmpty() || r.Kind == rows.Run }

// fold does one of the four actions that fold, on the selected row.
func (m *Model) fold(action keymap.Action) error {
	r, f := m.list.Selected(), &m.folds
	switch {
	case r == nil || r.IsGhost:
		return rows.ErrSelectRow
	case action == keymap.UnfoldAll:
		clear(f.chosen)
		for key := range f.crowded {
			f.chosen[key] = false
		}
	case action == keymap.FoldAll:
		m.foldAll(r)
	case action == keymap.Unfold && r.IsFolded:
		f.chosen[r.Key] = false
	case action == keymap.Unfold && len(r.Chain) > 0:
		f.unchained[r.Key] = true
	case action == keymap.Unfold:
		return rows.Refusal("This row hides nothing.")
	case f.unchained[r.Key]:
		delete(f.unchained, r.Key)
	case len(r.Below) > 0 && !r.IsFolded && m.mayFold(r):
		f.chosen[r.Key] = true
	case r.Parent != nil:
		m.list.GoTo(slices.Index(m.list.Rows, r.Parent), 1)
	}
	return nil
}

func (m *Model) foldAll(selected *rows.Row) {
	for _, r := range m.list.Rows {
		if r.Parent == nil && (len(r.Below) > 0 || r.IsFolded) {
			m.folds.chosen[r.Key] = true
		}
	}
	for selected.Parent != nil {
		selected = selected.Parent
	}
	m.list.GoTo(slices.Index(m.list.Rows, selected), 1)
}
