package ui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

func (o *operator) want(t *testing.T, patterns ...string) {
	t.Helper()
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(o.text()) {
			t.Errorf("no %q in:\n%s", pattern, o.text())
		}
	}
}

func (o *operator) amended(amend func(*view.Listing)) *operator {
	o.engine.amend = amend
	o.look()
	return o
}

func usual(width, height int) *operator {
	return sit(width, height, colorprofile.TrueColor, "", machine()...).amended(addProblems)
}

func TestEveryViewFillsEverySize(t *testing.T) {
	o := usual(80, 24)
	for _, keys := range []string{"1", "2", "3", "4", "5", "1d", "d:", "\x1b?"} {
		o.press(keys)
		for _, width := range []int{0, 1, 39, 40, 41, 63, 97, 139, 140, 300} {
			for _, height := range []int{0, 1, 9, 10, 11, 17, 18, 30, 36, 90} {
				o.Update(tea.WindowSizeMsg{Width: width, Height: height})
				lines := o.screen()
				isTooWide := func(line string) bool { return ansi.StringWidth(line) > width }
				if slices.ContainsFunc(lines, isTooWide) || len(lines) > height || !isTooSmall(o.size) && len(lines) < height {
					t.Fatalf("after %q at %dx%d:\n%s", keys, width, height, o.text())
				}
			}
		}
	}
}

func TestEightAgentsAndTheirProblemsFitASmallScreen(t *testing.T) {
	o := sit(80, 24, colorprofile.ANSI256, "")
	o.engine.amend = func(l *view.Listing) {
		for i, a := range l.Agents {
			p := problem("stuck", a.PID+3, a.PID, 50, "npm has done nothing")
			p.Brief = fmt.Sprintf("stuck %dm", i)
			l.Problems = append(l.Problems, p)
		}
	}
	worktrees(o)
	for i := range 8 {
		o.want(t, fmt.Sprintf("step%d", i), fmt.Sprintf("▲ stuck %dm", i))
	}
}

func TestWhatAnAgentAsksToRunIsNeverCutShort(t *testing.T) {
	ask := func(words int) *operator {
		return usual(80, 24).amended(func(l *view.Listing) {
			l.Agents[0].Status, l.Agents[0].WaitingFor = view.Waiting, "Bash: "+strings.Repeat("word ", words)+"\nrm -rf end"
		})
	}
	ask(40).want(t, `Bash: word`, `↵ rm`, `-rf end`)
	long := ask(200)
	long.want(t, `\d+ more lines: enter shows all`)
	long.press("\r")
	long.want(t, `^│ rm -rf end`)
}

func TestOnlyWhoNeedsMeHasItsColour(t *testing.T) {
	for profile, colour := range map[colorprofile.Profile]string{colorprofile.TrueColor: "38;2;255;106;200", colorprofile.ANSI: "95m"} {
		for _, status := range []string{view.Waiting, view.Busy} {
			o := sit(160, 40, profile, "", machine()...).amended(func(l *view.Listing) {
				addProblems(l)
				l.Agents[1].Status, l.Totals.Waiting = status, strings.Count(status, "waiting")
			})
			if strings.Contains(o.View().Content, colour) != (status == view.Waiting) {
				t.Errorf("%v, with an agent that is %s:\n%q", profile, status, o.View().Content)
			}
		}
	}
}

func TestOneKeyGoesThroughThoseThatAskAndThenThoseThatAreDone(t *testing.T) {
	o := sit(80, 24, colorprofile.ANSI256, "")
	o.engine.amend = func(l *view.Listing) {
		l.Agents[1].Status, l.Agents[1].Done = view.Idle, true
		l.Agents[3].Status, l.Agents[6].Status = view.Waiting, view.Waiting
	}
	worktrees(o)
	o.press("3")
	var visited []int
	for range 4 {
		o.press("w")
		visited = append(visited, o.views.list().Cursor.ID.PID)
	}
	if !slices.Equal(visited, []int{1300, 1600, 1100, 1300}) {
		t.Errorf("it went to %v", visited)
	}
}

func TestAPairedThreadIsUnderItsConsole(t *testing.T) {
	o := sit(100, 24, colorprofile.ANSI256, "", proc(10, 1, "codex --managed-daemon"), proc(11, 10, "make"), proc(20, 1, "codex"))
	o.amended(func(l *view.Listing) {
		daemon, console := l.Agents[0], l.Agents[1]
		daemon.Threads = []*view.Thread{{ID: "paired", Console: console.ID, Paired: "link"}, {ID: "alone"}}
		daemon.Processes[0].Thread, console.Daemon = "paired", daemon.ID
	})
	o.want(t, `thread alone(?s:.*) 20 .*\n.*thread paired.*\n.*make`)
}

func TestWhatTheStopKeyTakesAmongProblems(t *testing.T) {
	for keys, want := range map[string]string{"2": "[300]", "2\t": "[120 210]", "1S": "[300]", "2/server\rA": "[120]", "2S1": "[100"} {
		o := usual(80, 24).amended(func(l *view.Listing) {
			addProblems(l)
			l.Problems = append(l.Problems, problem("stale", 210, 201, 1, "sleep 99 is stale"))
		})
		if o.press(keys); !strings.HasPrefix(o.planned(), want) {
			t.Errorf("%q: x would stop %s\n%s", keys, o.planned(), o.text())
		}
	}
}

