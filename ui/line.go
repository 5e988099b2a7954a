package ui

import (
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// span is a piece of text in one style.
type span struct {
	style
	text string
}

// line is one line of the screen, of a fixed width. Everything drawn goes
// through add, which cleans it and cuts it to fit.
type line struct {
	theme    *theme
	out      strings.Builder
	room     int
	selected bool
}

func (t *theme) line(width int, spans ...span) *line {
	l := &line{theme: t, room: max(width, 0)}
	l.out.Grow(2 * l.room) // with its styles
	return l.spans(spans...)
}

func (t *theme) clean(s string) string {
	s = text.Clean(s)
	if !t.ascii {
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

func (t *theme) width(spans ...span) (total int) {
	for _, s := range spans {
		total += cells(t.clean(s.text))
	}
	return total
}

// fit cleans text and cuts it to a width.
func (t *theme) fit(s string, width int) string {
	// No more than this can show, even of combining marks that take no cell.
	s = t.clean(s[:min(len(s), 16*max(width, 0))])
	if cells(s) > width {
		return ansi.TruncateWc(s, width, t.ellipsis)
	}
	return s
}

func (l *line) add(st style, s string) *line {
	s = l.theme.fit(s, l.room)
	if s != "" {
		l.write(st, s)
		l.room -= cells(s)
	}
	return l
}

func (l *line) write(st style, s string) {
	if l.selected {
		l.out.WriteString(string(l.theme.selection))
		if l.theme.inverse {
			st = ""
		}
	}
	l.out.WriteString(string(st))
	l.out.WriteString(s)
	if l.selected || st != "" {
		l.out.WriteString(ansi.ResetStyle)
	}
}

func (l *line) spans(spans ...span) *line {
	for _, s := range spans {
		l.add(s.style, s.text)
	}
	return l
}

// padTo adds spaces until only so much room is left.
func (l *line) padTo(room int) *line {
	room = max(room, 0)
	if l.room > room {
		l.write("", strings.Repeat(" ", l.room-room))
		l.room = room
	}
	return l
}

// flushRight adds spans at the right edge, if they fit whole.
func (l *line) flushRight(spans ...span) bool {
	width := l.theme.width(spans...)
	if width >= l.room {
		return false
	}
	l.padTo(width).spans(spans...)
	return true
}

// number adds a value, right-aligned in a column.
func (l *line) number(st style, value string, width int) {
	value = l.theme.fit(value, width-1)
	l.padTo(l.room-width+cells(value)).add(st, value)
}

// fill repeats a one-cell glyph to the end of the line.
func (l *line) fill(st style, glyph string) *line {
	l.write(st, strings.Repeat(glyph, l.room))
	l.room = 0
	return l
}

func (l *line) String() string { return l.out.String() }

// wrap cleans text and breaks it into lines, at most so many if most is not 0.
func (t *theme) wrap(s string, width, most int) []string {
	width = max(width, 1)
	if most > 0 {
		s = s[:min(len(s), 8*width*most)]
	}
	s = t.clean(s)
	var lines []string
	for cells(s) > width && (most == 0 || len(lines) < most-1) {
		head := ansi.TruncateWc(s, width, "")
		if space := strings.LastIndexByte(s[:len(head)+1], ' '); space > len(head)/3 {
			head = s[:space]
		} else if head == "" {
			break
		}
		lines, s = append(lines, head), strings.TrimLeft(s[len(head):], " ")
	}
	return append(lines, s)
}

func (t *theme) bar(st style, share float64, width int) []span {
	filled := min(max(int(math.Ceil(share*float64(width))), 0), width)
	return []span{{st, strings.Repeat(t.full, filled)}, {t.rule, strings.Repeat(t.hollow, width-filled)}}
}

// sparkline draws samples, of which 1 fills a cell, at the right of a width.
func (t *theme) sparkline(samples []float32, width int) []span {
	samples = samples[max(0, len(samples)-width):]
	spans := []span{{t.rule, strings.Repeat(t.spark[0], width-len(samples))}}
	for _, sample := range samples {
		next := span{t.heat(float64(sample)), t.spark[min(max(int(sample*float32(len(t.spark))+0.6), 0), len(t.spark)-1)]}
		if sample < 0.02 {
			next.style = t.rule
		}
		if last := &spans[len(spans)-1]; last.style == next.style {
			last.text += next.text
		} else {
			spans = append(spans, next)
		}
	}
	return spans
}

// heat colours a share from 0 to 1.
func (t *theme) heat(share float64) style { return t.tone(view.Heat(share)) }
