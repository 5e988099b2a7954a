package ui

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const (
	agentWidth, workWidth = 14, 11
	// leastName is the room that the name keeps, for a project and a branch, while there is a column to drop.
	leastName = 36
)

// column is one after AGENT and WORK.
type column struct {
	name, title string
	width       int
	order       filter.Order
	// cell gets the row's process, if it stands for one, and what the row uses.
	cell func(m *console, n *view.Process, use filter.Use) span
}

var usualColumns = []string{"pid", "age", "cpu", "mem"}

// allColumns is in the order in which they give way on a narrow screen.
var allColumns = []column{
	{"age", "AGE", 7, filter.ByAge, func(m *console, n *view.Process, _ filter.Use) span {
		if m.age(n) < newFor {
			return span{m.theme.good, "new"}
		}
		return span{m.theme.faint, text.Age(m.age(n))}
	}},
	{"threads", "THR", 5, "", func(m *console, _ *view.Process, use filter.Use) span {
		return span{m.theme.faint, strconv.Itoa(int(use.Threads))}
	}},
	{"state", "S NI", 6, "", func(m *console, n *view.Process, _ filter.Use) span {
		return span{m.theme.faint, fmt.Sprintf("%s%3d", n.State, n.Nice)}
	}},
	{"swap", "SWAP", 6, "", func(m *console, _ *view.Process, use filter.Use) span {
		return span{m.theme.faint, text.Size(use.Swap)}
	}},
	{"io", "IO/s", 6, "", func(m *console, _ *view.Process, use filter.Use) span { return span{m.theme.faint, text.Size(use.IO)} }},
	{"time", "TIME", 7, filter.ByTime, func(m *console, _ *view.Process, use filter.Use) span {
		return span{m.theme.faint, text.Age(time.Duration(use.Time * float64(time.Second)))}
	}},
	{"user", "USER", 9, "", func(m *console, n *view.Process, _ filter.Use) span { return span{m.theme.faint, n.User} }},
	{"pid", "PID", 6, "", func(m *console, n *view.Process, _ filter.Use) span { return span{m.theme.faint, n.ShownPID()} }},
	{"cpu", "CPU%", 6, filter.ByCPU, func(m *console, _ *view.Process, use filter.Use) span {
		if use.Load >= 0.01 {
			return span{m.theme.heat(float64(use.Load)), text.Percent(use.Load)}
		}
		return span{m.theme.faint, text.Percent(use.Load)}
	}},
	{"mem", "MEM", 6, filter.ByMemory, func(m *console, _ *view.Process, use filter.Use) span {
		if use.Memory >= 1<<30 {
			return span{m.theme.warn, use.Size()}
		}
		return span{m.theme.plain, use.Size()}
	}},
}

// grid is the columns that fit.
type grid struct {
	// agent is the width of AGENT, which on a narrow screen has room for a glyph only.
	agent   int
	columns []column
}

func (g grid) has(name string) bool {
	return slices.ContainsFunc(g.columns, func(c column) bool { return c.name == name })
}

// numbers is the room that the columns take, with a margin.
func (g grid) numbers() int {
	total := 1
	for _, c := range g.columns {
		total += c.width
	}
	return total
}

func (m *console) grid(width int) grid {
	g, names, room := grid{agent: agentWidth}, m.Columns, leastName
	if names == nil {
		names = usualColumns
	} else {
		room = leastName / 2 // the operator has asked for them
	}
	if m.table.order == filter.ByTime && !slices.Contains(names, "time") {
		names = append(slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "age" }), "time")
	}
	for _, name := range names {
		for _, c := range allColumns {
			if c.name == "pid" && m.listing != nil {
				c.width = max(c.width, 1+len(strconv.Itoa(m.listing.Machine.HighestPID)))
			}
			if c.name == name {
				g.columns = append(g.columns, c)
			}
		}
	}
	if width < 64 {
		g.agent, room = 2, room-6
	}
	for _, dropped := range allColumns[:len(allColumns)-1] {
		isSorted := dropped.order == m.table.order && dropped.order != filter.ByAge
		if dropped.name == "pid" {
			room -= 2 // for a long one
		}
		if width-g.agent-workWidth-g.numbers() < room && !isSorted {
			g.columns = slices.DeleteFunc(g.columns, func(c column) bool { return c.name == dropped.name })
		}
	}
	return g
}
