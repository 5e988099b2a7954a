// Package draw makes the lines of the console: its colours, glyphs, panes and graphs.
//
// Its one rule: all text reaches a line through Line.Add, which cleans it and cuts it to fit.
package draw

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/ui/internal/hidetmux"
	"github.com/agtree/agtree/view"
)

// Lip Gloss has been initialized by now.
func init() { hidetmux.Restore() }

// Terminal is what a theme must suit.
type Terminal struct {
	Profile colorprofile.Profile
	IsDark  bool
	// Background is nil unless the terminal has told it.
	Background color.Color
	ASCII      bool
}

// Style is what a Lip Gloss style puts before its text, prepared once. Rendering each cell through Lip Gloss would be far slower.
type Style string

// Theme is the styles and glyphs for one terminal. Each style is named for its role.
type Theme struct {
	Plain, Strong, Muted, Rule, Accent, Title Style
	// Attention and its badge are only for an agent that needs its user.
	Attention, AttentionBadge Style
	Live, Settled, Zombie     Style
	Problem, Caution, Success Style
	Load, Port, Branch        Style
	// The memory of agents, of their problems, and of all else.
	Used, Wasted, Others Style
	// Band is laid under an agent's row, and Selection under the selected one.
	Band, Selection Style
	Glyphs
	// Gloss has the styles that Lip Gloss and Bubbles render by themselves.
	Gloss Gloss

	terminal Terminal
	palette  palette
	// isInverse means that the selection replaces every other style on its line.
	isInverse bool
	borders   map[borderKey]border
	fades     map[fadeKey][]Style
}

// Gloss is some roles as Lip Gloss styles.
type Gloss struct {
	Plain, Muted, Key, Problem lipgloss.Style
	Logo, Tab, OpenTab         lipgloss.Style
	pane, focusedPane          lipgloss.Style
}

// NewTheme returns the theme for a terminal.
func NewTheme(terminal Terminal) *Theme {
	p := palette{terminal}
	t := &Theme{
		Glyphs: unicodeGlyphs, terminal: terminal, palette: p, isInverse: !p.hasGreys(),
		borders: map[borderKey]border{}, fades: map[fadeKey][]Style{},

		Strong: prepare(lipgloss.NewStyle().Bold(true)), Muted: prepare(p.grey(muted)), Rule: prepare(p.grey(rule)),
		Accent: prepare(p.ink(accent)), Title: prepare(p.ink(accent).Bold(true)),
		Attention: prepare(p.ink(attention).Bold(true)), AttentionBadge: prepare(p.badge(attention)),
		Live: prepare(p.ink(live)), Settled: prepare(p.ink(settled)), Zombie: prepare(p.ink(zombie)),
		Problem: prepare(p.ink(problem)), Caution: prepare(p.ink(caution)), Success: prepare(p.ink(live)),
		Load: prepare(p.ink(load)), Port: prepare(p.ink(port)), Branch: prepare(p.ink(branch)),
		Used: prepare(p.ink(accent)), Wasted: prepare(p.ink(problem)), Others: prepare(p.grey(others)),
		Band: prepare(p.band()), Selection: prepare(p.selection()),
	}
	border := lipgloss.RoundedBorder()
	if terminal.ASCII {
		t.Glyphs, border = asciiGlyphs, lipgloss.ASCIIBorder()
	}
	if terminal.Profile < colorprofile.ANSI && !terminal.ASCII {
		t.Shades = plainShades
	}
	t.Gloss = Gloss{
		Muted: p.grey(muted), Key: p.ink(accent).Bold(true), Problem: p.ink(problem),
		Logo: p.badge(accent).Padding(0, 1), Tab: p.grey(muted).Padding(0, 1), OpenTab: p.selection().Bold(true).Padding(0, 1),
		pane:        lipgloss.NewStyle().Border(border).BorderForeground(p.colour(rule)),
		focusedPane: lipgloss.NewStyle().Border(border).BorderForeground(p.colour(focus)),
	}
	return t
}

func prepare(s lipgloss.Style) Style {
	const sample = "@"
	prefix, _, _ := strings.Cut(s.Render(sample), sample)
	return Style(prefix)
}

// Tone returns the style of a tone.
func (t *Theme) Tone(tone view.Tone) Style {
	return [...]Style{
		view.Plain: t.Plain, view.Faint: t.Muted, view.Accent: t.Accent, view.Good: t.Success,
		view.Warn: t.Caution, view.Bad: t.Problem, view.Loaded: t.Load,
	}[tone]
}
