package rows

import (
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
)

// Order is one way to sort rows.
type Order struct {
	Name string
	// Compare puts first what people look for. LargestFirst says which end that is.
	Compare      func(a, b *Row) int
	LargestFirst bool
}

// Sorter is the orders of a view, and which is in force.
type Sorter struct {
	Orders     []Order
	index      int
	isReversed bool
}

var ordersOfActions = map[keymap.Action]string{
	keymap.SortCPU: "cpu", keymap.SortMemory: "mem", keymap.SortTime: "time", keymap.SortPID: "pid",
}

// Name is that of the order in force.
func (s *Sorter) Name() string { return s.Orders[s.index].Name }

// Choose puts the order with a name in force, and reports whether there is one.
func (s *Sorter) Choose(name string) bool {
	index := slices.IndexFunc(s.Orders, func(o Order) bool { return o.Name == name })
	if index >= 0 {
		s.index, s.isReversed = index, false
	}
	return index >= 0
}

// Act does an action that sorts, and reports whether it was one that this view has.
func (s *Sorter) Act(action keymap.Action) bool {
	switch action {
	case keymap.Sort:
		return s.Choose(s.Orders[(s.index+1)%len(s.Orders)].Name)
	case keymap.SortPrevious:
		return s.Choose(s.Orders[(s.index+len(s.Orders)-1)%len(s.Orders)].Name)
	case keymap.Reverse:
		s.isReversed = !s.isReversed
		return true
	}
	return s.Choose(ordersOfActions[action])
}

// Sort puts rows in order, and those that are equal by their age.
func (s *Sorter) Sort(rows []*Row) {
	if len(rows) < 2 {
		return
	}
	compare := s.Orders[s.index].Compare
	slices.SortStableFunc(rows, func(a, b *Row) int {
		if s.isReversed {
			a, b = b, a
		}
		if order := compare(a, b); order != 0 {
			return order
		}
		return a.Key.ID.Compare(b.Key.ID)
	})
}

// Title returns that of a column. If the rows are sorted by it, an arrow says which way.
func (s *Sorter) Title(t *draw.Theme, name, title string) draw.Span {
	switch order := s.Orders[s.index]; {
	case order.Name != name:
		return t.Muted.Of(title)
	case order.LargestFirst != s.isReversed:
		return t.Title.Of(title + t.Falling)
	}
	return t.Title.Of(title + t.Rising)
}
