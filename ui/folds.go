package ui

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

// folds is which rows hide what is below them.
type folds struct {
	// chosen is the operator's word on a row: folded, or not. unchained are the chains that they have opened.
	chosen, unchained map[rowKey]bool
	// crowded are the agents that are folded so that every agent fits, as of crowdedFor: so many trees, and so many lines.
	crowded    map[rowKey]bool
	crowdedFor [2]int
	// kept is how many were chosen when they were last pruned.
	kept int
}

func newFolds() folds {
	return folds{chosen: map[rowKey]bool{}, unchained: map[rowKey]bool{}, crowded: map[rowKey]bool{}}
}

// forget drops the folding of rows that have left the listing, once many have piled up.
func (f *folds) forget(l *view.Listing) {
	const pile = 64
	if len(f.chosen)+len(f.unchained)+len(f.crowded) <= f.kept+pile {
		return
	}
	listed := map[view.ID]bool{{}: true} // a run at the top of a section has no identity
	for p := range l.Processes() {
		listed[p.ID] = true
	}
	for _, keys := range []map[rowKey]bool{f.chosen, f.unchained, f.crowded} {
		maps.DeleteFunc(keys, func(key rowKey, _ bool) bool { return !listed[key.id] })
	}
	f.kept = len(f.chosen) + len(f.unchained) + len(f.crowded)
}

func (t *table) showAll(tops []*row, height int) {
	agents := 0
	for agents < len(tops) && tops[agents].kind == agentRow && !t.flat {
		agents++
	}
	if t.crowdedFor != [2]int{agents, height} {
		t.crowdedFor = [2]int{agents, height}
		clear(t.crowded)
	}
	for again := true; again; {
		sizes := make([]int, len(tops))
		t.rows = nil
		for i, top := range tops {
			before := len(t.rows)
			t.show(top, nil, false)
			sizes[i] = len(t.rows) - before
		}
		if agents < len(tops) && tops[agents].kind == headingRow && tops[agents].label != strangersHeading {
			again = t.makeRoom(tops[:agents], sizes, height-2) // for the heading and the first leftover
		} else {
			again = agents > 1 && t.makeRoom(tops[:agents-1], sizes, height-min(sizes[agents-1], height/4+1)) // a long last tree may run off the screen
		}
	}
}

// makeRoom folds agents until they take no more than so many lines: those without live work first, and then the largest.
func (t *table) makeRoom(agents []*row, sizes []int, lines int) (did bool) {
	var open []int
	for i, r := range agents {
		if _, isChosen := t.chosen[r.key]; isChosen || t.crowded[r.key] || sizes[i] == 1 {
			lines--
		} else {
			open, lines = append(open, i), lines-sizes[i]
		}
	}
	slices.SortStableFunc(open, func(a, b int) int {
		return cmp.Or(cmp.Compare(min(agents[a].total.Live, 1), min(agents[b].total.Live, 1)), sizes[b]-sizes[a], b-a)
	})
	for ; lines < 0 && len(open) > 0 && t.filter.IsEmpty(); open = open[1:] {
		t.crowded[agents[open[0]].key] = true
		lines = lines + sizes[open[0]] - 1
		did = true
	}
	return did
}

// show is told whether the row is in a chain that was opened.
func (t *table) show(r, parent *row, unchained bool) {
	r.parent = parent
	t.rows = append(t.rows, r)
	unchained = r.continuesChain() && (unchained || t.unchained[r.key])
	if !unchained && t.filter.IsEmpty() {
		for r.continuesChain() && r.below[0].key != t.cursor {
			r.chain, r.below = append(r.chain, r.below[0].process), r.below[0].below
		}
	}
	if len(r.below) == 0 && r.unmade == nil {
		return
	}
	folded, isChosen := t.chosen[r.key]
	if !isChosen {
		folded = r.kind == runRow || t.crowded[r.key]
	}
	// A filter looks inside folded trees, and nothing folds over the selection.
	r.folded = folded && (t.filter.IsEmpty() || r.kind == runRow) && !r.holds(t.cursor)
	if r.folded {
		return
	}
	r.makeBelow()
	r.below[len(r.below)-1].last = true
	for _, child := range r.below {
		t.show(child, r, unchained)
	}
}

// continuesChain reports whether a row only wraps its one child, whose state is its own.
func (r *row) continuesChain() bool {
	if r.kind != processRow || len(r.below) != 1 || r.below[0].kind != processRow || !r.subject().Wraps {
		return false
	}
	top, next := r.process, r.below[0].process
	return next.Mark == top.Mark && next.Spared == top.Spared && next.Suspect() == top.Suspect() && next.Paused == top.Paused && next.User == top.User
}

func (r *row) holds(key rowKey) bool {
	return slices.ContainsFunc(r.below, func(child *row) bool { return child.key == key || child.holds(key) })
}

// fold does one of the four actions that fold, on the selected row.
func (t *table) fold(action keymap.Action, r *row) {
	switch {
	case t.flat:
		t.objection = "A flat list has nothing to fold."
	case action == keymap.UnfoldAll:
		clear(t.chosen)
		for key := range t.crowded {
			t.chosen[key] = false
		}
	case action == keymap.FoldAll:
		t.foldAll(r)
	case action == keymap.Unfold && r.folded:
		t.chosen[r.key] = false
	case action == keymap.Unfold && len(r.chain) > 0:
		t.unchained[r.key] = true
	case action == keymap.Unfold:
		t.objection = "This row hides nothing."
	case t.unchained[r.key]:
		delete(t.unchained, r.key)
	case len(r.below) > 0 && !r.folded && (t.filter.IsEmpty() || r.kind == runRow):
		t.chosen[r.key] = true
	case r.parent != nil:
		t.goTo(slices.Index(t.rows, r.parent), 1)
	}
}

func (t *table) foldAll(selected *row) {
	for _, r := range t.rows {
		if r.parent == nil && (len(r.below) > 0 || r.folded) {
			t.chosen[r.key] = true
		}
	}
	for selected.parent != nil {
		selected = selected.parent
	}
	t.goTo(slices.Index(t.rows, selected), 1)
}
