package page

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/help"
	"charm.land/bubbles/v2/key"
	"charm.land/lipgloss/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

var legend = [][2]string{
	{"asks", "the agent waits for you, as at a prompt for permission"},
	{"done", "its turn has ended, and you have not typed to it since"},
	{"live", "started in this turn; of an agent, such work runs"},
	{"settled", "from an earlier turn; of an agent, nothing is live"},
	{"unknown", "cannot be told, and the detail says why"},
	{"service", "a stdio server such as MCP; never counts as work"},
	{"zombie", "exited, but not yet reaped by its parent"},
	{"leftover", "still running, although its agent is gone"},
	{"suspect", "perhaps the agent's; stopped only when selected"},
	{"spared", "shared, such as tmux; stopped only when selected"},
	{"paused", "stopped by a signal, until it is resumed"},
	{"stopping", "being stopped: cancel, then TERM, then KILL"},
}

// The widths of a group of keys, and of a word in the legend.
const groupWidth, wordWidth = 49, 13

// NewHelp returns Bubbles' help in a theme's styles.
func NewHelp(t *draw.Theme) help.Model {
	h := help.New()
	h.Styles = help.Styles{ShortKey: t.Gloss.Key, ShortDesc: t.Gloss.Muted, FullKey: t.Gloss.Key}
	h.ShortSeparator, h.Ellipsis = "  ", t.Ellipsis
	return h
}

// Help returns the text of the help page. On a narrow screen the legend follows the first group of keys, so that both fit 80x24.
func Help(t *draw.Theme, keys *keymap.Keymap, width int) (lines []string) {
	for i, side := range slices.Collect(slices.Chunk(groupsOf(t, keys, min(width, groupWidth)), max(width/groupWidth, 1))) {
		lines = append(lines, strings.Split(lipgloss.JoinHorizontal(lipgloss.Top, side...), "\n")...)
		if i == 0 {
			lines = append(lines, legendLines(t, width)...)
		}
		lines = append(lines, "")
	}
	lines = append(lines, t.Heading(width, t.Strong.Of("Columns")))
	for _, c := range columns.All {
		lines = append(lines, t.Line(width).Cell(1).Cell(wordWidth, t.Title.Of(c.Title)).Add(t.Plain, c.Help).String())
	}
	lines = append(lines, "", t.Heading(width, t.Strong.Of("Filter: all words must match, and !word negates one")))
	for line := range strings.Lines(filter.Help()) {
		lines = append(lines, t.Line(width).Cell(1).Add(t.Plain, strings.TrimSpace(line)).String())
	}
	return lines
}

func legendLines(t *draw.Theme, width int) []string {
	lines := []string{t.Heading(width, t.Strong.Of("Legend"))}
	for _, entry := range legend {
		lines = append(lines, t.Line(width).Cell(1).Cell(wordWidth, rows.MarkerNamed(t, entry[0]).Span()).Add(t.Plain, entry[1]).String())
	}
	return lines
}

// groupsOf returns a block of text for each group of keys. An action that has no key is left to the list of commands.
func groupsOf(t *draw.Theme, keys *keymap.Keymap, width int) (blocks []string) {
	h, box := NewHelp(t), lipgloss.NewStyle().PaddingLeft(1).MaxWidth(width)
	var group []key.Binding
	for i, b := range keys.Bindings {
		if len(b.Keys()) > 0 {
			group = append(group, key.NewBinding(key.WithKeys(b.Keys()...), key.WithHelp(t.Clean(b.Help().Key)+" ", b.Help().Desc)))
		}
		if i+1 == len(keys.Bindings) || keys.Bindings[i+1].Group != b.Group {
			blocks = append(blocks, t.Heading(width, t.Strong.Of(b.Group))+"\n"+box.Render(h.FullHelpView([][]key.Binding{group})))
			group = nil
		}
	}
	return blocks
}
