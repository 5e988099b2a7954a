// Package popup is what opens over a view and takes all keys: a menu, which may be one to search.
package popup

import (
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/page"
)

const usualWidth, pageStep, longestSearch = 84, 8, 60

// Choice is one line of a menu.
type Choice struct {
	// Number, unless it is 0, goes to it when it is typed.
	Number       int
	Label, About string
	Do           func() tea.Cmd
}

// Menu is a list of choices.
type Menu struct {
	Title string
	// Intro stands above the choices, and Answer below them.
	Intro   []draw.Paragraph
	Answer  string
	Choices []Choice
	// Stays means that choosing does not close it.
	Stays bool

	// search, if set, narrows the choices.
	search *Input
	index  int
	// digits are those typed last.
	digits string
}

// Searchable makes typing narrow a menu.
func Searchable(m *Menu) *Menu {
	m.search = NewInput(longestSearch)
	return m
}

// IsSearchable reports whether letters go to its search.
func (m *Menu) IsSearchable() bool { return m.search != nil }

// shown returns the choices in which each word of the search starts a word. Those that start with the search come first.
func (m *Menu) shown() []Choice {
	if m.search == nil {
		return m.Choices
	}
	wanted := strings.Fields(strings.ToLower(m.search.Value()))
	var starting, containing []Choice
	for _, c := range m.Choices {
		words := " " + strings.ReplaceAll(strings.ToLower(c.Label), "(", "")
		switch {
		case slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(words, " "+word) }):
		case len(wanted) > 0 && strings.HasPrefix(words, " "+wanted[0]):
			starting = append(starting, c)
		default:
			containing = append(containing, c)
		}
	}
	return append(starting, containing...)
}

// Update takes a key, and returns what was chosen, if anything, and whether the menu is still open.
func (m *Menu) Update(key tea.KeyPressMsg, action keymap.Action) (chosen func() tea.Cmd, isOpen bool) {
	isText := m.search != nil && key.Text != ""
	switch step, shown := page.Step(action, pageStep), m.shown(); {
	case key.Code == tea.KeyEnter && len(shown) > 0:
		return shown[m.index].Do, m.Stays
	case key.Code == tea.KeyEnter || key.Code == tea.KeyEscape:
		return nil, false
	case !isText && (action == keymap.Back || action == keymap.Quit):
		return nil, false
	case !isText && step != 0:
		m.Move(step)
	case m.search != nil:
		m.Type(key)
	case len(key.Text) == 1 && key.Text >= "0" && key.Text <= "9":
		m.goToNumber(key.Text)
	}
	return nil, true
}

// Type gives a key or a paste to the search, if there is one.
func (m *Menu) Type(msg tea.Msg) {
	if m.search != nil {
		m.search.Update(msg)
		m.index = 0
	}
}

// Move moves the cursor.
func (m *Menu) Move(by int) {
	m.index = max(min(m.index+by, len(m.shown())-1), 0)
	m.Answer, m.digits = "", ""
}

func (m *Menu) goToNumber(digit string) {
	for _, digits := range []string{m.digits + digit, digit} {
		if i := slices.IndexFunc(m.Choices, func(c Choice) bool { return c.Number > 0 && strconv.Itoa(c.Number) == digits }); i >= 0 {
			m.index, m.digits = i, digits
			return
		}
	}
}

// Over returns a body of a size, with the menu in front of it.
func (m *Menu) Over(t *draw.Theme, body []string, size draw.Size) []string {
	box := draw.Size{Width: min(usualWidth, size.Width), Height: size.Height}
	lines := m.lines(t, box.Inside())
	box.Height = min(len(lines)+2, size.Height)
	framed := t.Frame(draw.Pane{Size: box, Title: []draw.Span{t.Title.Of(m.Title)}, IsFocused: true}, lines)
	front := lipgloss.NewLayer(strings.Join(framed, "\n")).X((size.Width - box.Width) / 2).Y(min((size.Height-box.Height)/2, 2)).Z(1)
	composed := lipgloss.NewCompositor(lipgloss.NewLayer(strings.Join(body, "\n")), front).Render()
	return draw.LinesOf(composed, size)
}

func (m *Menu) lines(t *draw.Theme, size draw.Size) []string {
	const mostChoices = 22
	lines := t.Typeset(m.Intro, size.Width, 2)
	lines = lines[:min(len(lines), size.Height/2)]
	if m.search != nil {
		lines = append(lines, t.Line(3).Add(t.Title, " : ").String()+m.search.Draw(t, size.Width-3))
	}
	var answer []string
	if m.Answer != "" {
		answer = t.Typeset([]draw.Paragraph{{}, t.Strong.Says(m.Answer)}, size.Width, max(size.Height/3, 1))
	}
	shown, room := m.shown(), min(max(size.Height-len(lines)-len(answer), 1), mostChoices)
	first := max(0, min(m.index-room/2, len(shown)-room))
	for i, c := range shown[first:min(first+room, len(shown))] {
		lines = append(lines, drawChoice(t, c, size.Width, first+i == m.index))
	}
	if len(shown) == 0 {
		lines = append(lines, t.Line(size.Width).Add(t.Muted, "     Nothing matches.").String())
	}
	return append(lines, answer...)
}

func drawChoice(t *draw.Theme, c Choice, width int, isSelected bool) string {
	const labelWidth = 40
	l, cursor := t.Line(width), " "
	if isSelected {
		l.Select()
		cursor = t.Cursor
	}
	number := ""
	if c.Number > 0 {
		number = strconv.Itoa(c.Number)
	}
	l.Add(t.Accent, cursor).Right(3, t.Muted, number).Cell(1).Add(t.Plain, c.Label+" ")
	return l.PadTo(width-labelWidth).Add(t.Muted, c.About).String()
}
