package ui

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/dev/sim"
	madeup "github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/ui/internal/stops"
)

func TestGoldenScreens(t *testing.T) {
	for name, c := range map[string]struct {
		width, height  int
		settings, keys string
	}{
		"120x32":     {120, 32, "", "jjjj"},
		"80x24":      {80, 24, "", ""},
		"ascii":      {80, 24, "ascii = true", "\tx"},
		"40x10":      {40, 10, "", ""},
		"help":       {120, 36, "", "?"},
		"detail":     {80, 24, "", "\t\r"},
		"filter":     {80, 14, "", "/:300"},
		"confirm":    {80, 14, "", "/suspect\rx"},
		"sorted-all": {80, 24, "", "-ssa"},
		"200x50":     {200, 50, "", ""},
		"problems":   {80, 24, "", "2"},
		"ports":      {100, 24, "", "3"},
		"processes":  {100, 24, "", "4"},
		"commands":   {80, 24, "", ":sort"},
	} {
		o := sit(c.width, c.height, colorprofile.ANSI256, c.settings, machine()...)
		o.engine.amend = addProblems
		o.look()
		o.press(c.keys)
		o.look()
		var got strings.Builder
		for line := range strings.Lines(o.text()) {
			got.WriteString(strings.TrimRight(line, " \n") + "\n")
		}
		path := "testdata/" + name + ".golden"
		if *update {
			_ = os.WriteFile(path, []byte(got.String()), 0o600)
		}
		if want, _ := os.ReadFile(path); string(want) != got.String() {
			t.Errorf("%s; `go test ./ui -update` rewrites it:\n%s", path, cmp.Diff(string(want), got.String()))
		}
	}
}

func TestColoursSuitTheTerminal(t *testing.T) {
	for profile, want := range map[colorprofile.Profile]string{
		colorprofile.TrueColor: "16777216 colours, inverse false", colorprofile.ANSI256: "256 colours, inverse false",
		colorprofile.ANSI: "16 colours, inverse true", colorprofile.ASCII: "0 colours, inverse true",
	} {
		screen, colours := sit(120, 32, profile, "", machine()...).View().Content, 0
		for sign, count := range map[string]int{"38;2;": 1 << 24, "38;5;": 256, "[92m": 16} {
			if strings.Contains(screen, sign) {
				colours = max(colours, count)
			}
		}
		if got := fmt.Sprint(colours, " colours, inverse ", strings.Contains(screen, "\x1b[7m▌")); got != want {
			t.Errorf("%v: got %s, want %s", profile, got, want)
		}
	}
}

func TestTheSelectionIsAnIdentity(t *testing.T) {
	agent, a, b := proc(10, 1, "claude"), proc(20, 10, "a"), proc(30, 10, "b")
	like := func(pids ...int) []proctable.Process {
		processes := []proctable.Process{agent}
		for _, pid := range pids {
			processes = append(processes, proc(pid, 10, "helper"))
		}
		return processes
	}
	for name, c := range map[string]struct {
		before []proctable.Process
		keys   string
		after  []proctable.Process
		then   string
		want   string
	}{
		"a row appears above":       {[]proctable.Process{agent, b}, "j", []proctable.Process{agent, a, b}, "", "[30]"},
		"it exits":                  {[]proctable.Process{agent, a, b}, "j", []proctable.Process{agent, b}, "", "nothing"},
		"the cursor then moves":     {[]proctable.Process{agent, a, b}, "j", []proctable.Process{agent, b}, "j", "[30]"},
		"its pid has a new holder":  {[]proctable.Process{agent, a}, "j", []proctable.Process{agent, proc(20, 10, "a", madeup.Start(99))}, "", "nothing"},
		"a run forms around it":     {like(20, 21), "jj", like(20, 21, 22, 23, 24), "", "[21]"},
		"a selected run shrinks":    {like(20, 21, 22, 23, 24), "j", like(23, 24), "", "[23 24]"},
		"one of two picked exits":   {[]proctable.Process{agent, a, b}, "j  ", []proctable.Process{agent, b}, "", "[30]"},
		"all that was picked exits": {[]proctable.Process{agent, a, b}, "j ", []proctable.Process{agent, b}, "", "nothing"},
	} {
		o := sit(80, 24, colorprofile.ANSI256, "", c.before...)
		o.press(c.keys)
		o.see(c.after...)
		if o.press(c.then); o.planned() != c.want {
			t.Errorf("%s: x would stop %s, want %s\n%s", name, o.planned(), c.want, o.text())
		}
	}
}