func TestInEveryViewTheSelectionIsAnIdentity(t *testing.T) {
	for _, keys := range []string{"2", "3", "4M"} {
		o := usual(80, 24)
		o.press(keys)
		if o.planned() != "[300]" {
			t.Fatalf("%s: x would stop %s", keys, o.planned())
		}
		o.see(slices.Delete(machine(), 9, 10)...)
		if o.press("x"); o.stops.Pending() != nil {
			t.Errorf("%s: x took a neighbour\n%s", keys, o.text())
		}
	}
}

func TestProcessesSortBothWaysByEveryColumn(t *testing.T) {
	o := usual(140, 30)
	o.press("4")
	first := func() int { return o.views.list().Rows[0].Process.PID }
	for _, title := range []string{"MEM", "TIME", "AGE", "AGENT", "COMMAND", "PID", "USER", "S NI", "THR", "CPU%"} {
		o.press("s")
		o.want(t, title+"[▴▾]")
		before := first()
		if o.press("I"); first() == before {
			t.Errorf("%s is not reversed:\n%s", title, o.text())
		}
	}
	for keys, want := range map[string]int{"M": 300, "N": 1, "NI": 400, "P": 131} {
		if o.press(keys); first() != want {
			t.Errorf("%s puts %d first", keys, first())
		}
	}
}

func TestProcessesScrollSidewaysAndHideThePane(t *testing.T) {
	o := sit(80, 36, colorprofile.ANSI256, "", proc(10, 1, "claude"), proc(20, 10, "tool "+strings.Repeat("-x ", 30)+"the-end"))
	o.press("4")
	o.look()
	o.want(t, ` 3 ■+·+ +60%`, `enter for more`)
	o.press("→→→→→→→→d")
	if o.want(t, `the-end`); strings.Contains(o.text(), "enter for more") {
		t.Error(o.text())
	}
	o.press("←←←←←←←←⑤")
	o.want(t, `└─ tool -x`)
}

func TestTheKeysThatToggledStillLeadBack(t *testing.T) {
	for keys, want := range map[string]string{"t": "Processes", "tt": "Agents", "4t": "Processes", "3H": "History", "3HH": "Ports", "H\x1b": "Agents"} {
		o := usual(80, 24)
		if o.press(keys); o.views.open.title != want {
			t.Errorf("%q leads to %s", keys, o.views.open.title)
		}
	}
}

func TestEveryChangeCountsDown(t *testing.T) {
	for keys, want := range map[string]string{
		"⑧": "renice 1 [100@100]", "⑧⑧⑧⑦": "renice 2 [100@100]", "z": "pause 0 [100@100]", "⑨9\r": "signal SIGKILL 0 [100@100]",
	} {
		o := usual(80, 24)
		o.press(keys)
		if o.wait(countdown - time.Millisecond); len(o.fired) > 0 {
			t.Fatalf("%q did not wait", keys)
		}
		o.wait(time.Millisecond)
		if o.command(); !slices.Equal(o.engine.changes, []string{want}) {
			t.Errorf("%q did %q", keys, o.engine.changes)
		}

		o = usual(80, 24)
		o.press(keys + "j")
		if o.wait(2 * countdown); len(o.fired) > 0 {
			t.Errorf("%q was not taken back", keys)
		}
	}
}

func TestMessagesGoByThemselves(t *testing.T) {
	o := usual(80, 24)
	o.press("z")
	o.wait(countdown)
	o.Update(o.command())
	o.press("e")
	o.want(t, `a note on it`, `The key e does nothing`)
	if o.wait(15 * time.Second); strings.Contains(o.text(), "a note") || strings.Contains(o.text(), "The key") {
		t.Error(o.text())
	}
}

func TestAPortIsALinkAndAKeyCopies(t *testing.T) {
	o := usual(100, 24)
	for _, keys := range []string{"1", "3", "4"} {
		if o.press(keys); !strings.Contains(o.View().Content, ansi.SetHyperlink("http://localhost:3000")) {
			t.Errorf("view %s has no link", keys)
		}
	}
	o = sit(80, 24, colorprofile.ANSI256, "", proc(10, 1, "claude it's\x1b[2J"))
	for key, want := range map[string]string{"c": "10", "C": `claude 'it'\''s?[2J'`} {
		o.unsent = ""
		o.press(key)
		if o.Update(o.command()); o.unsent != ansi.SetSystemClipboard(want) {
			t.Errorf("%s sent %q", key, o.unsent)
		}
	}
}

func TestAProblemThatHasEndedCannotBeStopped(t *testing.T) {
	o := usual(80, 24)
	o.press("2")
	o.amended(nil) // its process still runs
	if o.press("x"); o.stops.Pending() != nil {
		t.Error(o.text())
	}
}

func TestASelectionEndsWithItsView(t *testing.T) {
	o := usual(80, 24)
	if o.press(" 31"); o.views.list().CountPicked() > 0 {
		t.Error(o.text())
	}
}

func TestTheNameOfAHostCannotBreakALink(t *testing.T) {
	theme := usual(80, 24).state.Theme
	for host, want := range map[string]string{
		"local": "http://localhost:80", "me@dev.example": "http://dev.example:80", "::1": "http://[::1]:80", "a\x1b]0;b": "", "a/b": "",
	} {
		if got := rows.PortLink(theme, host, 80).Link; got != want {
			t.Errorf("%q links to %q", host, got)
		}
	}
}
