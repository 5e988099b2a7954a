package ui

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

var legend = [][2]string{
	{"waiting", "the agent waits for you, as at a prompt for permission"},
	{"live", "started in the agent's current turn"},
	{"settled", "from an earlier turn; of an agent, nothing is live"},
	{"unknown", "cannot be told, and the detail says why"},
	{"service", "a stdio server such as MCP; never counts as work"},
	{"zombie", "exited, but not yet reaped by its parent"},
	{"leftover", "still running, although its agent is gone"},
	{"suspect", "perhaps the agent's; stopped only when selected"},
	{"spared", "shared, such as tmux; stopped only when selected"},
	{"paused", "stopped by a signal, until it is resumed"},
	{"stopping", "on the ladder: cancel, then TERM, then KILL"},
}

const helpKeysWidth, helpBlockWidth = 16, 49

// helpLines lists the keys that stop and the legend, which fit a first page of 80x24, and then the other keys.
func (m *console) helpLines(width int) []string {
	t := m.theme
	var blocks [][]*line
	for i, b := range m.Keymap.Bindings {
		if i == 0 || b.Group != m.Keymap.Bindings[i-1].Group {
			blocks = append(blocks, []*line{t.line(min(width, helpBlockWidth)).add(t.strong, b.Group)})
		}
		l := t.line(min(width, helpBlockWidth))
		l.add(t.key, b.Help().Key+" ").padTo(min(width, helpBlockWidth)-helpKeysWidth).add(t.plain, b.Help().Desc)
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], l)
	}
	lines := append(sideBySide(blocks[:1], 1), t.line(width).add(t.strong, "Legend").String())
	for _, entry := range legend {
		glyph, word, st := t.mark(entry[0])
		lines = append(lines, t.line(width).add(st, glyph+" "+word).padTo(width-helpKeysWidth).add(t.plain, entry[1]).String())
	}
	lines = slices.Concat(lines, []string{""}, sideBySide(blocks[1:], min(max(width/helpBlockWidth, 1), 2)))
	lines = append(lines, t.line(width).add(t.strong, "Columns").String())
	for _, c := range columns.All {
		lines = append(lines, t.line(width).add(t.key, c.Title).padTo(width-helpKeysWidth).add(t.plain, c.Help).String())
	}
	lines = append(lines, "")
	return append(lines, m.typeset([]paragraph{
		{span: span{t.strong, "Filter"}},
		{span: span{t.plain, "Text, a pid, :port, or any of these. All must match, and !word negates one."}},
		{span: span{t.key, strings.Join(filter.Words(), " ")}},
	}, width, 0)...)
}

func sideBySide(blocks [][]*line, perRow int) (lines []string) {
	for side := range slices.Chunk(blocks, perRow) {
		for i := range len(slices.MaxFunc(side, func(a, b []*line) int { return len(a) - len(b) })) {
			row := ""
			for _, block := range side {
				if i < len(block) {
					row += block[i].padTo(0).String()
				} else {
					row += strings.Repeat(" ", helpBlockWidth)
				}
			}
			lines = append(lines, row)
		}
		lines = append(lines, "")
	}
	return lines
}
