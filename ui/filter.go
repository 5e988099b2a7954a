package ui

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/popup"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

const maxFilter = 200

// filterBar is the filter as it is typed. It keeps the last good one in force while what is typed is none.
type filterBar struct {
	state     *state.State
	input     *popup.Input
	isFocused bool
	// mistake says why what is typed is not the filter in force.
	mistake error
}

// newFilterBar takes one character too many, so that a longer filter is refused and never cut.
func newFilterBar(s *state.State) *filterBar {
	return &filterBar{state: s, input: popup.NewInput(maxFilter + 1)}
}

// edits reports whether a key is for the text of the filter.
func edits(key tea.KeyPressMsg, action keymap.Action) bool {
	if key.Text != "" || action == "" {
		return true
	}
	return slices.Contains([]string{"left", "right", "tab", "backspace", "ctrl+u", "ctrl+w"}, key.String())
}

func (b *filterBar) isEmpty() bool { return b.input.Value() == "" }

func (b *filterBar) clear() {
	b.isFocused = false
	b.set("")
}

func (b *filterBar) set(typed string) {
	b.input.SetValue(typed)
	b.parse()
}

// update takes a key or a paste.
func (b *filterBar) update(msg tea.Msg) {
	if key, isKey := msg.(tea.KeyPressMsg); isKey && key.Code == tea.KeyTab {
		b.input.SetValue(completeWord(b.input.Value()))
	} else {
		b.input.Update(msg)
	}
	b.parse()
}

// completeWord finishes the last word, if only one word of the language starts so.
func completeWord(typed string) string {
	start := strings.LastIndexAny(typed, " !") + 1
	words := filter.Words()
	if strings.Contains(typed[start:], ":") {
		words = filter.ProblemWords()
	}
	fits := slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed[start:]) })
	if len(fits) != 1 {
		return typed
	}
	return typed[:start] + fits[0]
}

func (b *filterBar) parse() {
	parsed, err := filter.Parse(b.input.Value())
	if utf8.RuneCountInString(b.input.Value()) > maxFilter {
		err = fmt.Errorf("a filter here can have %d characters at most", maxFilter)
	}
	if err == nil && b.state.HasListing {
		err = parsed.Check(b.state.Listing)
	}
	b.mistake = err
	if err == nil {
		b.state.Filter = parsed
	}
}

// lines returns its line, if there is anything to show.
func (b *filterBar) lines(width int) []string {
	const prompt = " / "
	s, t := b.state, b.state.Theme
	if !b.isFocused && b.isEmpty() {
		return nil
	}
	remark := t.Muted.Of("")
	switch {
	case b.mistake != nil:
		remark = t.Caution.Of("  " + view.Cause(b.mistake))
	case !b.isFocused:
		remark.Text = "   " + s.Key(keymap.SelectAll) + " selects the matches, " + s.Key(keymap.Back) + " clears the filter"
	}
	room := width - len(prompt)
	typedWidth := min(t.Cells(b.input.Value())+2, max(room-t.Width(remark), room/2))
	typed := t.Line(typedWidth).Add(t.Strong, b.input.Value()).String()
	if b.isFocused {
		typed = b.input.Draw(t, typedWidth)
	}
	return []string{t.Line(len(prompt)).Add(t.Title, prompt).String() + typed + t.Line(room-typedWidth, remark).String()}
}
