package ui

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/popup"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

// choice is how the user has chosen an action.
type choice uint8

const (
	byKey choice = iota
	// byName is from the list of commands. A change always asks then, since ":x" and enter is a habit from elsewhere.
	byName
)

// changes turns the keys that change processes into orders.
type changes struct {
	planner
	stops    *stops.Model
	notices  *state.Notices
	openMenu func(*popup.Menu)
	// alwaysAsks is the config's confirm.
	alwaysAsks bool
	// awaited, if set, does a key again once a far host has sent its plan.
	awaited func() tea.Cmd
}

var niceSteps = map[keymap.Action]int{keymap.NiceLess: -1, keymap.NiceMore: 1}

func nothingDone(action keymap.Action) string {
	controls := map[keymap.Action]view.Action{
		keymap.PauseWork: view.Pause, keymap.Signal: view.Signal, keymap.NiceLess: view.Renice, keymap.NiceMore: view.Renice,
	}
	return "Nothing was " + stops.Done(controls[action])
}

func (c *changes) act(action keymap.Action, how choice) tea.Cmd {
	if action == keymap.Force && c.stops.IsBusy() {
		c.stops.Hurry(c.selectedID())
		return nil
	}
	o, err := c.orderFor(action)
	if err == nil && action == keymap.Signal {
		err = c.offerSignals(o)
	}
	switch {
	case errors.Is(err, view.ErrPending):
		c.awaited = func() tea.Cmd { return c.act(action, how) }
	case err != nil:
		c.notices.Say(nothingDone(action) + ": " + view.Cause(err) + ".")
	case action == keymap.Signal:
	case how == byName || o.Force:
		c.stops.Ask(o)
	case o.Control.Action == view.Pause && len(o.Cautions()) > 0:
		c.offerPause(o)
	default:
		return c.begin(o)
	}
	return nil
}

func (c *changes) selectedID() view.ID {
	if c.selected == nil || c.selected.Process == nil {
		return view.ID{}
	}
	return c.selected.Process.ID
}

// resume does the key that has waited for a far host.
func (c *changes) resume() tea.Cmd {
	awaited := c.awaited
	c.awaited = nil
	if awaited == nil {
		return nil
	}
	return awaited()
}

func (c *changes) orderFor(action keymap.Action) (*stops.Order, error) {
	if action == keymap.StopRunaway {
		return c.planRunaway()
	}
	if c.next == nil {
		return nil, c.refusal
	}
	o := new(*c.next)
	switch action {
	case keymap.StopTurn:
		return c.planPart(o.Plan, thisTurn)
	case keymap.StopEarlier:
		return c.planPart(o.Plan, earlierTurns)
	case keymap.Force:
		o.Force = true
	case keymap.NiceLess, keymap.NiceMore:
		o.Control = view.Control{Action: view.Renice, Nice: niceSteps[action]}
	case keymap.PauseWork:
		o.Control.Action = view.Pause
		if c.hasPausedTarget(o.Plan) {
			o.Control.Action = view.Resume
		}
	}
	return o, nil
}

// begin counts an order down, or asks about it. A caution is about harm, which a resume or a renice does not do.
func (c *changes) begin(o *stops.Order) tea.Cmd {
	isHarmless := o.Control.Action == view.Resume || o.Control.Action == view.Renice
	if c.alwaysAsks || (len(o.Cautions()) > 0 && !isHarmless) {
		c.stops.Ask(o)
		return nil
	}
	return c.stops.CountDown(o)
}

// answer takes a key while an order is pending. A stop key leaves a stop as it is, and a key that renices adds to a renice.
func (c *changes) answer(key tea.KeyPressMsg, action keymap.Action, followsCharacter bool) tea.Cmd {
	const widestStep = 39
	switch o := c.stops.Pending(); {
	case o.IsStop() && beginsStop(action):
		return nil
	case o.Control.Action == view.Renice && niceSteps[action] != 0 && o.Control.Nice+niceSteps[action] != 0:
		o.Control.Nice = min(max(o.Control.Nice+niceSteps[action], -widestStep), widestStep)
		if c.stops.IsAsking() {
			return nil
		}
		return c.stops.CountDown(o)
	}
	return c.stops.Answer(key, followsCharacter)
}

func beginsStop(action keymap.Action) bool {
	return action == keymap.Stop || action == keymap.Force || action == keymap.StopRunaway
}

// planLine says what the stop key would do, or why nothing. While a stop is pending, that is the one.
func (c *changes) planLine(width int) string {
	t, key := c.state.Theme, c.state.Key(keymap.Stop)
	l, o := t.Line(width).Cell(1), cmp.Or(c.stops.Pending(), c.next)
	if o == nil {
		return l.Add(t.Muted, key+" is off: "+view.Cause(cmp.Or(c.refusal, errors.ErrUnsupported))).String()
	}
	if o.IsStop() {
		l.Add(t.Title, key).Add(t.Strong, " stops ")
	} else {
		l.Add(t.Strong, "The tree has ")
	}
	l.Add(t.Strong, o.Plan.Summary()).Add(t.Muted, " "+t.Dot+" "+o.Plan.Title)
	for _, note := range notesOf(t, o) {
		l.Add(t.Muted, " "+t.Dot+" ").Spans(note.Span)
	}
	return l.String()
}

// notes are those of the plan that is on screen.
func (c *changes) notes() []draw.Paragraph {
	o := cmp.Or(c.stops.Pending(), c.next)
	if o == nil {
		return nil
	}
	notes := slices.Concat(stops.CautionParagraphs(c.state.Theme, o), notesOf(c.state.Theme, o))
	return slices.DeleteFunc(notes, func(p draw.Paragraph) bool { return p.Text == keepsRunning(o.Plan) })
}

func keepsRunning(plan *view.Plan) string { return plan.Keeps + " keeps running" }

// notesOf says what a stop leaves.
func notesOf(t *draw.Theme, o *stops.Order) (notes []draw.Paragraph) {
	plan := o.Plan
	var spared, suspects string
	if plan.Keeps != "" {
		notes = append(notes, t.Muted.Says(keepsRunning(plan)))
	}
	if n := len(plan.Spared) + plan.Report.CountContainers(view.Spared); n > 0 {
		spared = strconv.Itoa(n) + " spared"
	}
	if n := len(plan.Suspects) + plan.Report.CountContainers(view.Suspect); n > 0 {
		suspects = text.Count(n, "suspect")
	}
	if left := text.Join(" and ", spared, suspects); left != "" {
		notes = append(notes, t.Caution.Says("a stop leaves "+left))
	}
	for _, note := range plan.Report.Notes {
		notes = append(notes, t.Caution.Says(note))
	}
	return notes
}
