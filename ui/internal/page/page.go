// Package page is a screen of text in place of a view, which scrolls: the help, the full detail, or the log.
package page

import (
	"fmt"

	"charm.land/bubbles/v2/viewport"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
)

// Model is one open page.
type Model struct {
	// Opener is the action that opened it.
	Opener keymap.Action

	title string
	// lines makes its text for a width. It is asked again for each frame, so that the page stays current.
	lines    func(width int) []string
	viewport viewport.Model
}

// New returns a page, at its top.
func New(opener keymap.Action, title string, lines func(width int) []string) *Model {
	return &Model{Opener: opener, title: title, lines: lines, viewport: viewport.New()}
}

// Show replaces what makes its text.
func (m *Model) Show(lines func(width int) []string) { m.lines = lines }

// Scroll moves down by some lines, or up.
func (m *Model) Scroll(by int) { m.viewport.SetYOffset(m.viewport.YOffset() + by) }

// Step returns how many lines an action moves in a list of which so many are in sight, or 0.
func Step(action keymap.Action, inSight int) int {
	const far = 1 << 20
	return map[keymap.Action]int{
		keymap.Up: -1, keymap.Down: 1, keymap.PageUp: -inSight, keymap.PageDown: inSight, keymap.Top: -far, keymap.Bottom: far,
	}[action]
}

// Layout gives it its size, and its text as of now.
func (m *Model) Layout(size draw.Size) {
	inside := size.Inside()
	m.viewport.SetWidth(inside.Width)
	m.viewport.SetHeight(inside.Height)
	m.viewport.SetContentLines(m.lines(inside.Width))
	m.Scroll(0)
}

// Draw returns it in its pane.
func (m *Model) Draw(t *draw.Theme, size draw.Size) []string {
	pane := draw.Pane{Size: size, Title: []draw.Span{t.Title.Of(m.title)}, IsFocused: true}
	if !m.viewport.AtBottom() {
		pane.Foot = []draw.Span{t.Muted.Of(fmt.Sprintf("%.0f%%, more below", 100*m.viewport.ScrollPercent()))}
	}
	return t.Frame(pane, draw.LinesOf(m.viewport.View(), size.Inside()))
}
