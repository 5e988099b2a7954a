// Package stops takes each change to processes from its key to its report: the countdown or the question, the ladder and the result.
//
// Its one rule: the engine hears of a change only once that has counted down, or been agreed to.
package stops

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

const (
	// Countdown is how long any other key takes a change back, so that a stray "exit" kills nothing.
	Countdown = 1500 * time.Millisecond
	// FrameEvery is the time between two frames of a countdown or a ladder.
	FrameEvery = 80 * time.Millisecond
	// A frame that is stallTime late adds that much to the countdown, up to maxStalls times.
	stallTime, maxStalls = 250 * time.Millisecond, 4
)

// Engine makes the changes.
type Engine interface {
	Stop(context.Context, *view.Plan, view.StopOptions) (*view.Report, error)
	Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error)
}

// Options are what a Model needs of the console.
type Options struct {
	Engine  Engine
	State   *state.State
	Notices *state.Notices
	// Catch turns a panic in a command into the message that the command returns.
	Catch func(tea.Cmd) tea.Cmd
	// OnFire is called as an order is handed to the engine.
	OnFire func(*Order)
}

// Model is all that the console knows of changes, from the first key on.
type Model struct {
	Options
	// ctx ends when the console is closing.
	ctx context.Context
	// pending counts down until due, unless it awaits an answer.
	pending  *Order
	isAsking bool
	due      time.Time
	// framed is when the countdown last moved, and stalls how often it has been put back.
	framed time.Time
	stalls int

	// starting counts the orders that the engine has yet to begin or refuse.
	starting    int
	running     []*running
	results     []result
	isAnimating bool
}

// New returns a Model with nothing under way.
func New(ctx context.Context, o Options) *Model { return &Model{Options: o, ctx: ctx} }

// Msg is a message for Update.
type Msg interface{ apply(*Model) tea.Cmd }

// FrameMsg moves a countdown or a ladder on.
type FrameMsg struct{}

// ChangedMsg says that processes have changed. If HasFailed, a notice says how, and should be read.
type ChangedMsg struct{ HasFailed bool }

// Update takes a message of its own commands.
func (m *Model) Update(msg Msg) tea.Cmd { return msg.apply(m) }

// Pending returns the order that counts down or awaits an answer, or nil.
func (m *Model) Pending() *Order { return m.pending }

// IsAsking reports whether the pending order awaits an answer.
func (m *Model) IsAsking() bool { return m.pending != nil && m.isAsking }

// IsBusy reports whether the engine has an order that has not ended.
func (m *Model) IsBusy() bool { return m.starting > 0 || len(m.running) > 0 }

// Ask has the user agree to an order.
func (m *Model) Ask(o *Order) { m.pending, m.isAsking = o, true }

// CountDown gives the user time to take an order back.
func (m *Model) CountDown(o *Order) tea.Cmd {
	now := m.State.Now()
	m.pending, m.isAsking = o, false
	m.due, m.framed = now.Add(Countdown), now
	m.stalls = 0
	return m.animate()
}

// Answer takes any key that is pressed while an order is pending. Only a y to a question does not take the order back.
// A y that follows a letter counts down first, so that the next letter of "xylophone" takes it back.
func (m *Model) Answer(key tea.KeyPressMsg, followsCharacter bool) tea.Cmd {
	if !m.isAsking || !strings.EqualFold(key.Text, "y") {
		m.TakeBack()
		return nil
	}
	m.pending.isAgreed = true
	if followsCharacter {
		return m.CountDown(m.pending)
	}
	return m.fire()
}

// TakeBack drops the pending order, if there is one.
func (m *Model) TakeBack() {
	if m.pending != nil {
		m.Notices.Say("Taken back; nothing was " + Done(m.pending.Control.Action) + ".")
		m.pending = nil
	}
}

func (m *Model) animate() tea.Cmd {
	if m.isAnimating {
		return nil
	}
	m.isAnimating = true
	return tea.Tick(FrameEvery, func(time.Time) tea.Msg { return FrameMsg{} })
}

func (FrameMsg) apply(m *Model) tea.Cmd {
	m.isAnimating = false
	isCounting, now := m.pending != nil && !m.isAsking, m.State.Now()
	if isCounting {
		m.allowForStall(now)
	}
	switch {
	case isCounting && !now.Before(m.due):
		return m.fire()
	case isCounting || len(m.running) > 0:
		return m.animate()
	}
	return nil
}

// allowForStall keeps a late frame from ending the countdown: a key that takes
// the order back may have been typed in time, and be waiting behind it.
func (m *Model) allowForStall(now time.Time) {
	isLate := now.Sub(m.framed) > FrameEvery+stallTime
	if isLate && m.stalls < maxStalls && m.due.Before(now.Add(stallTime)) {
		m.due, m.stalls = now.Add(stallTime), m.stalls+1
	}
	m.framed = now
}

// fire hands the pending order to the engine.
func (m *Model) fire() tea.Cmd {
	o := m.pending
	m.pending = nil
	m.starting++
	m.OnFire(o)
	if o.IsStop() {
		return m.stop(o)
	}
	c := o.Control
	c.Request, c.Cause = o.Plan.Request, view.ConsoleCause
	c.SkipGone = true
	return func() tea.Msg {
		report, err := m.Engine.Control(m.ctx, c, false)
		return controlledMsg{report, err}
	}
}

type controlledMsg struct {
	report *view.Report
	err    error
}

func (msg controlledMsg) apply(m *Model) tea.Cmd {
	m.starting--
	if msg.err != nil {
		m.Notices.Say("Nothing was done: " + view.Cause(msg.err) + ".")
	} else {
		m.addResult(msg.report)
	}
	return changed(false)
}

func changed(hasFailed bool) tea.Cmd { return func() tea.Msg { return ChangedMsg{hasFailed} } }
