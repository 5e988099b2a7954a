package ui

import (
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
)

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
		waiting: "◆", link: "›", gitBranch: "⎇ ", paused: "‖", suspect: "~", spared: "◇", stopping: "◐", done: "✓", failed: "✗", full: "█", hollow: "░",
		spark: text.Levels(false),
		keys:  map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→"},
	}
	asciiGlyphs = glyphs{
		cursor: ">", pick: "*", open: "v", closed: "+", ellipsis: "~", times: "x", dot: "-",
		branch: "|", lastBranch: "`", trunk: "|", limb: "-", loose: ".",
		across: "-", down: "|", teeDown: "+", teeUp: "+", teeLeft: "+",
		live: "*", settled: "o", unknown: "?", zombie: "Z", service: ".", leftover: "!",
		waiting: "@", link: ">", gitBranch: "#", paused: "T", suspect: "~", spared: "=", stopping: "%", done: "+", failed: "x", full: "#", hollow: ".",
		spark: text.Levels(true),
	}
)

func newTheme(dark bool, profile colorprofile.Profile, ascii bool) *theme {
	// With 16 colours the terminal's own palette is used, since that suits its background.
	colour := func(onDark, onLight ansi.IndexedColor, basic ansi.BasicColor) ansi.Style {
		switch {
		case profile < colorprofile.ANSI:
			return nil
		case profile == colorprofile.ANSI:
			return ansi.Style{}.ForegroundColor(basic)
		case dark:
			return ansi.Style{}.ForegroundColor(onDark)
		}
		return ansi.Style{}.ForegroundColor(onLight)
	}
	var base ansi.Style
	accent, shade := colour(111, 26, ansi.Blue), ansi.IndexedColor(254)
	if dark {
		shade = 237
	}
	t := &theme{
		strong: prepare(base.Bold()), accent: prepare(accent), title: prepare(accent.Bold()), key: prepare(accent.Bold()),
		badge: prepare(accent.Bold().Reverse(true)),
		faint: prepare(colour(245, 242, 0)), rule: prepare(colour(239, 250, 0)),
		good: prepare(colour(114, 28, ansi.Green)), calm: prepare(colour(110, 24, ansi.Cyan)),
		warn: prepare(colour(215, 130, ansi.Yellow)), bad: prepare(colour(204, 160, ansi.Red)),
		odd: prepare(colour(176, 127, ansi.Magenta)), port: prepare(colour(80, 30, ansi.Cyan)),
		selection: prepare(base.BackgroundColor(shade)),
		ascii:     ascii, glyphs: unicodeGlyphs,
	}
	if profile < colorprofile.ANSI256 {
		t.faint, t.rule = prepare(base.Faint()), prepare(base.Faint())
		t.selection, t.inverse = prepare(base.Reverse(true)), true
	}
	if ascii {
		t.glyphs = asciiGlyphs
	}
	return t
}

func prepare(s ansi.Style) style {
	if len(s) == 0 {
		return ""
	}
	return style(s.String())
}

// lightByEnvironment reads COLORFGBG, such as "0;15", for terminals that do not answer when asked.
func lightByEnvironment(colours string) bool {
	return strings.HasSuffix(colours, ";15") || strings.HasSuffix(colours, ";7")
}
