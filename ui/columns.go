package ui

import (
	"slices"
	"strconv"

	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

const (
	agentWidth, workWidth = 14, 11
	// leastName is the room that the name keeps, for a project and a branch, while there is a column to drop.
	leastName = 36
)

// grid is the columns that fit.
type grid struct {
	// agent is the width of AGENT, which on a narrow screen has room for a glyph only.
	agent   int
	columns []columns.Column
}

func (g grid) has(name string) bool {
	return slices.ContainsFunc(g.columns, func(c columns.Column) bool { return c.Name == name })
}

// numbers is the room that the columns take, with a margin.
func (g grid) numbers() int {
	total := 1
	for _, c := range g.columns {
		total += c.Width
	}
	return total
}

func (m *console) grid(width int) grid {
	g := grid{agent: agentWidth}
	names := m.Columns
	room := leastName
	if names == nil {
		names = columns.Usual
	} else {
		room = leastName / 2 // the operator has asked for them
	}
	if m.table.order == filter.ByTime && !slices.Contains(names, "time") {
		names = append(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "age" }), "time")
	}
	for _, name := range names {
		for _, c := range columns.All {
			if c.Name == "pid" && m.listing != nil {
				c.Width = max(c.Width, 1+len(strconv.Itoa(m.listing.Machine.HighestPID)))
			}
			if c.Name == name {
				g.columns = append(g.columns, c)
			}
		}
	}
	if width < 64 {
		g.agent, room = 2, room-6
	}
	for _, dropped := range columns.All[:len(columns.All)-1] {
		isSorted := dropped.Order == m.table.order && dropped.Order != filter.ByAge
		if dropped.Name == "pid" {
			room -= 2 // for a long one
		}
		if width-g.agent-workWidth-g.numbers() < room && !isSorted {
			g.columns = slices.DeleteFunc(g.columns, func(c columns.Column) bool { return c.Name == dropped.Name })
		}
	}
	return g
}
