package agents

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// noteIndent is the room before the text of a note: the cursor, a trunk and a gap.
const noteIndent = 6

// crowding stays for as long as the number of agents and the room do, so that rows do not jump as jobs come and go.
type crowding struct {
	agents, height int
	// hasNoGaps means that the blank lines between trees have been given up. Crowded are the trees that were folded after that.
	hasNoGaps bool
	crowded   map[rows.Key]bool
}

// flattener turns trees into the rows that show.
type flattener struct {
	*Model
	room  draw.Size
	shown []*rows.Row
}

// flatten gives up gaps and then folds trees, until every agent and leftover fits.
func (m *Model) flatten(tops []*rows.Row, room draw.Size) []*rows.Row {
	crowd := &m.folds.crowding
	if agents := len(m.state.Listing.Agents); crowd.crowded == nil || crowd.agents != agents || crowd.height != room.Height {
		*crowd = crowding{agents: agents, height: room.Height, crowded: map[rows.Key]bool{}}
	}
	ours := slices.DeleteFunc(slices.Clone(tops), isOfStrangers)
	for {
		f := flattener{Model: m, room: room, shown: make([]*rows.Row, 0, len(m.list.Rows))}
		sizes, lines := f.showAll(tops)
		excess := lines - room.Height
		switch {
		case excess <= 0 || !m.state.Filter.IsEmpty():
			return f.shown
		case !crowd.hasNoGaps:
			crowd.hasNoGaps = true
		case !m.makeRoom(ours, sizes, excess):
			return f.shown
		}
	}
}

func isOfStrangers(top *rows.Row) bool {
	if top.Kind == rows.Heading {
		return top.Label == strangersLabel
	}
	return !top.IsMember()
}

// showAll returns the size of each tree that is no stranger's, and how many lines should be in sight.
// Those are all of the agents', and as many of the leftovers' as a third of the room has.
func (f *flattener) showAll(tops []*rows.Row) (sizes []int, lines int) {
	left := 0
	for i, top := range tops {
		start := len(f.shown)
		if i > 0 && !f.folds.hasNoGaps && isSetApart(tops[i-1], top) {
			f.shown = append(f.shown, &rows.Row{Kind: rows.Gap})
		}
		f.show(top, nil, false)
		if isOfStrangers(top) {
			continue
		}
		size := len(f.shown) - start
		sizes = append(sizes, size)
		for _, r := range f.shown[start:] {
			if r.Kind == rows.Note && r.Parent == top {
				sizes[len(sizes)-1]-- // no fold hides what an agent asks
			}
		}
		if top.Kind == rows.Process || top.Kind == rows.Run {
			left += size
		} else {
			lines += size
		}
	}
	if f.folds.hasNoGaps {
		left = min(left, f.room.Height/3)
	}
	return sizes, lines + left
}

func isSetApart(above, top *rows.Row) bool {
	if above.Kind == rows.Heading {
		return top.Kind == rows.Heading
	}
	return above.Kind == rows.Agent || top.Kind == rows.Agent || top.Kind == rows.Heading
}

// makeRoom folds trees until it has saved so many lines, and reports whether it has folded any.
// It starts with those that have no problem, among them with those that have no live work, and among those with the largest.
func (m *Model) makeRoom(tops []*rows.Row, sizes []int, excess int) (hasFolded bool) {
	var open []int
	for i, r := range tops {
		if _, isChosen := m.folds.chosen[r.Key]; !isChosen && len(r.Below) > 0 && !r.IsFolded && !m.folds.crowded[r.Key] {
			open = append(open, i)
		}
	}
	if last := len(tops) - 1; slices.Contains(open, last) && m.mayRunOff(tops[last]) {
		open = open[:len(open)-1]
		excess -= max(sizes[last]-m.folds.height/4-1, 0)
	}
	need := func(i int) int { return 2*min(m.countProblems(tops[i]), 1) + int(min(tops[i].Total.Live, 1)) }
	slices.SortStableFunc(open, func(a, b int) int { return cmp.Or(need(a)-need(b), sizes[b]-sizes[a], b-a) })
	count := 0
	for ; excess > 0 && count < len(open); count++ {
		excess -= sizes[open[count]] - 1
	}
	for _, i := range slices.Backward(open[:count]) {
		if saved := sizes[i] - 1; excess+saved <= 0 { // a later, larger fold has made this one needless
			excess += saved
		} else {
			m.folds.crowded[tops[i].Key], hasFolded = true, true
		}
	}
	return hasFolded
}

