package draw

import (
	"math"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/internal/text"
)

// Part is one piece of a bar. Its Shade indexes Glyphs.Shades.
type Part struct {
	Style Style
	Shade int
	Share float64
}

// Bar draws parts one after another, of which shares of 1 in all fill it. A part that is not empty has a cell at least.
func (t *Theme) Bar(width int, parts ...Part) (spans []Span) {
	drawn, sum := 0, 0.0
	for _, part := range parts {
		if !(part.Share > 0) {
			continue
		}
		sum = min(sum+part.Share, 1)
		length := min(max(int(math.Round(sum*float64(width)))-drawn, 1), width-drawn)
		spans = append(spans, part.Style.Of(strings.Repeat(t.Shades[part.Shade], max(length, 0))))
		drawn += length
	}
	return append(spans, t.Rule.Of(strings.Repeat(t.Shades[len(t.Shades)-1], max(width-drawn, 0))))
}

// Meter is a Bar with one part.
func (t *Theme) Meter(width int, st Style, share float64) []Span {
	return t.Bar(width, Part{Style: st, Share: share})
}

// Curve draws one cell for each share, as high as that is. A negative share is a gap.
func (t *Theme) Curve(shares []float32) string { return text.Curve(shares, t.levels) }

// Subject says what a graph is of, and so its colour.
type Subject uint8

// The subjects.
const (
	OfMemory Subject = iota
	OfWaste
	OfLoad
	OfOthers
)

var subjectHues = [...]hue{OfMemory: accent, OfWaste: problem, OfLoad: load, OfOthers: others}

// Layer is one area of a graph. It has DotsAcross shares for each cell, of which 1 reaches the top and a negative one is a gap.
type Layer struct {
	Subject Subject
	Shares  []float32
}

// braille is the first of its 256 characters.
const braille = 0x2800

// DotsAcross and dotsHigh are the dots of a braille cell.
const DotsAcross, dotsHigh = 2, 4

// Graph draws an area, with a second one in front of it if that has any shares. It returns the spans of each line, top first.
func (t *Theme) Graph(size Size, back, front Layer) [][]Span {
	lines := make([][]Span, size.Height)
	backStyles, frontStyles := t.fade(back.Subject, size.Height), t.fade(front.Subject, size.Height)
	var run strings.Builder
	for y := range size.Height {
		floor, style := size.Height-1-y, Style("")
		for x := range size.Width {
			left, right := back.dots(x, floor, size.Height)
			frontLeft, frontRight := front.dots(x, floor, size.Height)
			isFront := 2*(frontLeft+frontRight) > left+right
			next := backStyles[floor]
			if isFront {
				next = frontStyles[floor]
			}
			if next != style && run.Len() > 0 {
				lines[y] = append(lines[y], style.Of(run.String()))
				run.Reset()
			}
			style = next
			run.WriteRune(t.areaGlyph(left, right))
		}
		lines[y] = append(lines[y], style.Of(run.String()))
		run.Reset()
	}
	return lines
}

// dots returns how many are filled in each half of a cell. Whatever was sampled has one at least, as a baseline.
func (l Layer) dots(x, floor, height int) (left, right int) {
	filled := func(i int) int {
		if i >= len(l.Shares) || !(l.Shares[i] >= 0) {
			return 0
		}
		whole := max(int(min(l.Shares[i], 1)*float32(height*dotsHigh)+0.5), 1)
		return min(max(whole-floor*dotsHigh, 0), dotsHigh)
	}
	return filled(DotsAcross * x), filled(DotsAcross*x + 1)
}

func (t *Theme) areaGlyph(left, right int) rune {
	switch {
	case left+right == 0:
		return ' '
	case t.terminal.ASCII:
		return rune(" _.::"[max(left, right)])
	}
	return braille + [...]rune{0, 0x40, 0x44, 0x46, 0x47}[left] + [...]rune{0, 0x80, 0xa0, 0xb0, 0xb8}[right]
}

type fadeKey struct {
	subject Subject
	height  int
}

// fade returns a style for each line of a graph, lowest first. In true colour they grow brighter towards the top.
func (t *Theme) fade(subject Subject, height int) []Style {
	const dimmest = 0.55
	key := fadeKey{subject, height}
	if t.fades[key] != nil {
		return t.fades[key]
	}
	styles, h := make([]Style, height), subjectHues[subject]
	for i := range styles {
		style := t.palette.ink(h)
		if t.terminal.Profile == colorprofile.TrueColor {
			style = lipgloss.NewStyle().Foreground(t.palette.tint(h, dimmest+(1-dimmest)*float64(i+1)/float64(height)))
		}
		styles[i] = prepare(style)
	}
	t.fades[key] = styles
	return styles
}
