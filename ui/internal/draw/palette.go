package draw

import (
	"image/color"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
)

// hue is one colour, for a dark and for a light background. With 16 colours it is one of the terminal's own.
type hue struct {
	onDark, onLight string
	basic           color.Color
}

var (
	none = lipgloss.NoColor{}

	accent = hue{"#82aaff", "#2456c9", lipgloss.Blue}
	// attention is the only pink, and the only magenta.
	attention = hue{"#ff6ac8", "#c4138a", lipgloss.Magenta}
	live      = hue{"#8bdc8f", "#1c7c34", lipgloss.Green}
	settled   = hue{"#93a4c8", "#4c5f86", none}
	zombie    = hue{"#c9b8a0", "#7a5f3c", lipgloss.Yellow}
	problem   = hue{"#ff8266", "#c9341c", lipgloss.Red}
	caution   = hue{"#ecd174", "#866400", lipgloss.Yellow}
	load      = hue{"#4fd6be", "#067a68", lipgloss.Cyan}
	port      = hue{"#6fd3f5", "#00709c", lipgloss.Cyan}
	branch    = hue{"#b4a5f5", "#6243c2", none}
	muted     = hue{"#868ea3", "#687084", none}
	others    = hue{"#5c647a", "#9aa1b3", none}
	rule      = hue{"#3a4053", "#c6cbd8", lipgloss.BrightBlack}
	focus     = hue{"#55679a", "#8198cf", lipgloss.Blue}
	// paper is the background, where the terminal has not told its own.
	paper = hue{"#16181d", "#ffffff", none}
)

// brighter stands in for those of the 16 that are hard to read on black. Even the bright blue is.
var brighter = map[color.Color]color.Color{
	lipgloss.Blue:    lipgloss.BrightCyan,
	lipgloss.Magenta: lipgloss.BrightMagenta,
	lipgloss.Red:     lipgloss.BrightRed,
	lipgloss.Green:   lipgloss.BrightGreen,
	lipgloss.Yellow:  lipgloss.BrightYellow,
}

// palette turns hues into what one terminal can show.
type palette struct{ Terminal }

func (p palette) hasGreys() bool { return p.Profile >= colorprofile.ANSI256 }

func (p palette) exact(h hue) color.Color {
	return lipgloss.LightDark(p.IsDark)(lipgloss.Color(h.onLight), lipgloss.Color(h.onDark))
}

func (p palette) colour(h hue) color.Color {
	switch {
	case p.Profile < colorprofile.ANSI:
		return none
	case p.Profile == colorprofile.ANSI && p.IsDark && brighter[h.basic] != nil:
		return brighter[h.basic]
	case p.Profile == colorprofile.ANSI:
		return h.basic
	}
	return p.Profile.Convert(p.exact(h))
}

func (p palette) ink(h hue) lipgloss.Style { return lipgloss.NewStyle().Foreground(p.colour(h)) }

func (p palette) badge(h hue) lipgloss.Style { return p.ink(h).Bold(true).Reverse(true) }

func (p palette) grey(h hue) lipgloss.Style {
	if !p.hasGreys() {
		return lipgloss.NewStyle().Faint(true)
	}
	return p.ink(h)
}

// tint returns the background with a share of a hue mixed in.
func (p palette) tint(h hue, share float64) color.Color {
	const steps = 50
	background := p.Background
	if background == nil {
		background = p.exact(paper)
	}
	return lipgloss.Blend1D(steps+1, background, p.exact(h))[int(share*steps)]
}

func (p palette) band() lipgloss.Style {
	if p.Profile < colorprofile.TrueColor {
		return lipgloss.NewStyle() // no grey of the 256 is sure to be near enough to the background
	}
	return lipgloss.NewStyle().Background(p.tint(settled, 0.08))
}

func (p palette) selection() lipgloss.Style {
	switch p.Profile {
	case colorprofile.TrueColor:
		return lipgloss.NewStyle().Background(p.tint(accent, 0.22))
	case colorprofile.ANSI256:
		return lipgloss.NewStyle().Background(lipgloss.LightDark(p.IsDark)(lipgloss.ANSIColor(254), lipgloss.ANSIColor(237)))
	}
	return lipgloss.NewStyle().Reverse(true)
}
