package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
)

// labelWidth is the room for the label of a field.
const labelWidth = 8

// Clean makes text safe for this terminal.
func (t *Theme) Clean(s string) string {
	s = text.Clean(s)
	if !t.terminal.ASCII {
		return s
	}
	return strings.Map(func(r rune) rune {
		if r > '~' {
			return '?'
		}
		return r
	}, s)
}

// cells is the width of clean text, as wcwidth measures it.
func cells(s string) int {
	for i := range len(s) {
		if s[i] > '~' {
			return ansi.StringWidthWc(s)
		}
	}
	return len(s)
}

// simpleWidth measures text that needs no cleaning, and has one cell for each character: ASCII, and the lines, blocks and dots of graphs.
// That is most of a screen.
func (t *Theme) simpleWidth(s string) (width int, isSimple bool) {
	for _, r := range s {
		isShape := (r >= '─' && r <= '◯') || (r >= braille && r <= braille+0xff)
		if (r < ' ' || r > '~') && (!isShape || t.terminal.ASCII) {
			return 0, false
		}
		width++
	}
	return width, true
}

// truncate is ansi.TruncateWc, which by itself leaves text too wide if its spacing marks are all that does not fit.
func truncate(s string, width int, tail string) string {
	cut := ansi.TruncateWc(s, width, tail)
	for limit := width - 1; limit >= 0 && ansi.StringWidthWc(cut) > width; limit-- {
		cut = ansi.TruncateWc(s, limit, tail)
	}
	return cut
}

// Cells is the width of some text, once it is clean.
func (t *Theme) Cells(s string) int { return cells(t.Clean(s)) }

// Width is that of some spans.
func (t *Theme) Width(spans ...Span) (total int) {
	for _, s := range spans {
		total += t.Cells(s.Text)
	}
	return total
}

// Fit cleans text and cuts it to a width.
func (t *Theme) Fit(s string, width int) string {
	// No more than this can show, even of combining marks that take no cell.
	s = t.Clean(s[:min(len(s), 16*max(width, 0))])
	if cells(s) > width {
		return truncate(s, width, t.Ellipsis)
	}
	return s
}

// Skip cleans text and leaves out its first cells, for a table that has been scrolled sideways.
func (t *Theme) Skip(s string, skipped int) string {
	if skipped <= 0 {
		return s
	}
	return t.Ellipsis + ansi.TruncateLeftWc(t.Clean(s), skipped+1, "")
}

// KeepEnd cuts a path at its start, since its end is what tells projects apart.
func (t *Theme) KeepEnd(path string, width int) string {
	path = t.Clean(path)
	if cells(path) <= width {
		return path
	}
	end := ansi.TruncateLeftWc(path, cells(path)-width+1, "")
	if slash := strings.IndexByte(end, '/'); slash >= 0 {
		end = end[slash:]
	}
	return t.Ellipsis + end
}

// Wrap cleans text and breaks it into lines. Unless most is 0 there are at most so many, of which the last may be too long.
func (t *Theme) Wrap(s string, width, most int) (lines []string) {
	width = max(width, 1)
	if most > 0 {
		s = s[:min(len(s), 8*width*most)]
	}
	s = t.Clean(s)
	for most == 0 || len(lines) < most-1 {
		head := truncate(s[:min(len(s), 16*width)], width, "")
		if head == "" || len(head) == len(s) {
			break
		}
		if space := strings.LastIndexByte(s[:len(head)+1], ' '); space > len(head)/3 {
			head = s[:space]
		}
		lines, s = append(lines, head), strings.TrimLeft(s[len(head):], " ")
	}
	return append(lines, s)
}

// Paragraph is a piece of text that wraps. With a label it is a field. The zero value is a blank line.
type Paragraph struct {
	Label string
	Span
}

// Says returns a paragraph in this style.
func (s Style) Says(text string) Paragraph { return Paragraph{Span: s.Of(text)} }

// Field returns a paragraph in this style, with a label.
func (s Style) Field(label, text string) Paragraph { return Paragraph{label, s.Of(text)} }

// Typeset wraps paragraphs between margins of one cell, each to at most so many lines unless most is 0.
func (t *Theme) Typeset(paragraphs []Paragraph, width, most int) (lines []string) {
	for _, p := range paragraphs {
		indent := 1
		if p.Label != "" {
			indent += labelWidth
		}
		label := " " + p.Label
		for _, s := range t.Wrap(p.Text, width-indent-1, most) {
			l := t.Line(width).Cell(indent, t.Muted.Of(label))
			lines = append(lines, l.Within(l.Room()-1, Span{p.Style, s, p.Link}).String())
			label = ""
		}
	}
	return lines
}

// Heading returns a line with a title and a rule, between margins of one cell.
func (t *Theme) Heading(width int, title ...Span) string {
	return t.Line(width).Add("", " ").Spans(title...).Add("", " ").Fill(t.Rule, t.Across, 1).String()
}
