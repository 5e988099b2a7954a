// Package paint draws whole screens on a terminal, by writing the lines that changed.
//
// Its one rule: it does nothing between screens. That is what it saves over Bubble
// Tea's renderer, whose frame timer and cell buffer cost more than reading a
// thousand processes does; `make bench` measures both.
package paint

import (
	"bytes"
	"io"

	"github.com/charmbracelet/x/ansi"
)

const (
	enterModes = ansi.SetModeAltScreenSaveCursor + ansi.HideCursor + ansi.ResetModeAutoWrap + ansi.SetModeBracketedPaste
	leaveModes = ansi.ResetModeSynchronizedOutput + ansi.ResetStyle + ansi.ResetModeBracketedPaste + ansi.SetModeAutoWrap + ansi.ShowCursor + ansi.ResetModeAltScreenSaveCursor
	enterMouse = ansi.SetModeMouseNormal + ansi.SetModeMouseExtSgr
	leaveMouse = ansi.ResetModeMouseExtSgr + ansi.ResetModeMouseNormal
)

// Painter owns a terminal's screen, from Enter to Leave. It ignores a failure
// to write: that means a hang-up, which its user hears of by itself.
type Painter struct {
	out          io.Writer
	enter, leave string
	entered      bool
	shown        []string
	// frame is kept for its room.
	frame bytes.Buffer
}

// New returns a Painter, which asks for mouse events too if mouse is set.
func New(out io.Writer, mouse bool) *Painter {
	if mouse {
		return &Painter{out: out, enter: enterModes + enterMouse, leave: leaveMouse + leaveModes}
	}
	return &Painter{out: out, enter: enterModes, leave: leaveModes}
}

// Enter sets every mode, also when it has before: another program may have had the terminal since.
func (p *Painter) Enter() {
	if p.entered {
		p.write(ansi.ResetModeAltScreenSaveCursor) // or the cursor would be saved over the shell's
	}
	p.write(p.enter)
	p.entered = true
	p.Clear(len(p.shown))
}

// Leave gives the terminal back as it was.
func (p *Painter) Leave() {
	if p.entered {
		p.write(p.leave)
	}
	p.entered = false
}

// Leaving returns what Leave writes.
func (p *Painter) Leaving() string { return p.leave }

// Clear empties a screen that has this many lines now.
func (p *Painter) Clear(height int) {
	p.write(ansi.EraseEntireScreen)
	p.shown = make([]string, height)
}

// Paint shows lines, each of which must fit, in one write.
func (p *Painter) Paint(lines []string) {
	p.frame.Reset()
	p.frame.WriteString(ansi.SetModeSynchronizedOutput)
	hasChanged := false
	for y := range p.shown {
		line := ""
		if y < len(lines) {
			line = lines[y]
		}
		if line != p.shown[y] {
			// Erased first: in the last column, erasing afterwards would take the last cell too.
			p.frame.WriteString(ansi.CursorPosition(1, y+1) + ansi.EraseLineRight)
			p.frame.WriteString(line)
			p.shown[y], hasChanged = line, true
		}
	}
	if hasChanged {
		p.frame.WriteString(ansi.ResetModeSynchronizedOutput)
		_, _ = p.out.Write(p.frame.Bytes())
	}
}

func (p *Painter) write(s string) { _, _ = io.WriteString(p.out, s) }
