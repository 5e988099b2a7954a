// Package processes is the console's view that stands in for htop: every process by its own figures, under a meter for each core.
package processes

import (
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

// titleLines is the lines between the meters and the first row: the border, and the titles of the columns.
const titleLines = 2

// These are the names of the columns that only this view has.
const agentColumn, commandColumn = "agent", "command"

// usualColumns are in htop's order. The config can add to them.
var usualColumns = []string{"pid", "user", "state", "threads", "cpu", "mem", "time", "age"}

// Model is the view.
type Model struct {
	state  *state.State
	list   rows.List
	sorter rows.Sorter
	meters meters
	// columns are the names of those before the agent and the command.
	columns []string
	// hidesOthers leaves out the processes of no agent. IsTree hangs each process from its parent.
	hidesOthers, isTree bool
	// followsTopUntil keeps the cursor on the first row for a moment, while the whole machine has yet to be listed.
	followsTopUntil time.Time
	counts          counts
}

type counts struct{ processes, threads, running, zombies int }

// New returns the view.
func New(s *state.State) *Model {
	m := &Model{state: s, columns: slices.Clone(usualColumns), meters: meters{state: s}}
	for _, name := range s.Columns {
		if !slices.Contains(m.columns, name) && slices.Contains(columns.Names(), name) {
			m.columns = append(m.columns, name)
		}
	}
	for _, c := range columns.Named(m.columns, 0) {
		m.sorter.Orders = append(m.sorter.Orders, orderOf(c))
	}
	m.sorter.Orders = append(m.sorter.Orders,
		rows.Order{Name: agentColumn, Compare: compareOwners},
		rows.Order{Name: commandColumn, Compare: func(a, b *rows.Row) int { return strings.Compare(a.Process.Command, b.Process.Command) }},
	)
	m.sorter.Choose("cpu")
	return m
}

func orderOf(c columns.Column) rows.Order {
	return rows.Order{Name: c.Name, LargestFirst: c.LargestFirst, Compare: func(a, b *rows.Row) int {
		if c.LargestFirst {
			a, b = b, a
		}
		return c.Compare(columns.Row{Process: a.Process, Use: &a.Total}, columns.Row{Process: b.Process, Use: &b.Total})
	}}
}

// compareOwners puts strangers last.
func compareOwners(a, b *rows.Row) int {
	if !a.IsMember() || !b.IsMember() {
		return strings.Compare(ownerTitle(b), ownerTitle(a))
	}
	return strings.Compare(ownerTitle(a), ownerTitle(b))
}

func ownerTitle(r *rows.Row) string {
	switch {
	case r.Agent != nil:
		return r.Agent.Title
	case r.Gone != nil:
		return r.Gone.Title
	}
	return ""
}

// List returns its rows.
func (m *Model) List() *rows.List { return &m.list }

// Query says what its listings must hold.
func (m *Model) Query() view.Query { return view.Query{All: !m.hidesOthers, Cores: true} }

// Placement says where its detail pane goes.
func (m *Model) Placement() rows.Placement { return rows.Below }

// FirstLine is that of its first row.
func (m *Model) FirstLine(size draw.Size) int { return m.meters.height(size) + titleLines }

// Open starts it at the worst hog, as htop does.
func (m *Model) Open() {
	m.list.Restart()
	m.followsTopUntil = m.state.Now().Add(time.Second)
}

// Act does an action that sorts, scrolls sideways or changes what is shown.
func (m *Model) Act(action keymap.Action) error {
	switch action {
	case keymap.All:
		m.hidesOthers = !m.hidesOthers
		m.list.Loosen()
	case keymap.Flat:
		m.isTree = !m.isTree
	case keymap.Fold:
		m.list.Move(keymap.ScrollLeft, 0)
	case keymap.Unfold:
		m.list.Move(keymap.ScrollRight, len(m.list.Rows))
	default:
		if !m.sorter.Act(action) {
			return rows.ErrNotHere
		}
		m.list.Restart()
	}
	return nil
}

// Rebuild makes its rows again.
func (m *Model) Rebuild(size draw.Size) {
	if m.state.Now().Before(m.followsTopUntil) && m.list.IsAtTop() {
		m.list.Restart()
	}
	if m.state.Listing.Others != nil || m.hidesOthers {
		m.followsTopUntil = time.Time{}
	}
	all := m.allRows()
	m.sorter.Sort(all)
	if m.isTree {
		all = asTrees(all)
	}
	m.meters.update(m.selectedHost())
	m.list.HoldsPlace = !m.isTree
	m.list.Replace(all, size.Height-m.FirstLine(size)-1)
}

func (m *Model) selectedHost() string {
	if r := m.list.Selected(); r != nil {
		return r.Host()
	}
	return ""
}

func (m *Model) allRows() (all []*rows.Row) {
	var maker rows.Maker
	matched := m.state.Matches()
	m.counts = counts{}
	for s := range filter.Subjects(m.state.Listing) {
		owner := rows.Owner{Agent: s.Agent, Gone: s.Group}
		if (matched != nil && !matched[s.ID]) || (m.hidesOthers && !owner.IsMember()) {
			continue
		}
		all = append(all, maker.Of(s.Process, owner))
		if s.IsAgent() {
			for _, launcher := range s.Agent.Processes[:s.Agent.Launchers] {
				all = append(all, maker.Of(launcher, owner))
			}
		}
	}
	for _, r := range all {
		m.counts.add(r.Process)
	}
	return all
}

func (c *counts) add(p *view.Process) {
	c.processes++
	c.threads += int(p.Threads)
	if p.State == "R" {
		c.running++
	}
	if p.Zombie() {
		c.zombies++
	}
}

// asTrees hangs each row from that of its parent, and keeps the order among siblings.
func asTrees(sorted []*rows.Row) (shown []*rows.Row) {
	type pidOnHost struct {
		host string
		pid  int
	}
	byPID := make(map[pidOnHost]*rows.Row, len(sorted))
	for _, r := range sorted {
		byPID[pidOnHost{r.Process.Host, r.Process.PID}] = r
	}
	var tops []*rows.Row
	for _, r := range sorted {
		parent := byPID[pidOnHost{r.Process.Host, r.Process.PPID}]
		if parent != nil && r.Process.PPID != 0 && parent.Key.ID.Before(r.Key.ID) { // or else its pid has changed hands
			r.Parent, parent.Below = parent, append(parent.Below, r)
		} else {
			tops = append(tops, r)
		}
	}
	var show func(siblings []*rows.Row)
	show = func(siblings []*rows.Row) {
		for i, r := range siblings {
			r.IsLast, shown = i == len(siblings)-1, append(shown, r)
			show(r.Below)
		}
	}
	show(tops)
	return shown
}