func TestWhatStartsAStop(t *testing.T) {
	keys := func(keys string) func(*operator) { return func(o *operator) { o.press(keys) } }
	then := func(msg tea.Msg) func(*operator) {
		return func(o *operator) {
			o.press("x")
			o.Update(msg)
		}
	}
	for name, c := range map[string]struct {
		settings string
		act      func(*operator)
		starts   bool
	}{
		"x":                        {"", keys("x"), true},
		"x and X in the countdown": {"", keys("xxX"), true},
		"a rebound key":            {"[keys]\nstop = 'd'", keys("d"), true},
		"X and y":                  {"", keys("Xy"), true},
		"x and y, with confirm":    {"confirm = true", keys("xy"), true},
		"x on the detail page":     {"", keys("\rx"), true},
		"the key it replaced":      {"[keys]\nstop = 'd'", keys("x"), false},
		"x alone, with confirm":    {"confirm = true", keys("x"), false},
		"X alone":                  {"", keys("XX"), false},
		"exit":                     {"", keys("exit\r"), false},
		"x in the filter":          {"", keys("/x"), false},
		"x on the help page":       {"", keys("?x"), false},
		"x on a suspect":           {"", keys("/sleep\rx"), false},
		"x on a spared daemon":     {"", keys("/ssh-agent\rx"), false},
		"x on a stranger":          {"", keys("a/sshd\rx"), false},
		"x in a menu":              {"", keys("ux"), false},
		"x on zombies":             {"", keys("/zombie\rx"), false},
		"x on a problem":           {"", keys("2x"), true},
		"x on an agent's problem":  {"", keys("2Gx"), false},
		"x on a port":              {"", keys("3x"), true},
		"x in the history":         {"", keys("5x"), false},
		"x on a process":           {"", keys("4x"), true},
		"the command to stop":      {"", keys(":stop tree\r"), false},
		"that command, and y":      {"", keys(":stop\ry"), true},
		"a habit from vi":          {"", keys(":x\r"), false},
		"x, then another view":     {"", keys("x2"), false},
		"a pasted x":               {"", func(o *operator) { o.Update(tea.PasteMsg{Content: "x"}) }, false},
		"x, then a paste":          {"", then(tea.PasteMsg{Content: "y"}), false},
		"x, then a click":          {"", then(tea.MouseClickMsg{Button: tea.MouseLeft}), false},
		"x, then a tiny window":    {"", then(tea.WindowSizeMsg{Width: 39, Height: 24}), false},
		"x, then a failed read": {"", func(o *operator) {
			o.press("x")
			o.Update(refreshMsg{generation: o.refresher.generation.Load(), err: errors.New("no")})
		}, false},
	} {
		o := sit(80, 24, colorprofile.ANSI256, c.settings, machine()...)
		o.engine.amend = addProblems
		o.look()
		c.act(o)
		if o.wait(countdown); (len(o.fired) == 1) != c.starts {
			t.Errorf("%s: %d stops began\n%s", name, len(o.fired), o.text())
		}
	}
}

func TestTheCountdownRunsInFull(t *testing.T) {
	o := sit(80, 24, colorprofile.ANSI256, "", machine()...)
	o.press("x")
	if o.wait(1499 * time.Millisecond); len(o.fired) != 0 {
		t.Error("it began early")
	}
}

func TestAHeldKeyDoesNotStopTheNextTree(t *testing.T) {
	for _, key := range []string{"x", "X"} {
		o := sit(80, 24, colorprofile.ANSI256, "", machine()...)
		o.press(key)
		o.Update(tea.PasteMsg{}) // whatever ends the first press's countdown or question
		for range 100 {
			o.Update(tea.KeyPressMsg{Code: rune(key[0]), Text: key})
			o.wait(30 * time.Millisecond)
		}
		if len(o.fired) != 0 || o.stops.Pending() != nil {
			t.Errorf("a held %s began or armed a stop\n%s", key, o.text())
		}
	}
}

