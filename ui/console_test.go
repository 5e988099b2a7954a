package ui

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/dev/sim"
	madeup "github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

var (
	update = flag.Bool("update", false, "rewrite the golden screens")
	proc   = madeup.Process
)

func uses(load float32, megabytes int64) madeup.Option {
	return func(p *proctable.Process) { p.Load, p.RSS = load, megabytes<<20 }
}

func machine() []proctable.Process {
	const recent = 355_900
	processes := []proctable.Process{
		proc(100, 1, "claude", uses(0.03, 410)),
		proc(110, 100, "mcp-server-github", func(p *proctable.Process) { p.Stdin = "pipe:[1]" }),
		proc(120, 1, "node server.js", madeup.Env("CLAUDE_PID=100"), madeup.Session(120)),
		proc(130, 100, "npm test", madeup.Start(recent), madeup.Session(130)),
		proc(131, 130, "node vitest --watch", madeup.Start(recent), uses(0.93, 740), madeup.Session(130)),
		proc(200, 1, "node /usr/bin/gemini"), proc(201, 200, "node /usr/bin/gemini", uses(0, 270)),
		proc(210, 1, "sleep 99", madeup.Env("GEMINI_CLI=1")), proc(211, 201, "ssh-agent"),
		proc(300, 1, "next dev", madeup.Env("CLAUDE_PID=99"), uses(0.012, 1100)),
		proc(400, 1, "sshd", func(p *proctable.Process) { p.HasPWD = true }),
	}
	for i := range 6 {
		processes = append(processes, proc(140+i, 131, fmt.Sprint("node worker.js ", i), madeup.Start(recent)))
	}
	return append(processes, proc(150, 131, "esbuild", madeup.Start(recent), madeup.Zombie), proc(151, 131, "esbuild", madeup.Start(recent), madeup.Zombie))
}

const countdown = stops.Countdown

// addProblems gives the machine a safe leftover, a stale server and an outdated agent.
func addProblems(l *view.Listing) {
	l.Problems = []*view.Problem{
		problem("leftover", 300, 99, 1100, "next dev :3000 was left by claude"),
		problem("stale", 120, 100, 100, "node server.js :3001 started 59m ago, has no client, and has been quiet for 40m (claude 100 in ~/src/api)"),
		problem("outdated", 201, 201, 270, "gemini 201 runs a program that has since been replaced or removed"),
	}
	l.Problems[0].Safe = true
}

func idOf(pid int) view.ID { return view.ID{PID: pid, Start: uint64(pid)} }

func problem(kind string, top, agent int, megabytes int64, summary string) *view.Problem {
	ids := []view.ID{idOf(top)}
	return &view.Problem{Kind: kind, Brief: kind, Summary: summary, Tops: ids, Processes: ids, Agent: idOf(agent), Memory: megabytes << 20}
}

// madeUpEngine answers from made-up tables. Its views go through JSON, as another machine's would.
type madeUpEngine struct {
	Engine
	present.Look
	presenter present.Presenter
	refreshes uint64
	// amend, if set, adds to each listing what no table can give.
	amend func(*view.Listing)
	// screen is the text of every agent's pane.
	screen []string
	// changes has each stop and other change that was asked for.
	changes []string
	// isFarBehind means that a host has yet to plan any request with a filter.
	isFarBehind bool
}

func throughJSON[T any](value *T) (decoded *T) {
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, &decoded)
	}
	if err != nil {
		panic(err)
	}
	return decoded
}

func (e *madeUpEngine) Refresh(context.Context, view.Query) (*view.Listing, error) {
	e.refreshes++
	l := e.presenter.Listing(e.Look, e.Standing(), true)
	l.Machine = view.Machine{Cores: 4, BusyTicks: 30 * e.refreshes, TotalTicks: 100 * e.refreshes, MemUsed: 9 << 30, MemTotal: 32 << 30}
	for core := range uint64(4) {
		l.Machine.CoreTicks = append(l.Machine.CoreTicks, view.Ticks{Busy: 20 * core * e.refreshes, Total: 100 * e.refreshes})
	}
	l = throughJSON(l)
	if e.amend != nil {
		e.amend(l)
	}
	return l, nil
}

func (e *madeUpEngine) Detail(_ context.Context, id view.ID, _ bool) (*view.Detail, error) {
	if n := e.Lookup(id); n != nil && !n.Zombie() {
		return &view.Detail{Argv: n.Argv, State: "sleeping", Threads: 1, Screen: e.screen}, nil
	}
	return nil, view.ErrNotFound
}

