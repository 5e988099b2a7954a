package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Size is that of a part of the screen, in cells.
type Size struct{ Width, Height int }

// Inside is the size within a border.
func (s Size) Inside() Size { return Size{max(s.Width-2, 0), max(s.Height-2, 0)} }

// Pane is a box with words in its border.
type Pane struct {
	Size
	// Title stands at the top left, Note at the top right, and Foot at the bottom right.
	Title, Note, Foot []Span
	// IsFocused means that the keys go to it.
	IsFocused bool
}

// borderKey is all that a border is made of. Its words have been rendered.
type borderKey struct {
	width             int
	title, note, foot string
	isFocused         bool
}

type border struct{ top, left, right, bottom string }

// Frame returns a pane around lines, each of which has the width of its inside. It adds or drops lines to fill the pane.
func (t *Theme) Frame(p Pane, lines []string) []string {
	const corners = 4 // with one cell of border beside each
	if p.Width < corners || p.Height < 2 {
		return make([]string, max(p.Height, 0))
	}
	key := borderKey{width: p.Width, isFocused: p.IsFocused}
	key.title, key.foot = t.label(p.Title, p.Width-corners), t.label(p.Foot, p.Width-corners)
	if t.Width(p.Title...)+t.Width(p.Note...)+2*corners < p.Width {
		key.note = t.label(p.Note, p.Width)
	}
	b := t.border(key)
	framed := append(make([]string, 0, p.Height), b.top)
	for _, line := range Fill(lines, p.Inside()) {
		framed = append(framed, b.left+line+b.right)
	}
	return append(framed, b.bottom)
}

func (t *Theme) label(spans []Span, room int) string {
	width := min(t.Width(spans...)+2, room)
	if width <= 2 {
		return ""
	}
	return t.Line(width).Add("", " ").Within(width-2, spans...).String()
}

// border has Lip Gloss render an empty box, once for as long as its width and its words stay.
// Rendering the contents through it too would measure every line again, on every frame.
func (t *Theme) border(key borderKey) border {
	const mostKept = 64
	if b, isKept := t.borders[key]; isKept {
		return b
	}
	style := t.Gloss.pane
	if key.isFocused {
		style = t.Gloss.focusedPane
	}
	box := strings.Split(style.Width(key.width).Height(3).Render(""), "\n")
	b := border{
		top: inset(box[0], key.title, key.note), bottom: inset(box[2], "", key.foot),
		left: ansi.Cut(box[1], 0, 1), right: ansi.Cut(box[1], key.width-1, key.width),
	}
	if len(t.borders) >= mostKept {
		clear(t.borders)
	}
	t.borders[key] = b
	return b
}

// inset puts words into a border, two cells from each of its ends.
func inset(edge, left, right string) string {
	const margin = 2
	width := ansi.StringWidthWc(edge)
	between := ansi.Cut(edge, margin+ansi.StringWidthWc(left), width-margin-ansi.StringWidthWc(right))
	return ansi.Cut(edge, 0, margin) + left + between + right + ansi.Cut(edge, width-margin, width)
}

// Fill returns exactly as many lines as a size has.
func Fill(lines []string, size Size) []string {
	filled := append(make([]string, 0, size.Height), lines[:min(len(lines), size.Height)]...)
	for blank := strings.Repeat(" ", size.Width); len(filled) < size.Height; {
		filled = append(filled, blank)
	}
	return filled
}

// Beside joins two blocks that have the same height, and lines of even width.
func Beside(left, right []string) []string {
	for i := range min(len(left), len(right)) {
		left[i] += right[i]
	}
	return left
}

// Memo keeps the text that was made for the latest key, since Lip Gloss is too slow to ask on every frame.
type Memo[K comparable] struct {
	key  K
	text string
}

// Get returns the text for a key, and renders it only if the key has changed.
func (m *Memo[K]) Get(key K, render func() string) string {
	if m.text == "" || key != m.key {
		m.key, m.text = key, render()
	}
	return m.text
}

// Exactly cuts or pads to a width a line that has been rendered already.
func Exactly(line string, width int) string {
	line = truncate(line, width, "")
	return line + strings.Repeat(" ", max(width-ansi.StringWidthWc(line), 0))
}

// LinesOf returns the lines of a block that Lip Gloss has rendered, in exactly a size.
// Lip Gloss measures a few characters otherwise than a Line does.
func LinesOf(block string, size Size) []string {
	lines := Fill(strings.Split(block, "\n"), size)
	for i, line := range lines {
		lines[i] = Exactly(line, size.Width)
	}
	return lines
}
