package rows

import (
	"maps"
	"slices"
	"strconv"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/view"
)

// sidewaysStep is how many cells one key scrolls.
const sidewaysStep = 16

// List is a view's rows, and where the user is among them.
type List struct {
	Rows []*Row
	// Cursor is the selection.
	Cursor Key
	// Skipped is how many cells of each command have been scrolled out of sight.
	Skipped int
	// HoldsPlace keeps the top in sight: a selected row that would sink out of sight is held at the edge.
	HoldsPlace bool

	// selected is the cursor's row, or nil. Index is where that is now, and offset is the first row in sight.
	selected      *Row
	index, offset int
	// isLoose lets the cursor leave a row that the user's own filter or choice of view has hidden.
	isLoose bool
	// picked holds the targets of each row that was selected with others, as of then.
	picked map[Key][]string
	// leftOut is what a filter left out of the trees that it picked.
	leftOut []view.ID
}

// Selected returns the cursor's row, or nil.
func (l *List) Selected() *Row { return l.selected }

// IsAtTop reports whether the cursor is on the first row.
func (l *List) IsAtTop() bool { return l.index == 0 }

// Loosen lets the next Replace move the cursor, if its row is not among the new ones.
func (l *List) Loosen() { l.isLoose = true }

// Restart makes the next Replace select the first row.
func (l *List) Restart() { l.selected, l.Cursor = nil, Key{} }

// Replace takes new rows, of which so many are in sight. The cursor stays on what it was on.
func (l *List) Replace(rows []*Row, height int) {
	was, wasAt := l.selected, l.index
	l.Rows, l.selected = rows, nil
	at := slices.IndexFunc(rows, func(r *Row) bool { return r.Key == l.Cursor && r.IsSelectable() })
	switch {
	case was == nil || (l.isLoose && (at < 0 || rows[at].IsContext)):
		l.offset = 0
		l.GoTo(slices.IndexFunc(rows, isFirstChoice), 1)
	case at < 0:
		l.putAt(min(wasAt, len(rows)), ghostOf(was))
	case l.HoldsPlace:
		row := rows[at]
		l.Rows = slices.Delete(rows, at, at+1)
		l.putAt(min(max(at, l.offset), l.offset+max(height-1, 0), len(l.Rows)), row)
	default:
		l.selected, l.index = rows[at], at
		if l.offset > 0 { // at the top, what comes first must stay in sight
			l.offset += at - wasAt // the selected row keeps its line on the screen
		}
	}
	l.isLoose = false
}

// isFirstChoice is false for a group, so that a view never opens with the stop key aimed at one.
func isFirstChoice(r *Row) bool { return r.IsSelectable() && !r.IsContext && r.Kind != Group }

// ghostOf returns what stays of a selected row that has gone, so that the stop key cannot land on a neighbour.
func ghostOf(r *Row) *Row {
	ghost := *r
	ghost.IsGhost, ghost.IsFolded = true, false
	ghost.Below = nil
	return &ghost
}

func (l *List) putAt(index int, r *Row) {
	for index < len(l.Rows) && l.Rows[index].Kind == Note {
		index++ // a note stays with its own row
	}
	l.Rows = slices.Insert(l.Rows, index, r)
	l.selected, l.index = r, index
}

// GoTo selects a row, or the nearest in a direction that can be selected.
func (l *List) GoTo(index, direction int) {
	for _, direction := range []int{direction, -direction} {
		for i := min(max(index, 0), len(l.Rows)-1); i >= 0 && i < len(l.Rows); i += direction {
			if l.Rows[i].IsSelectable() {
				l.selected, l.index = l.Rows[i], i
				l.Cursor = l.selected.Key
				return
			}
		}
	}
}

// Step moves the cursor by a number of rows that is not 0.
func (l *List) Step(by int) { l.GoTo(l.index+by, min(max(by, -1), 1)) }

// Click selects the row on a line of those in sight.
func (l *List) Click(line int) {
	if index := l.offset + line; index < len(l.Rows) {
		l.GoTo(index, -1)
	}
}

// Move does an action that moves the cursor or scrolls, and reports whether it was one.
func (l *List) Move(action keymap.Action, page int) bool {
	switch action {
	case keymap.Up:
		l.Step(-1)
	case keymap.Down:
		l.Step(1)
	case keymap.PageUp:
		l.Step(-max(page, 1))
	case keymap.PageDown:
		l.Step(max(page, 1))
	case keymap.Top:
		l.GoTo(0, 1)
	case keymap.Bottom:
		l.GoTo(len(l.Rows), -1)
	case keymap.NextAgent:
		l.hop(1)
	case keymap.PrevAgent:
		l.hop(-1)
	case keymap.ScrollLeft:
		l.Skipped = max(l.Skipped-sidewaysStep, 0)
	case keymap.ScrollRight:
		l.scrollRight(page)
	default:
		return false
	}
	return true
}