func (e *madeUpEngine) Preview(_ context.Context, written view.Request) (*view.Plan, error) {
	r, err := actions.ParseRequest(written)
	if err != nil {
		return nil, err
	}
	if written.Where != "" && e.isFarBehind {
		return nil, view.ErrPending
	}
	if written.Where != "" {
		r, _ = actions.ParseRequest(view.Request{Targets: []string{"130"}})
	}
	plan, err := actions.NewPlan(e.Forest, e.Ports, r)
	if err != nil {
		return nil, err
	}
	return throughJSON(plan.View(0)), nil
}

func (e *madeUpEngine) Control(_ context.Context, c view.Control, _ bool) (*view.Report, error) {
	e.changes = append(e.changes, strings.Join(strings.Fields(fmt.Sprint(c.Action, " ", c.Signal, " ", c.Nice, c.Targets)), " "))
	return &view.Report{Outcome: view.Applied, Action: c.Action, Target: "it", Notes: []string{"a note on it"}}, nil
}

func (e *madeUpEngine) Stop(context.Context, *view.Plan, view.StopOptions) (*view.Report, error) {
	panic("a fault in the ladder")
}

// operator works a console. It runs no command unless a test does, so nothing is read or signalled.
type operator struct {
	*console
	engine *madeUpEngine
	clock  time.Time
	// fired has the orders that were handed to the engine, and command is the latest that a key or a frame has returned.
	fired   []*stops.Order
	command tea.Cmd
}

func settingsOf(c *config.Config) Settings {
	return Settings{Keymap: c.Keymap, Interval: c.Interval, Theme: c.Theme, Confirm: c.Confirm, ASCII: c.ASCII, Columns: c.Columns}
}

func sit(width, height int, profile colorprofile.Profile, settings string, processes ...proctable.Process) *operator {
	c, err := config.Parse([]byte("theme = 'dark'\n" + settings))
	if err != nil {
		panic(err)
	}
	o := &operator{engine: &madeUpEngine{}, clock: madeup.Snapshot().Wall}
	o.console = newConsole(context.Background(), Options{Settings: settingsOf(c), Engine: o.engine}, profile, func() time.Time { return o.clock })
	o.state.Home = "/home/u"
	o.stops.OnFire = func(order *stops.Order) {
		o.fired = append(o.fired, order)
		o.onFire(order)
	}
	o.Update(tea.WindowSizeMsg{Width: width, Height: height})
	o.see(processes...)
	return o
}

func (o *operator) see(processes ...proctable.Process) {
	status := func(kind *catalog.Kind, _ *proctable.Process) model.Status {
		says := map[string]string{"claude": "busy", "gemini": "waiting for you"}[kind.Name]
		return model.Status{Cwd: "/home/u/src/api", Activity: model.Activity{Says: says, Turn: model.Turn{Start: 59 * time.Minute, Source: model.SourceStatus}}}
	}
	o.engine.Forest = sim.BuildWithStatus(madeup.Snapshot(processes...), status)
	o.engine.Ports = map[proctable.ID][]int{{PID: 120, Start: 120}: {3001}, {PID: 300, Start: 300}: {3000}}
	o.look()
}

// look refreshes, a second after the last time.
func (o *operator) look() {
	o.clock = o.clock.Add(time.Second)
	o.Update(o.refresh(0)())
	o.Update(o.detail.Fetch())
}

// wait lets time pass, frame by frame.
func (o *operator) wait(d time.Duration) {
	for ; d > 0; d -= stops.FrameEvery {
		o.clock = o.clock.Add(min(d, stops.FrameEvery))
		fired := len(o.fired)
		if command := o.handle(stops.FrameMsg{}); len(o.fired) > fired {
			o.command = command
		}
	}
}

func init() { time.Local = time.UTC }

// specialKeys stand for those that type nothing. A number in a circle is a function key.
var specialKeys = map[rune]rune{
	'\r': tea.KeyEnter, '\t': tea.KeyTab, '\x1b': tea.KeyEscape, '\b': tea.KeyBackspace,
	'⑤': tea.KeyF5, '⑦': tea.KeyF7, '⑧': tea.KeyF8, '⑨': tea.KeyF9, '←': tea.KeyLeft, '→': tea.KeyRight,
}

func (o *operator) press(keys string) {
	for _, r := range keys {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if code, special := specialKeys[r]; special {
			key = tea.KeyPressMsg{Code: code}
		}
		o.clock = o.clock.Add(300 * time.Millisecond)
		o.command = o.handle(key)
		o.followSelection()
		o.Update(o.detail.Fetch())
		o.screen()
	}
}

func (o *operator) text() string { return ansi.Strip(o.View().Content) }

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

// planned returns the pids that the stop key would take now.
func (o *operator) planned() string {
	if o.changes.next == nil {
		return "nothing"
	}
	var pids []int
	for _, n := range o.changes.next.Plan.Targets {
		pids = append(pids, n.PID)
	}
	return fmt.Sprint(pids)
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
