package ui

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/dev/sim"
	madeup "github.com/agtree/agtree/dev/table"
	"github.com/agtree/agtree/engine/config"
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
