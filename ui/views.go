package ui

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/tabs/agents"
	"github.com/agtree/agtree/ui/internal/tabs/history"
	"github.com/agtree/agtree/ui/internal/tabs/ports"
	"github.com/agtree/agtree/ui/internal/tabs/problems"
	"github.com/agtree/agtree/ui/internal/tabs/processes"
	"github.com/agtree/agtree/view"
)

// subModel is one view. The root model moves its cursor, and does whatever acts on its selection.
type subModel interface {
	// Query says what its listings must hold.
	Query() view.Query
	// Rebuild makes its rows again from the state, for a size.
	Rebuild(draw.Size)
	List() *rows.List
	// Act does an action of its own, after which it is rebuilt. Its error says why it has done nothing.
	Act(keymap.Action) error
	// Draw returns lines that fill a size, and FirstLine says on which of them its rows begin.
	Draw(draw.Size) []string
	FirstLine(draw.Size) int
	Placement() rows.Placement
}

// tab is a view, with all that the rest of the console says of it.
type tab struct {
	subModel
	title, shortTitle string
	opener            keymap.Action
	// count, if set, returns the figure beside its title.
	count func(*view.Listing) int
	// hints are the keys of its own that the last line offers.
	hints []hint
}

// views is the five of them, and which is open.
type views struct {
	state *state.State
	tabs  []*tab
	open  *tab
	// wayBack is the view that was left with wayIn, if that key also leads back.
	wayBack *tab
	wayIn   keymap.Action
	// hidesPane gives all of the body to the rows.
	hidesPane bool
	// rowRoom is the lines that the open view has. It follows the number of rows only roughly, so that the panes do not jump.
	rowRoom int

	history   *history.Model
	processes *processes.Model
}

func newViews(s *state.State, showsAll bool) *views {
	v := &views{state: s, history: history.New(s), processes: processes.New(s)}
	v.tabs = []*tab{
		{
			subModel: agents.New(s, showsAll), title: "Agents", shortTitle: "Agents", opener: keymap.ViewAgents,
			count: func(l *view.Listing) int { return l.Totals.Agents }, hints: agentsHints,
		},
		{
			subModel: problems.New(s), title: "Problems", shortTitle: "Problems", opener: keymap.ViewProblems,
			count: func(l *view.Listing) int { return len(l.Problems) }, hints: problemsHints,
		},
		{subModel: ports.New(s), title: "Ports", shortTitle: "Ports", opener: keymap.ViewPorts, count: ports.Count, hints: portsHints},
		{subModel: v.processes, title: "Processes", shortTitle: "Procs", opener: keymap.ViewProcesses, hints: processesHints},
		{subModel: v.history, title: "History", shortTitle: "Hist", opener: keymap.ViewHistory, hints: historyHints},
	}
	v.open = v.tabs[0]
	return v
}

func (v *views) list() *rows.List { return v.open.List() }

func (v *views) query() view.Query {
	q := v.open.Query()
	q.Usage = slices.Contains(v.state.Columns, "io") || slices.Contains(v.state.Columns, "swap")
	return q
}

func (v *views) isOpen(opener keymap.Action) bool { return v.open.opener == opener }

// show opens the view of an action, and reports whether that action has one.
func (v *views) show(opener keymap.Action) bool {
	i := slices.IndexFunc(v.tabs, func(t *tab) bool { return t.opener == opener })
	if i < 0 || v.tabs[i] == v.open {
		return i >= 0
	}
	v.list().Unpick() // nothing stays selected out of sight
	v.open, v.rowRoom = v.tabs[i], 0
	v.wayBack, v.wayIn = nil, ""
	v.list().Loosen()
	if opened, hasStart := v.open.subModel.(interface{ Open() }); hasStart {
		opened.Open()
	}
	return true
}

// toggle opens a view by a key that leads back when it is pressed again.
func (v *views) toggle(key, opener keymap.Action) {
	if from := v.open; from.opener != opener {
		v.show(opener)
		v.wayBack, v.wayIn = from, key
	} else if !v.goBack(key) {
		v.show(keymap.ViewAgents)
	}
}

// goBack returns to the view that was left with a key, and reports whether there is one.
func (v *views) goBack(key keymap.Action) bool {
	return v.wayIn == key && v.show(v.wayBack.opener)
}

// act does an action that opens a view or is one view's own. For some of those it first opens that view.
func (v *views) act(action keymap.Action) error {
	switch action {
	case keymap.Pane:
		v.hidesPane = !v.hidesPane
		return nil
	case keymap.History:
		v.toggle(action, keymap.ViewHistory)
		return nil
	case keymap.Flat:
		if !v.isOpen(keymap.ViewProcesses) || v.wayIn == action {
			v.toggle(action, keymap.ViewProcesses)
			return nil
		}
	}
	if v.show(action) {
		return nil
	}
	return v.open.Act(action)
}

// homeOf returns the opener of the one view that has an action, if that action is of use from any view.
func homeOf(action keymap.Action) keymap.Action {
	return map[keymap.Action]keymap.Action{keymap.NextWaiting: keymap.ViewAgents, keymap.SelectSafe: keymap.ViewProblems}[action]
}

func (v *views) rebuild(body draw.Size) {
	const slack, mostUnused = 1, 5
	most := v.arrange(body, body.Height).rows
	v.open.Rebuild(most)
	needed := v.open.FirstLine(most) + max(len(v.list().Rows), 1) + 1
	if len(v.list().Rows) == 0 || v.isOpen(keymap.ViewProcesses) {
		needed = body.Height // for its advice, or its meters
	}
	if needed > v.rowRoom || needed < v.rowRoom-mostUnused {
		v.rowRoom = needed + slack
	}
}

// readHistory returns a command if that view is open and its history is due to be read.
func (v *views) readHistory(ctx context.Context, engine Engine) tea.Cmd {
	if !v.isOpen(keymap.ViewHistory) {
		return nil
	}
	return v.history.Read(ctx, engine.History)
}