func TestAKeyTypedDuringAStallTakesTheStopBack(t *testing.T) {
	for keys, want := range map[string]int{"n": 0, "": 1} {
		o := sit(80, 24, colorprofile.ANSI256, "", machine()...)
		o.press("x")
		o.clock = o.clock.Add(2 * countdown)
		o.Update(stops.FrameMsg{}) // the timer's message overtakes the key's
		o.press(keys)
		if o.wait(countdown); len(o.fired) != want {
			t.Errorf("after %q, %d stops began", keys, len(o.fired))
		}
	}
}

func TestAPanicInACommandBecomesACrash(t *testing.T) {
	batch := caught(tea.Batch(func() tea.Msg { panic("boom") }, tea.Quit))().(tea.BatchMsg)
	if crash, _ := batch[0]().(*Crash); crash == nil || !strings.HasPrefix(crash.Trace, "panic: boom") {
		t.Errorf("got %v", crash)
	}
}

// worktrees has eight agents in one repository, each with two services and a dev server behind its wrappers.
func worktrees(o *operator) {
	var processes []proctable.Process
	piped := func(p *proctable.Process) { p.Stdin = "pipe:[1]" }
	places, ports := map[string]git.Place{}, map[proctable.ID][]int{}
	for i := range 8 {
		pid, tool := 1000+100*i, madeup.Session(1003+100*i)
		processes = append(processes, proc(pid, 1, "claude"), proc(pid+1, pid, "mcp-github", piped), proc(pid+2, pid, "mcp-fetch", piped),
			proc(pid+3, pid, "bash -c npm", tool), proc(pid+4, pid+3, "npm run dev", tool), proc(pid+5, pid+4, "node vite", tool))
		places[fmt.Sprint("/wt/", pid)] = git.Place{Project: "storefront", Branch: fmt.Sprintf("feature/checkout-redesign-step%d-of-many", i)}
		ports[proctable.ID{PID: pid + 5, Start: uint64(pid + 5)}], ports[proctable.ID{PID: pid, Start: uint64(pid)}] = []int{3000 + i}, []int{45000}
	}
	status := func(_ *catalog.Kind, p *proctable.Process) model.Status {
		return model.Status{Cwd: fmt.Sprint("/wt/", p.PID)}
	}
	o.engine.Look = present.Look{Forest: sim.BuildWithStatus(madeup.Snapshot(processes...), status), Places: places, Ports: ports}
	o.look()
}

func TestEightWorktreesAreToldApartAndFit(t *testing.T) {
	for size, want := range map[[2]int]string{{80, 24}: "step%d", {120, 32}: ":300%d"} {
		o := sit(size[0], size[1], colorprofile.ANSI256, "")
		worktrees(o)
		for i := range 8 {
			if !strings.Contains(o.text(), fmt.Sprintf(want, i)) || strings.Contains(o.text(), ":45000") && size[0] == 80 {
				t.Fatalf("agent %d:\n%s", i, o.text())
			}
		}
	}
}

func TestAChainIsOneRowWhoseTargetIsItsTop(t *testing.T) {
	for keys, want := range map[string]string{"jj": "[1003 1004 1005]", "jjlj": "[1004 1005]", "jjlhj": "[1100 1101 1102 1103 1104 1105]", "j": "[1001 1002]"} {
		o := sit(160, 50, colorprofile.ANSI256, "")
		worktrees(o)
		if o.press(keys); o.planned() != want {
			t.Errorf("%s: x would stop %s\n%s", keys, o.planned(), o.text())
		}
	}
}

func TestRowsAndPlansNameTheUserIfThereAreSeveral(t *testing.T) {
	as := func(uid int) madeup.Option { return func(p *proctable.Process) { p.UID = uid } }
	o := sit(80, 24, colorprofile.ANSI256, `columns = ["pid", "CPU time", "I/O"]`, proc(10, 1, "claude", as(47311)), proc(20, 1, "codex", as(47312)))
	for _, want := range []string{"claude 47311", "codex 47312", "claude 10 of 47311", "PID   TIME  IO/s"} {
		if !strings.Contains(o.text(), want) {
			t.Errorf("no %q in:\n%s", want, o.text())
		}
	}
	if o.press("/user:47312\r"); strings.Contains(o.text(), "claude") {
		t.Errorf("another user's is shown:\n%s", o.text())
	}
}
