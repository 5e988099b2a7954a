package ui

import (
	"image/color"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/agtree/agtree/ui/internal/hidetmux"
	"github.com/agtree/agtree/view"

	"github.com/charmbracelet/colorprofile"

	"github.com/agtree/agtree/internal/text"
)

// Lip Gloss has been initialized by now.
func init() { hidetmux.Restore() }

// style is an escape sequence, prepared once.
type style string

// theme is the colours and glyphs for one terminal.
type theme struct {
	plain, strong, faint, rule, accent, title, key, badge style
	good, calm, warn, bad, odd, port                      style
	// selection is laid under the selected row. If it is inverse, it replaces all other styles there.
	selection style
	inverse   bool
	ascii     bool
	glyphs
}

type glyphs struct {
	cursor, pick, open, closed, ellipsis, times, dot      string
	branch, lastBranch, trunk, limb, loose                string
	across, down, teeDown, teeUp, teeLeft                 string
	live, settled, unknown, zombie, service, leftover     string
	suspect, spared, stopping, done, failed, full, hollow string
	waiting, link, gitBranch, paused                      string
	spark                                                 []string
	keys                                                  map[string]string
}

var (
	unicodeGlyphs = glyphs{
		cursor: "▌", pick: "■", open: "▾", closed: "▸", ellipsis: "…", times: "×", dot: "·",
		branch: "├", lastBranch: "└", trunk: "│", limb: "─", loose: "╌",
		across: "─", down: "│", teeDown: "┬", teeUp: "┴", teeLeft: "┤",
		live: "●", settled: "○", unknown: "?", zombie: "✝", service: "◦", leftover: "!",
		waiting: "◆", link: "›", gitBranch: "⎇ ", paused: "‖",
		suspect: "~", spared: "◇", stopping: "◐", done: "✓", failed: "✗", full: "█", hollow: "░",
		spark: text.Levels(false),
		keys:  map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→"},
	}
	asciiGlyphs = glyphs{
		cursor: ">", pick: "*", open: "v", closed: "+", ellipsis: "~", times: "x", dot: "-",
		branch: "|", lastBranch: "`", trunk: "|", limb: "-", loose: ".",
		across: "-", down: "|", teeDown: "+", teeUp: "+", teeLeft: "+",
		live: "*", settled: "o", unknown: "?", zombie: "Z", service: ".", leftover: "!",
		waiting: "@", link: ">", gitBranch: "#", paused: "T",
		suspect: "~", spared: "=", stopping: "%", done: "+", failed: "x", full: "#", hollow: ".",
		spark: text.Levels(true),
	}
)

// palette has the styles of one terminal, by their roles.
type palette struct {
	strong, faint, rule, accent, title, badge lipgloss.Style
	good, calm, warn, bad, odd, port          lipgloss.Style
	selection                                 lipgloss.Style
}

func newPalette(dark bool, profile colorprofile.Profile) palette {
	plain, byBackground := lipgloss.NewStyle(), lipgloss.LightDark(dark)
	// With 16 colours the terminal's own palette is used, since that suits its background.
	colour := func(onLight, onDark lipgloss.ANSIColor, basic color.Color) lipgloss.Style {
		switch {
		case profile < colorprofile.ANSI:
			return plain
		case profile == colorprofile.ANSI:
			return plain.Foreground(basic)
		}
		return plain.Foreground(byBackground(onLight, onDark))
	}
	accent := colour(26, 111, lipgloss.Blue)
	p := palette{
		strong:    plain.Bold(true),
		faint:     colour(242, 245, lipgloss.Black),
		rule:      colour(250, 239, lipgloss.Black),
		accent:    accent,
		title:     accent.Bold(true),
		badge:     accent.Bold(true).Reverse(true),
		good:      colour(28, 114, lipgloss.Green),
		calm:      colour(24, 110, lipgloss.Cyan),
		warn:      colour(130, 215, lipgloss.Yellow),
		bad:       colour(160, 204, lipgloss.Red),
		odd:       colour(127, 176, lipgloss.Magenta),
		port:      colour(30, 80, lipgloss.Cyan),
		selection: plain.Background(byBackground(lipgloss.ANSIColor(254), lipgloss.ANSIColor(237))),
	}
	if profile < colorprofile.ANSI256 { // which has no greys
		p.faint, p.rule = plain.Faint(true), plain.Faint(true)
		p.selection = plain.Reverse(true)
	}
	return p
}

func newTheme(dark bool, profile colorprofile.Profile, ascii bool) *theme {
	p := newPalette(dark, profile)
	t := &theme{
		strong: prepare(p.strong), faint: prepare(p.faint), rule: prepare(p.rule),
		accent: prepare(p.accent), title: prepare(p.title), key: prepare(p.title), badge: prepare(p.badge),
		good: prepare(p.good), calm: prepare(p.calm), warn: prepare(p.warn), bad: prepare(p.bad),
		odd: prepare(p.odd), port: prepare(p.port),
		selection: prepare(p.selection), inverse: p.selection.GetReverse(),
		ascii: ascii, glyphs: unicodeGlyphs,
	}
	if ascii {
		t.glyphs = asciiGlyphs
	}
	return t
}

// prepare returns what a style puts before its text. Rendering each cell through Lip Gloss would be far slower.
func prepare(s lipgloss.Style) style {
	const sample = "@"
	prefix, _, _ := strings.Cut(s.Render(sample), sample)
	return style(prefix)
}

func (t *theme) tone(tone view.Tone) style {
	return [...]style{
		view.Plain: t.plain, view.Faint: t.faint, view.Accent: t.accent, view.Good: t.good, view.Warn: t.warn, view.Bad: t.bad,
	}[tone]
}

// lightByEnvironment reads COLORFGBG, such as "0;15", for terminals that do not answer when asked.
func lightByEnvironment(colours string) bool {
	return strings.HasSuffix(colours, ";15") || strings.HasSuffix(colours, ";7")
}
