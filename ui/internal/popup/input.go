package popup

import (
	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
)

// Input is Bubbles' text input, for one line that may be pasted from anywhere.
type Input struct{ input textinput.Model }

// NewInput returns an empty one that takes so many characters.
func NewInput(most int) *Input {
	input := textinput.New()
	input.Prompt, input.CharLimit = "", most
	input.KeyMap.Paste.SetEnabled(false) // that would run a clipboard tool; the terminal's own paste works
	input.SetStyles(textinput.Styles{})  // whose cursor does not blink, so that an idle console draws nothing
	input.Focus()
	return &Input{input}
}

// Value is what has been typed.
func (in *Input) Value() string { return in.input.Value() }

// SetValue replaces that, and puts the cursor at its end.
func (in *Input) SetValue(value string) {
	in.input.SetValue(text.Clean(value))
	in.input.CursorEnd()
}

// Update takes a key or a paste.
func (in *Input) Update(msg tea.Msg) {
	in.input, _ = in.input.Update(msg)
	if value := in.input.Value(); text.Clean(value) != value {
		in.SetValue(value)
	}
}

// Draw returns the text with its cursor, scrolled to fit a width.
func (in *Input) Draw(t *draw.Theme, width int) string {
	shown := in.input
	shown.SetValue(t.Clean(shown.Value()))
	shown.SetWidth(max(width-1, 1))
	shown.SetCursor(in.input.Position()) // which scrolls to it
	return draw.Exactly(shown.View(), width)
}
