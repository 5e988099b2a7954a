package ui

import (
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
)

const (
	// Below these the plan does not fit, so the keys that change processes are off.
	minWidth, minHeight = 40, 10
	// headerLines are the tabs and the gauges, and footerLines the plan and the hints.
	headerLines, footerLines = 2, 2
	// The detail pane stands at the side of a body that has this size.
	sideWidth, sideHeight = 140, 14
	// leastPanel is the lowest pane below the rows that is of any use, and usualPanel the one that a high body always has.
	leastPanel, usualPanel = 7, 9
	// A body this high always has the detail pane, or with that at its side the charts.
	alwaysDetailFrom, alwaysChartsFrom = 26, 32
	// Room below the rows that is this high has both.
	bothFrom = 24
)

func isTooSmall(screen draw.Size) bool { return screen.Width < minWidth || screen.Height < minHeight }

// bodySize is the room between the header and the footer, while there is no message.
func bodySize(screen draw.Size) draw.Size {
	return draw.Size{Width: max(screen.Width, minWidth), Height: max(screen.Height, minHeight) - headerLines - footerLines}
}

// layout is the sizes of the parts of the body. A part that is not there has no height.
type layout struct {
	rows draw.Size
	// The detail is at the side or below the rows. If it is neither, summary is the one line that stands for it.
	side, below, summary draw.Size
	charts               draw.Size
}

// arrange gives the rows the lines that they need, as far as a body has them, and the rest to the detail and the charts.
func (v *views) arrange(body draw.Size, needed int) layout {
	if v.hidesPane {
		return layout{rows: body}
	}
	var l layout
	placement, least := v.open.Placement(), 0
	switch {
	case placement == rows.AnySide && body.Width >= sideWidth && body.Height >= sideHeight:
		l.side = draw.Size{Width: min(body.Width*32/100, 72), Height: body.Height}
		body.Width -= l.side.Width
		if body.Height >= alwaysChartsFrom {
			least = usualPanel
		}
	case placement == rows.LowerHalf:
		least = body.Height / 2
	case body.Height >= alwaysDetailFrom:
		least = usualPanel
	}
	spare := draw.Size{Width: body.Width, Height: max(body.Height-needed, least)}
	switch hasSide := l.side.Width > 0; {
	case spare.Height < leastPanel && hasSide:
	case spare.Height < leastPanel:
		l.summary = draw.Size{Width: body.Width, Height: 1}
	case hasSide:
		l.charts = spare
	case spare.Height >= bothFrom && !v.isOpen(keymap.ViewHistory):
		l.below = draw.Size{Width: body.Width, Height: 16}
		l.charts = draw.Size{Width: body.Width, Height: spare.Height - l.below.Height}
	default:
		l.below = spare
	}
	l.rows = draw.Size{Width: body.Width, Height: body.Height - l.below.Height - l.summary.Height - l.charts.Height}
	return l
}

// without takes some lines for messages, from the lowest part that can spare them.
func (l layout) without(lines int) layout {
	const leastLeft = 4
	if l.side.Width > 0 {
		l.side.Height -= lines
	}
	for _, part := range []*draw.Size{&l.charts, &l.below} {
		if part.Height-lines >= leastLeft {
			part.Height -= lines
			return l
		}
	}
	l.rows.Height -= lines
	return l
}
