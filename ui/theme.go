package ui

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

// style is an escape sequence, prepared once: rendering each cell through Lip
// Gloss costs half as much again.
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
	spark                                                 []string
	keys                                                  map[string]string
}

var (
	unicodeGlyphs = glyphs{
		cursor: "▌", pick: "◆", open: "▾", closed: "▸", ellipsis: "…", times: "×", dot: "·",
		branch: "├", lastBranch: "└", trunk: "│", limb: "─", loose: "╌",
		across: "─", down: "│", teeDown: "┬", teeUp: "┴", teeLeft: "┤",
		live: "●", settled: "○", unknown: "?", zombie: "✝", service: "◦", leftover: "!",
		suspect: "~", spared: "◇", stopping: "◐", done: "✓", failed: "✗", full: "█", hollow: "░",
		spark: strings.Split("▁▂▃▄▅▆▇█", ""),
		keys:  map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→"},
	}
	asciiGlyphs = glyphs{
		cursor: ">", pick: "*", open: "v", closed: "+", ellipsis: "~", times: "x", dot: "-",
		branch: "|", lastBranch: "`", trunk: "|", limb: "-", loose: ".",
		across: "-", down: "|", teeDown: "+", teeUp: "+", teeLeft: "+",
		live: "*", settled: "o", unknown: "?", zombie: "Z", service: ".", leftover: "!",
		suspect: "~", spared: "=", stopping: "%", done: "+", failed: "x", full: "#", hollow: ".",
		spark: strings.Split("_.-=+*#@", ""),
	}
)

func newTheme(dark bool, profile colorprofile.Profile, ascii bool) *theme {
	// With 16 colours the terminal's own palette is used, since that suits its background.
	pick := func(onDark, onLight, basic string) string {
		switch {
		case profile < colorprofile.ANSI:
			return ""
		case profile == colorprofile.ANSI:
			return basic
		case dark:
			return onDark
		}
		return onLight
	}
	base := lipgloss.NewStyle()
	colour := func(onDark, onLight, basic string) lipgloss.Style {
		return base.Foreground(lipgloss.Color(pick(onDark, onLight, basic)))
	}
	accent := colour("111", "26", "4")
	t := &theme{
		strong: prepare(base.Bold(true)), accent: prepare(accent), title: prepare(accent.Bold(true)), key: prepare(accent.Bold(true)),
		badge: prepare(accent.Bold(true).Reverse(true)),
		faint: prepare(colour("245", "242", "")), rule: prepare(colour("239", "250", "")),
		good: prepare(colour("114", "28", "2")), calm: prepare(colour("110", "24", "6")),
		warn: prepare(colour("215", "130", "3")), bad: prepare(colour("204", "160", "1")),
		odd: prepare(colour("176", "127", "5")), port: prepare(colour("80", "30", "6")),
		selection: prepare(base.Background(lipgloss.Color(pick("237", "254", "")))),
		ascii:     ascii, glyphs: unicodeGlyphs,
	}
	if profile < colorprofile.ANSI256 {
		t.faint, t.rule = prepare(base.Faint(true)), prepare(base.Faint(true))
		t.selection, t.inverse = prepare(base.Reverse(true)), true
	}
	if ascii {
		t.glyphs = asciiGlyphs
	}
	return t
}

func prepare(s lipgloss.Style) style {
	sequence, _, _ := strings.Cut(s.Render("@"), "@")
	return style(sequence)
}

// lightByEnvironment reads COLORFGBG, such as "0;15", for terminals that do not answer when asked.
func lightByEnvironment(colours string) bool {
	return strings.HasSuffix(colours, ";15") || strings.HasSuffix(colours, ";7")
}
