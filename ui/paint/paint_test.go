package paint

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

func screenOf(e *vt.Emulator) string {
	var lines []string
	for line := range strings.Lines(e.String()) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	return strings.TrimRight(strings.Join(lines, "\n"), "\n")
}

func TestAnyScreenCanFollowAnyOther(t *testing.T) {
	const width, height = 8, 5
	pieces := []string{"", "a", "12345678", "漢字漢字", "\x1b[1mbold\x1b[m", "a  b"}
	emulator, random := vt.NewEmulator(width, height), rand.New(rand.NewPCG(1, 1))
	p := New(emulator, false)
	p.Enter()
	p.Clear(height)
	for range 500 {
		lines := make([]string, random.IntN(height+3))
		for i := range lines {
			lines[i] = pieces[random.IntN(len(pieces))]
		}
		p.Paint(lines)
		want := strings.TrimRight(ansi.Strip(strings.Join(lines[:min(len(lines), height)], "\n")), "\n")
		if got := screenOf(emulator); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyChangedLinesAreWritten(t *testing.T) {
	var out bytes.Buffer
	p := New(&out, false)
	p.Clear(2)
	p.Paint([]string{"same", "old"})
	out.Reset()
	if p.Paint([]string{"same", "old"}); out.Len() != 0 {
		t.Errorf("an unchanged screen wrote %q", &out)
	}
	if p.Paint([]string{"same", "new"}); strings.Contains(out.String(), "same") || !strings.Contains(out.String(), "new") {
		t.Errorf("one changed line wrote %q", &out)
	}
}

func TestModesAreSetAgainAndGivenBack(t *testing.T) {
	emulator, modes := vt.NewEmulator(8, 2), map[ansi.Mode]bool{}
	emulator.SetCallbacks(vt.Callbacks{
		EnableMode:  func(mode ansi.Mode) { modes[mode] = true },
		DisableMode: func(mode ansi.Mode) { modes[mode] = false },
	})
	_, _ = io.WriteString(emulator, "$ agtree")
	p := New(emulator, true)
	p.Enter()
	p.Clear(2)
	p.Paint([]string{"console"})

	_, _ = io.WriteString(emulator, ansi.ResetModeBracketedPaste+ansi.EraseEntireScreen) // as a shell does meanwhile
	p.Enter()
	if p.Paint([]string{"console"}); !modes[ansi.ModeBracketedPaste] || !modes[ansi.ModeMouseNormal] || screenOf(emulator) != "console" {
		t.Errorf("after a resume: %v, and %q", modes, screenOf(emulator))
	}
	if p.Leave(); modes[ansi.ModeBracketedPaste] || modes[ansi.ModeMouseNormal] || !modes[ansi.ModeAutoWrap] || screenOf(emulator) != "$ agtree" {
		t.Errorf("after leaving: %v, and %q", modes, screenOf(emulator))
	}
}