// mayRunOff reports whether the last tree may go on below the screen. One with a problem may not, unless it is nearly all that there is.
func (m *Model) mayRunOff(last *rows.Row) bool {
	return last.Kind == rows.Agent && (m.countProblems(last) == 0 || len(m.state.Listing.Agents) <= 2)
}

func (m *Model) countProblems(r *rows.Row) int {
	return len(view.WithoutOwnWords(rows.ProblemsOf(m.state, r)))
}

// show is told whether the row is in a chain that the user has opened.
func (f *flattener) show(r, parent *rows.Row, isUnchained bool) {
	r.Parent = parent
	f.shown = append(f.shown, r)
	isUnchained = continuesChain(r) && (isUnchained || f.folds.unchained[r.Key])
	if !isUnchained && f.state.Filter.IsEmpty() {
		for continuesChain(r) && r.Below[0].Key != f.list.Cursor {
			r.Chain, r.Below = append(r.Chain, r.Below[0].Process), r.Below[0].Below
		}
	}
	f.showRequest(r)
	if len(r.Below) == 0 && !f.trees.unmade[r] {
		return
	}
	r.IsFolded = f.folds.wantsFolded(r) && f.mayFold(r) && !holds(r, f.list.Cursor)
	if r.IsFolded {
		return
	}
	f.trees.makeBelow(r)
	r.Below[len(r.Below)-1].IsLast = true
	for _, child := range r.Below {
		f.show(child, r, isUnchained)
	}
}

// showRequest adds the lines of what an agent asks for. Only one that would push other agents off the screen is left to the detail.
func (f *flattener) showRequest(r *rows.Row) {
	if r.Kind != rows.Agent && r.Kind != rows.Thread {
		return
	}
	saying := rows.SayingOf(f.state, r)
	isToldAbove := r.Kind == rows.Thread && r.Parent != nil && rows.SayingOf(f.state, r.Parent).WaitingFor == saying.WaitingFor
	if saying.Status != view.Waiting || saying.WaitingFor == "" || isToldAbove {
		return
	}
	lines := f.state.Theme.Wrap(rows.Request(f.state.Theme, saying), f.room.Width-noteIndent-1, 0)
	if most := max(f.room.Height/3, 2); len(lines) > most {
		rest := text.Count(len(lines)-most+1, "more line")
		lines = append(lines[:most-1], "("+rest+": "+f.state.Key(keymap.Detail)+" shows all of it)")
	}
	for _, line := range lines {
		f.shown = append(f.shown, &rows.Row{Kind: rows.Note, Parent: r, Label: line})
	}
}

// continuesChain reports whether a row only wraps its one child, whose state is its own.
func continuesChain(r *rows.Row) bool {
	if r.Kind != rows.Process || len(r.Below) != 1 || r.Below[0].Kind != rows.Process || !r.Worker().Wraps {
		return false
	}
	top, next := r.Process, r.Below[0].Process
	if next.Mark != top.Mark || next.Paused != top.Paused || next.User != top.User {
		return false
	}
	return next.Spared == top.Spared && next.Suspect() == top.Suspect()
}

func holds(r *rows.Row, key rows.Key) bool {
	return slices.ContainsFunc(r.Below, func(child *rows.Row) bool { return child.Key == key || holds(child, key) })
}
