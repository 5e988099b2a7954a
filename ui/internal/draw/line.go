package draw

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Span is a piece of text in one style.
type Span struct {
	Style Style
	Text  string
	// Link, if set, is the URL that a click on it opens. It must hold no control character.
	Link string
}

// Of returns some text in this style.
func (s Style) Of(text string) Span { return Span{Style: s, Text: text} }

// Line is one line of the screen, of a fixed width, that is filled from the left.
type Line struct {
	theme *Theme
	out   strings.Builder
	room  int
	// under is the background of all of it, and isSelected means that this is the selection's.
	under      Style
	isSelected bool
}

// Line begins one.
func (t *Theme) Line(width int, spans ...Span) *Line {
	l := &Line{theme: t, room: max(width, 0)}
	l.out.Grow(3 * l.room) // with its styles
	return l.Spans(spans...)
}

// Select gives an empty line the selection's background.
func (l *Line) Select() { l.under, l.isSelected = l.theme.Selection, true }

// Band gives an empty line the background of an agent's row, unless it is selected.
func (l *Line) Band() {
	if !l.isSelected {
		l.under = l.theme.Band
	}
}

// IsSelected reports whether Select was called.
func (l *Line) IsSelected() bool { return l.isSelected }

// Room is how many cells are left.
func (l *Line) Room() int { return l.room }

// Add cleans text, and adds as much of it as fits.
func (l *Line) Add(st Style, s string) *Line {
	width, isSimple := l.theme.simpleWidth(s)
	if !isSimple || width > l.room {
		s = l.theme.Fit(s, l.room)
		width = cells(s)
	}
	if s != "" {
		l.write(st, s)
		l.room -= width
	}
	return l
}

// Spans adds each in turn.
func (l *Line) Spans(spans ...Span) *Line {
	for _, s := range spans {
		if s.Link == "" {
			l.Add(s.Style, s.Text)
			continue
		}
		l.out.WriteString(ansi.SetHyperlink(s.Link))
		l.Add(s.Style, s.Text)
		l.out.WriteString(ansi.ResetHyperlink())
	}
	return l
}

// Within adds spans in at most a width.
func (l *Line) Within(width int, spans ...Span) *Line {
	rest := l.room - min(max(width, 0), l.room)
	l.room -= rest
	l.Spans(spans...)
	l.room += rest
	return l
}

// Cell adds spans in exactly a width.
func (l *Line) Cell(width int, spans ...Span) *Line {
	end := l.room - width
	return l.Within(width, spans...).PadTo(end)
}

// Right adds text at the right of a width, with at least one space before it.
func (l *Line) Right(width int, st Style, s string) *Line {
	s = l.theme.Fit(s, width-1)
	return l.PadTo(l.room-width+cells(s)).Add(st, s)
}

// PadTo adds spaces until only so much room is left.
func (l *Line) PadTo(room int) *Line {
	room = max(room, 0)
	if l.room > room {
		l.write("", strings.Repeat(" ", l.room-room))
		l.room = room
	}
	return l
}

// FlushRight adds spans at the right edge, and reports whether they fitted whole.
func (l *Line) FlushRight(spans ...Span) bool {
	width := l.theme.Width(spans...)
	if width >= l.room {
		return false
	}
	l.PadTo(width).Spans(spans...)
	return true
}

// Fill repeats a glyph until only so much room is left.
func (l *Line) Fill(st Style, glyph string, room int) *Line {
	return l.Add(st, strings.Repeat(glyph, max(l.room-room, 0)))
}

// String pads the line to its width, and returns it.
func (l *Line) String() string { return l.PadTo(0).out.String() }

func (l *Line) write(st Style, s string) {
	if l.isSelected && l.theme.isInverse {
		st = ""
	}
	l.out.WriteString(string(l.under))
	l.out.WriteString(string(st))
	l.out.WriteString(s)
	if l.under != "" || st != "" {
		l.out.WriteString(ansi.ResetStyle)
	}
}

// Restyled returns spans in another style.
func Restyled(st Style, spans ...Span) []Span {
	restyled := make([]Span, len(spans))
	for i, s := range spans {
		restyled[i] = st.Of(s.Text)
	}
	return restyled
}