// scrollRight stops while the end of the longest command in sight still shows.
func (l *List) scrollRight(height int) {
	for _, r := range l.Visible(height) {
		if r.Process != nil && max(len(r.Process.Command), len(r.Worker().Command)) > l.Skipped+2*sidewaysStep {
			l.Skipped += sidewaysStep
			return
		}
	}
}

// hop goes round the agents, the groups, and the first row under each heading.
func (l *List) hop(direction int) {
	for distance := 1; distance <= len(l.Rows); distance++ {
		i := (l.index + direction*distance + 2*len(l.Rows)) % len(l.Rows)
		r := l.Rows[i]
		isUnderHeading := r.IsSelectable() && i > 0 && l.Rows[i-1].Kind == Heading
		if r.IsAgent() || r.Kind == Group || isUnderHeading {
			l.GoTo(i, 1)
			return
		}
	}
}

// Reveal scrolls just enough to show the selection, with the heading above it and its notes.
func (l *List) Reveal(height int) {
	if l.selected == nil {
		l.offset = 0
		return
	}
	first, last := l.index, l.index
	for last+1 < len(l.Rows) && l.Rows[last+1].Kind == Note && last+1-first < height {
		last++
	}
	if first > 0 && (l.Rows[first-1].Kind == Heading || l.Rows[first-1].Kind == Group) && last+1-first < height {
		first--
	}
	l.offset = max(min(l.offset, first, len(l.Rows)-height), last-height+1, 0)
}

// Visible returns the rows in sight.
func (l *List) Visible(height int) []*Row {
	rows := l.Rows[min(l.offset, len(l.Rows)):]
	return rows[:min(len(rows), max(height, 0))]
}

// Lines draws the rows in sight. It draws the cursor and the mark of a picked row, and leaves the rest of each line to a function.
func (l *List) Lines(t *draw.Theme, size draw.Size, drawRow func(*draw.Line, *Row)) (lines []string) {
	for _, r := range l.Visible(size.Height) {
		line, cursor := t.Line(size.Width), " "
		if r == l.selected || (r.Kind == Note && r.Parent == l.selected) {
			line.Select()
			cursor = t.Cursor
		}
		if r.Kind == Group || (r.Kind == Agent && r.Parent == nil) {
			line.Band()
		}
		line.Add(t.Accent, cursor)
		if l.picked[r.Key] != nil && r.IsSelectable() {
			line.Add(t.Caution, t.Pick)
		} else {
			line.Add("", " ")
		}
		if r.Kind != Gap {
			drawRow(line, r)
		}
		lines = append(lines, line.String())
	}
	return lines
}

// Position says which row is selected and of how many, such as 3/17.
func (l *List) Position(t *draw.Theme) []draw.Span {
	at, count := 0, 0
	for _, r := range l.Rows {
		if r.IsSelectable() {
			count++
		}
		if r == l.selected {
			at = count
		}
	}
	if count == 0 {
		return nil
	}
	return []draw.Span{t.Muted.Of(strconv.Itoa(at) + "/" + strconv.Itoa(count))}
}

// Pick adds a row to those that a key acts on together.
func (l *List) Pick(key Key, targets []string) {
	if l.picked == nil {
		l.picked = map[Key][]string{}
	}
	if len(targets) > 0 {
		l.picked[key] = targets
	}
}

// TogglePick picks the selected row or takes it out, and goes on to the next.
func (l *List) TogglePick() {
	if l.picked[l.Cursor] != nil {
		delete(l.picked, l.Cursor)
	} else {
		l.Pick(l.Cursor, l.selected.Targets())
	}
	l.Step(1)
}

// LeaveOut has a stop of the picked rows leave some processes running.
func (l *List) LeaveOut(ids []view.ID) { l.leftOut = ids }

// Unpick picks none.
func (l *List) Unpick() { l.picked, l.leftOut = nil, nil }

// CountPicked returns how many rows are picked.
func (l *List) CountPicked() int { return len(l.picked) }

// Picked returns the request that names all of them.
func (l *List) Picked() view.Request {
	request := view.Request{Leave: l.leftOut}
	for _, key := range slices.SortedFunc(maps.Keys(l.picked), Key.Compare) {
		request.Targets = append(request.Targets, l.picked[key]...)
	}
	return request
}
