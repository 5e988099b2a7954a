package agents

import (
	"slices"

	"github.com/agtree/agtree/view/columns"
)

const (
	statusWidth, workWidth = 13, 11
	// A narrow screen has only the glyph of an agent's status.
	glyphWidth, narrowScreen = 3, 62
	barWidth, curveWidth     = 9, 11
	// margins are the cursor, the mark of a picked row, and a space at the right.
	margins = 3
)

// grid is the widths of the columns that fit. Only the rows of agents and threads give a part of the name to the status.
type grid struct {
	name, status int
	columns      []columns.Column
	// bar pictures each row's memory, and curve each agent's recent load. Either may be 0.
	bar, curve int
}

func (g grid) has(name string) bool {
	return slices.ContainsFunc(g.columns, func(c columns.Column) bool { return c.Name == name })
}

// grid leaves commands over half of the width, unless the user has chosen the columns.
func (m *Model) grid(width int) grid {
	const leastName, leastNameBesideChosen, barFrom = 50, 32, 22
	names, name := m.state.Columns, leastNameBesideChosen
	if names == nil {
		names, name = columns.Usual, max(leastName, width*55/100)
	}
	if m.sorter.Name() == "time" && !slices.Contains(names, "time") {
		names = append(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "age" }), "time")
	}
	kept := m.sorter.Name()
	if kept == "age" {
		kept = "" // that is the order when the user has chosen none
	}
	g := grid{status: statusWidth}
	if width < narrowScreen {
		g.status = glyphWidth
	}
	room := width - margins - workWidth - name
	if room >= barFrom && m.state.Columns == nil {
		g.bar = barWidth
	}
	g.columns = columns.Fit(columns.Named(names, m.state.Listing.Machine.HighestPID), room-g.bar, kept)
	if room-g.bar-columns.Width(g.columns) >= curveWidth {
		g.curve = curveWidth
	}
	g.name = width - margins - workWidth - columns.Width(g.columns) - g.bar - g.curve
	return g
}
