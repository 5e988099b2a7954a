package draw

import "github.com/agtree/agtree/internal/text"

// Glyphs are the symbols of a theme. Each takes one cell, but GitBranch.
type Glyphs struct {
	Cursor, Pick, Open, Closed, Ellipsis, Times, Dot string
	Fork, LastFork, Trunk, Limb, LooseLimb, Across   string
	Then, GitBranch, NewLine, Rising, Falling        string

	IsLive, IsSettled, IsUnknown, IsZombie, IsService string
	IsLeftover, IsSuspect, IsSpared, IsPaused         string
	IsStopping, Asks, IsDone, Failed, IsWrong         string

	// Shades tell the parts of a bar apart where colour cannot. The last is its empty part.
	Shades [4]string
	levels []string
	keys   map[string]string
}

var (
	unicodeGlyphs = Glyphs{
		Cursor: "▌", Pick: "■", Open: "▾", Closed: "▸", Ellipsis: "…", Times: "×", Dot: "·",
		Fork: "├", LastFork: "└", Trunk: "│", Limb: "─", LooseLimb: "╌", Across: "─",
		Then: "›", GitBranch: "⎇ ", NewLine: "↵", Rising: "▴", Falling: "▾",
		IsLive: "●", IsSettled: "○", IsUnknown: "?", IsZombie: "✝", IsService: "◦",
		IsLeftover: "!", IsSuspect: "~", IsSpared: "◇", IsPaused: "‖",
		IsStopping: "◐", Asks: "◆", IsDone: "✓", Failed: "✗", IsWrong: "▲",
		Shades: [4]string{"■", "■", "■", "·"},
		levels: text.Levels(false),
		keys:   map[string]string{"up": "↑", "down": "↓", "left": "←", "right": "→"},
	}
	plainShades = [4]string{"█", "▒", "░", "·"}
	asciiGlyphs = Glyphs{
		Cursor: ">", Pick: "*", Open: "v", Closed: "+", Ellipsis: "~", Times: "x", Dot: "-",
		Fork: "|", LastFork: "`", Trunk: "|", Limb: "-", LooseLimb: ".", Across: "-",
		Then: ">", GitBranch: "#", NewLine: `\n`, Rising: "^", Falling: "v",
		IsLive: "*", IsSettled: "o", IsUnknown: "?", IsZombie: "Z", IsService: ".",
		IsLeftover: "!", IsSuspect: "~", IsSpared: "=", IsPaused: "T",
		IsStopping: "%", Asks: "@", IsDone: "+", Failed: "x", IsWrong: "!",
		Shades: [4]string{"#", "x", "=", "."},
		levels: text.Levels(true),
	}
)

// KeyName returns the symbol of a key that has one, and otherwise its name.
func (g *Glyphs) KeyName(key string) string {
	if symbol, hasOne := g.keys[key]; hasOne {
		return symbol
	}
	return key
}
