package detail

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// Page returns all that is known of a row.
func (m *Model) Page(r *rows.Row, width int) []string {
	const mostEvents, mostProblems = 2000, 50
	if r.Kind == rows.Story {
		return m.story(r.Span, draw.Size{Width: width, Height: mostEvents})
	}
	s := m.state
	var paragraphs []draw.Paragraph
	for _, part := range [][]draw.Paragraph{needOf(s, r), problemsOf(s, r, mostProblems), factsOf(s, r, true), meaningOf(s, r)} {
		if len(part) > 0 {
			paragraphs = slices.Concat(paragraphs, part, []draw.Paragraph{{}})
		}
	}
	return append(s.Theme.Typeset(paragraphs, width, 0), m.insides(width)...)
}

// insides is what the selected process has printed, and what it holds.
func (m *Model) insides(width int) (lines []string) {
	const mostListed = 12
	s, t := m.state, m.state.Theme
	d := cmp.Or(s.Detail, &view.Detail{})
	section := func(title string, most int, items ...string) {
		if len(items) == 0 || items[0] == "" {
			return
		}
		var paragraphs []draw.Paragraph
		for _, item := range items[:min(len(items), most)] {
			paragraphs = append(paragraphs, t.Plain.Says(item))
		}
		if len(items) > most {
			paragraphs = append(paragraphs, t.Muted.Says(fmt.Sprintf("and %d more", len(items)-most)))
		}
		lines = append(append(lines, t.Heading(width, t.Strong.Of(title))), t.Typeset(append(paragraphs, draw.Paragraph{}), width, 0)...)
	}
	var files []string
	for _, file := range d.FilesWithSizes(s.Home) {
		files = append(files, text.WithoutVendorPaths(file))
	}
	section("What it holds cannot be read", 1, d.Unread)
	section("Its terminal", len(d.Screen), d.Screen...)
	section("Its output, in "+text.Path(d.OutputFile, s.Home), len(d.Output), d.Output...)
	section("Connections", mostListed, d.Connections...)
	section("Open files", mostListed, files...)
	section("Variables; "+s.Key(keymap.Variables)+" shows a value", 1, strings.Join(d.Variables, " "))
	return lines
}
