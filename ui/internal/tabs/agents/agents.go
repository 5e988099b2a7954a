// Package agents is the console's first view: each agent with its tree, and then what gone agents have left.
package agents

import (
	"cmp"
	"slices"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// titleLines is the lines above the first row: the border, and the titles of the columns.
const titleLines = 2

// Model is the view.
type Model struct {
	state  *state.State
	list   rows.List
	sorter rows.Sorter
	folds  folds
	// trees made the rows, and makes those that it has put off.
	trees  *treeMaker
	shapes shapes
	// showsAll adds the processes of no agent.
	showsAll bool
	// largest is the memory of the largest tree, which fills a bar.
	largest int64
}

// New returns the view.
func New(s *state.State, showsAll bool) *Model {
	m := &Model{state: s, folds: newFolds(), showsAll: showsAll}
	for _, order := range filter.Orders {
		compare := func(a, b *rows.Row) int { return order.Compare(rank(a), rank(b)) }
		m.sorter.Orders = append(m.sorter.Orders, rows.Order{Name: string(order), Compare: compare, LargestFirst: true})
	}
	byPID := func(a, b *rows.Row) int { return cmp.Compare(rank(a).ID.PID, rank(b).ID.PID) }
	m.sorter.Orders = append(m.sorter.Orders, rows.Order{Name: "pid", Compare: byPID})
	return m
}

func rank(r *rows.Row) filter.Rank {
	rank := filter.Rank{ID: r.Key.ID, Use: &r.Total}
	if r.Kind == rows.Agent {
		rank.Agent = r.Agent
	} else if r.Process != nil {
		rank.ID = r.Process.ID
	}
	return rank
}

// List returns its rows.
func (m *Model) List() *rows.List { return &m.list }

// Query says what its listings must hold.
func (m *Model) Query() view.Query { return view.Query{All: m.showsAll} }

// Placement says where its detail pane goes.
func (m *Model) Placement() rows.Placement { return rows.AnySide }

// FirstLine is that of its first row.
func (m *Model) FirstLine(draw.Size) int { return titleLines }

// Rebuild makes its rows again, folded to fit a size.
func (m *Model) Rebuild(size draw.Size) {
	l := m.state.Listing
	for _, a := range l.Agents {
		isSelected := func(p *view.Process) bool { return m.list.Cursor == rows.Key{ID: p.ID} }
		if slices.ContainsFunc(a.Processes[:a.Launchers], isSelected) {
			m.list.Cursor.ID = a.ID // a launcher's row is its agent's
		}
	}
	m.folds.forget(l)
	m.trees = newTreeMaker(m)
	tops := m.trees.tops()
	m.largest = 1
	for _, r := range tops {
		if r.IsSelectable() {
			m.largest = max(m.largest, r.Total.Memory)
		}
	}
	room := draw.Size{Width: size.Inside().Width, Height: size.Height - titleLines - 1}
	m.list.Replace(m.flatten(tops, room), room.Height)
}

// Act does an action that folds, sorts or changes what is shown.
func (m *Model) Act(action keymap.Action) error {
	switch action {
	case keymap.All:
		m.showsAll = !m.showsAll
		m.list.Loosen()
		return nil
	case keymap.NextWaiting:
		return m.goToNextInNeed()
	case keymap.Fold, keymap.Unfold, keymap.FoldAll, keymap.UnfoldAll:
		return m.fold(action)
	}
	if !m.sorter.Act(action) {
		return rows.ErrNotHere
	}
	return nil
}

// goToNextInNeed goes round the agents that ask, and then those that are done. A fold opens to show one.
func (m *Model) goToNextInNeed() error {
	var asking, done []rows.Key
	var gather func(r *rows.Row)
	gather = func(r *rows.Row) {
		switch {
		case r.Kind != rows.Agent || r.IsGhost:
		case rows.SayingOf(m.state, r).Status == view.Waiting:
			asking = append(asking, r.Key)
		case r.Agent.Done:
			done = append(done, r.Key)
		}
		for _, child := range r.Below {
			gather(child)
		}
	}
	for _, r := range m.list.Rows {
		if r.Parent == nil {
			gather(r)
		}
	}
	inNeed := slices.Concat(asking, done)
	if len(inNeed) == 0 {
		return rows.Refusal("No agent on show asks for you, or is done.")
	}
	m.list.Cursor = inNeed[(slices.Index(inNeed, m.list.Cursor)+1)%len(inNeed)]
	return nil
}
