package ui

import (
	"errors"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

type controlledMsg struct {
	report *view.Report
	err    error
}

// menuSignals are offered by name, since their numbers differ between systems.
var menuSignals = [][2]string{
	{"SIGTERM", "ask it to end"},
	{"SIGKILL", "end it at once"},
	{"SIGINT", "as Ctrl-C"},
	{"SIGHUP", "as a closed terminal; servers reload"},
	{"SIGQUIT", "end it with a dump"},
	{"SIGABRT", "abort it"},
	{"SIGUSR1", ""},
	{"SIGUSR2", ""},
	{"SIGSTOP", "pause it"},
	{"SIGCONT", "let it go on"},
	{"SIGTSTP", "as Ctrl-Z"},
	{"SIGALRM", ""},
	{"SIGPIPE", ""},
	{"SIGWINCH", ""},
}

func changesProcesses(action keymap.Action) bool {
	return beginsStop(action) || slices.Contains([]keymap.Action{keymap.Signal, keymap.PauseWork, keymap.NiceLess, keymap.NiceMore}, action)
}

// control acts on the identities of a plan that was on screen.
func (m *console) control(plan *view.Plan, c view.Control) tea.Cmd {
	c.Request = plan.Request
	c.SkipGone = true
	c.Cause = view.ConsoleCause
	m.paused = false
	m.stops.starting++
	return func() tea.Msg {
		report, err := m.Engine.Control(m.ctx, c, false)
		return controlledMsg{report, err}
	}
}

func (m *console) onControlled(msg controlledMsg) tea.Cmd {
	m.stops.starting--
	if msg.err != nil {
		m.notice = "Nothing was done: " + view.Cause(msg.err) + "."
	} else {
		m.stops.addResult(msg.report)
	}
	return m.refresh(0)
}

// togglePause resumes if any of the selection is paused. What is not plainly an agent's takes a second key.
func (m *console) togglePause() tea.Cmd {
	o := m.armed("paused")
	if o == nil {
		return nil
	}
	planned, action := map[view.ID]bool{}, view.Pause
	for _, id := range o.plan.Targets {
		planned[id] = true
	}
	for p := range m.listing.Processes() {
		if p.Paused && planned[p.ID] {
			action = view.Resume
		}
	}
	if action == view.Resume {
		return m.control(o.plan, view.Control{Action: action})
	}
	if len(o.plan.Report.Cautions) == 0 {
		o.pauses = true
		return m.countDown(o)
	}
	pause := func() tea.Cmd { return m.control(o.plan, view.Control{Action: action}) }
	m.openMenu(menu{
		title: "Pause " + o.plan.Title, intro: m.cautions(o.plan),
		choices: []choice{{label: "Pause it", about: o.plan.Summary(), do: pause}},
	})
	return nil
}

func (m *console) cautions(plan *view.Plan) (paragraphs []paragraph) {
	for _, caution := range plan.Report.Cautions {
		paragraphs = append(paragraphs, paragraph{span: span{m.theme.warn, "Careful: " + caution + "."}})
	}
	return paragraphs
}

func (m *console) renice(by int) tea.Cmd {
	if o := m.armed("reniced"); o != nil {
		return m.control(o.plan, view.Control{Action: view.Renice, Nice: by})
	}
	return nil
}

// chooseSignal opens htop's menu, with the ladder first.
func (m *console) chooseSignal() {
	o := m.armed("signalled")
	if o == nil {
		return
	}
	u := menu{
		title:   "Stop or signal " + o.plan.Title,
		choices: []choice{{label: "Stop the tree", about: o.plan.Summary(), do: func() tea.Cmd { return m.begin(o) }}},
	}
	u.intro = m.cautions(o.plan)
	others, err := m.otherStops(o.plan)
	if errors.Is(err, view.ErrPending) {
		m.stops.awaited = keymap.Signal
		return
	}
	u.choices = append(u.choices, others...)
	alone, signalled := "to it alone", *o.plan
	if r := m.table.selected(); len(m.table.picked) == 0 && len(r.chain) > 0 { // its wrappers would only leave it behind
		alone, signalled.Request.Targets = "to "+r.subject().Program, []string{r.subject().ID.String()}
	}
	if n := len(o.plan.Request.Targets); n > 1 {
		alone = "to each of " + strconv.Itoa(n)
	}
	for _, sig := range menuSignals {
		u.choices = append(u.choices, choice{int(unix.SignalNum(sig[0])), sig[0], text.Join(": ", alone, sig[1]), func() tea.Cmd {
			return m.control(&signalled, view.Control{Action: view.Signal, Signal: sig[0]})
		}})
	}
	m.openMenu(u)
}

// otherStops offers less than a plan takes, and more. Its error is view.ErrPending while a far host has yet to plan those.
func (m *console) otherStops(whole *view.Plan) (choices []choice, _ error) {
	offer := func(label, title string, plan view.Plan) {
		plan.Title = title
		choices = append(choices, choice{label: label, about: plan.Summary(), do: func() tea.Cmd { return m.begin(&order{plan: &plan}) }})
	}
	offerPart := func(where, what string) error {
		request := whole.Request
		request.Where = where + " user:*"
		part, err := m.Engine.Preview(m.ctx, request)
		if err == nil && part.Running > 0 && part.Running < whole.Running {
			offer("Stop "+what, what+" in "+whole.Title, *part)
		}
		return err
	}
	turnErr := errors.Join(offerPart("live", "this turn's work"), offerPart("settled", "what earlier turns left"))
	if len(whole.Suspects) == 0 {
		return choices, turnErr
	}
	request := whole.Request
	request.Suspects = true
	wider, err := m.Engine.Preview(m.ctx, request)
	if err == nil {
		offer("Stop its suspects too", whole.Title+" and its suspects", *wider)
	}
	return choices, errors.Join(turnErr, err)
}

func (m *console) toggleKeep() tea.Cmd {
	r := m.table.selected()
	if r == nil || r.ghost || r.kind == threadRow {
		m.notice = "Select a process first."
		return nil
	}
	targets, keep := r.targets(), !r.isKept()
	for _, link := range r.chain {
		if link.Kept {
			targets = append(targets, link.ID.String())
		}
	}
	return func() tea.Msg {
		for _, target := range targets {
			if _, err := m.Engine.Keep(m.ctx, target, keep); err != nil {
				return noticeMsg("It cannot be kept: " + view.Cause(err) + ".")
			}
		}
		return markedMsg(map[bool]string{true: "Kept: it stops only when you select it.", false: "No longer kept."}[keep])
	}
}

func (r *row) isKept() bool {
	return (r.process != nil && r.process.Kept) || slices.ContainsFunc(r.chain, func(p *view.Process) bool { return p.Kept })
}
