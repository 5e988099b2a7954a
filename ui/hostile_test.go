package ui

import (
	"errors"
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
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/tabs/history"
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

// makeHostile puts some text wherever a listing has room for it.
func makeHostile(l *view.Listing, text string) {
	for _, a := range l.Agents {
		a.Status, a.WaitingFor = view.Waiting, text
		a.Name, a.Checkout = text, view.Checkout{Project: text, Branch: text}
	}
	for p := range l.Processes() {
		p.Ports = []int{p.PID}
		l.Listeners = append(l.Listeners, view.Listener{Process: p.ID, Port: p.PID, Addresses: []string{text}, Clients: []string{text}})
		l.Problems = append(l.Problems, &view.Problem{Kind: text, Summary: text, Brief: text, Tops: []view.ID{p.ID}, Processes: []view.ID{p.ID}})
	}
}

var hostileAct = rapid.Custom(func(t *rapid.T) func(*operator) {
	send := func(msg tea.Msg) func(*operator) { return func(o *operator) { o.Update(msg) } }
	text := hostileText.Draw(t, "text")
	switch rapid.IntRange(0, 13).Draw(t, "act") {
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
			o.engine.screen, o.engine.amend = []string{text, text}, func(l *view.Listing) { makeHostile(l, text) }
			o.look()
			if o.page != nil {
				o.Update(logMsg{o.page, []*view.Report{report}})
			}
			o.Update(history.ReadMsg{Spans: []*view.Span{{Owner: view.Owner{Title: text, Cwd: text}, Branch: text, Points: []view.Point{{}}}}})
			o.Update(warningMsg{errors.New(text)})
			o.Update(state.NoticeMsg(text))
		}
	}
	key := rapid.SampledFrom([]rune("jjjkkgGhl-+ sapmxXyn/?L12345112233d:I<]→⑤⑨⑧wStHu\r\t\x1b\x1b\b界")).Draw(t, "key")
	return func(o *operator) { o.press(string(key)) }
})

func TestNoKeySizeOrTextBreaksTheScreen(t *testing.T) {
	styles := regexp.MustCompile("\x1b\\[[0-9;]*m|\x1b]8;;(http://localhost:[0-9]+)?\a")
	for seed := range 60 {
		ascii := seed%4 == 0
		o := sit(60+seed*2, 30, colorprofile.ANSI256, map[bool]string{true: "ascii = true"}[ascii], hostileMachine.Example(seed)...)
		for step, act := range rapid.SliceOfN(hostileAct, 50, 50).Example(seed) {
			act(o)
			lines := o.screen()
			if len(lines) > o.size.Height || !isTooSmall(o.size) && len(lines) != o.size.Height {
				t.Fatalf("seed %d, step %d: %d lines on a screen of %d", seed, step, len(lines), o.size.Height)
			}
			for _, line := range lines {
				plain := styles.ReplaceAllString(line, "")
				raw := strings.ContainsFunc(plain, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf) || ascii && r > '~' })
				if raw || !utf8.ValidString(plain) || ansi.StringWidthWc(plain) > o.size.Width {
					t.Fatalf("seed %d, step %d: %d cells of %d: %q", seed, step, ansi.StringWidthWc(plain), o.size.Width, plain)
				}
			}
		}
	}
}
