package ui

import (
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	madeup "github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

var hostileText = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"\x1b[2J", "\x1b]0;title\a", "\n", "\r", "\t", "\x00", "\x7f", "\u009b", "\xff", "\u202e", "漢字", "👩‍👩‍👧", "❤️", "🇩🇪", "e\u0301", " ", "/", "-",
	strings.Repeat("wide界", 60),
})), 0, 6), func(parts []string) string { return strings.Join(parts, "") })

var hostileMachine = rapid.Custom(func(t *rapid.T) (processes []proctable.Process) {
	for pid := range rapid.IntRange(0, 25).Draw(t, "count") {
		command := rapid.SampledFrom([]string{"claude", "codex --managed-daemon", "tmux", "sh -c", "helper", "helper", "", ""}).Draw(t, "command")
		marker := rapid.SampledFrom([]string{"X=", "CLAUDE_PID=2", "CLAUDECODE=", "CODEX_THREAD_ID="}).Draw(t, "marker")
		p := proc(pid+2, rapid.IntRange(1, pid+1).Draw(t, "parent"), command, madeup.Env(marker+hostileText.Draw(t, "value")))
		if command == "" || command == "sh -c" {
			p.Name, p.Argv = hostileText.Draw(t, "name"), append(strings.Fields(command), hostileText.Draw(t, "argument"))
		}
		p.RSS, p.Load = rapid.Int64Range(0, 1<<44).Draw(t, "memory"), rapid.Float32Range(0, 300).Draw(t, "load")
		if rapid.IntRange(0, 9).Draw(t, "dead") == 9 {
			madeup.Zombie(&p)
		}
		processes = append(processes, p)
	}
	return processes
})

var hostileAct = rapid.Custom(func(t *rapid.T) func(*operator) {
	send := func(msg tea.Msg) func(*operator) { return func(o *operator) { o.Update(msg) } }
	text := hostileText.Draw(t, "text")
	switch rapid.IntRange(0, 11).Draw(t, "act") {
	case 0:
		return send(tea.WindowSizeMsg{Width: rapid.IntRange(0, 220).Draw(t, "width"), Height: rapid.IntRange(0, 50).Draw(t, "height")})
	case 1:
		processes := hostileMachine.Draw(t, "machine")
		return func(o *operator) { o.see(processes...) }
	case 2:
		return send(tea.PasteMsg{Content: text})
	case 3:
		return send(tea.MouseClickMsg{X: rapid.IntRange(0, 220).Draw(t, "x"), Y: rapid.IntRange(0, 50).Draw(t, "y"), Button: tea.MouseLeft})
	case 4:
		report := &view.Report{Target: text, Notes: []string{text}, Processes: []view.Entry{{Command: text, Detail: text}}}
		return func(o *operator) {
			o.stops.results, o.page.reports, o.detail, o.warning = []*view.Report{report}, []*view.Report{report}, &view.Detail{Argv: []string{text}, Cwd: text, State: text}, text
			o.Update(noticeMsg(text))
		}
	}
	key := rapid.SampledFrom([]rune("jjjkkgGhl-+ sapmxXyn/?L\r\t\x1b\x1b\b界")).Draw(t, "key")
	return func(o *operator) { o.press(string(key)) }
})

func TestNoKeySizeOrTextBreaksTheScreen(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for seed := range 60 {
		ascii := seed%4 == 0
		o := sit(60+seed*2, 30, colorprofile.ANSI256, map[bool]string{true: "ascii = true"}[ascii], hostileMachine.Example(seed)...)
		for step, act := range rapid.SliceOfN(hostileAct, 50, 50).Example(seed) {
			act(o)
			lines := o.screen()
			if len(lines) > o.height || !o.tooSmall() && len(lines) != o.height {
				t.Fatalf("seed %d, step %d: %d lines on a screen of %d", seed, step, len(lines), o.height)
			}
			for _, line := range lines {
				plain := styles.ReplaceAllString(line, "")
				raw := strings.ContainsFunc(plain, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) || ascii && r > '~' })
				if raw || !utf8.ValidString(plain) || max(ansi.StringWidthWc(plain), ansi.StringWidth(plain)) > o.width {
					t.Fatalf("seed %d, step %d, width %d: %q", seed, step, o.width, plain)
				}
			}
		}
	}
}
