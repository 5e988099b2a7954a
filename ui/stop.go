package ui

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

const (
	// countdown is how long any other key takes a stop or a pause back, so that a stray "exit" kills nothing.
	countdown = 1500 * time.Millisecond
	// repeatGap is longer than the gap between the repeats of a held key.
	repeatGap  = 250 * time.Millisecond
	frameEvery = 80 * time.Millisecond
	maxResults = 2
	// A frame that is stallTime late adds that much to the countdown, up to maxStalls times.
	stallTime, maxStalls = 250 * time.Millisecond, 4
)

// stops is all that the console knows of stopping.
type stops struct {
	// next is what the stop key would do now, and refusal why it would do nothing.
	next    *order
	refusal string
	// why is the error behind refusal, and awaited a key that waits for a far host's plan.
	why     error
	awaited keymap.Action
	// pending is counting down until due, or awaits an answer.
	pending *order
	due     time.Time
	// framed is when the countdown last moved, and stalls how often it has been put back.
	framed time.Time
	stalls int

	starting  int
	running   []*running
	results   []*view.Report
	animating bool
	// lastKey and lastAt are the latest stop or force key, until another is pressed.
	lastKey keymap.Action
	lastAt  time.Time
}

// order is a stop as the operator saw it.
type order struct {
	plan  *view.Plan
	force bool
	// pauses means that it is a pause, which counts down as a stop does.
	pauses bool
	// asked means that the operator has answered its question with yes.
	asked bool
}

type (
	frameMsg struct{}
	begunMsg struct{ *running }
	endedMsg struct{ *running }
)

func (s *stops) busy() bool { return s.starting > 0 || len(s.running) > 0 }

// held reports whether a stop or force key is only repeating.
func (s *stops) held(action keymap.Action, now time.Time) bool {
	repeat := action == s.lastKey && now.Sub(s.lastAt) < repeatGap
	s.lastKey, s.lastAt = action, now
	return repeat && (beginsStop(action) || action == keymap.PauseWork)
}

func beginsStop(action keymap.Action) bool {
	return action == keymap.Stop || action == keymap.Force || action == keymap.StopRunaway
}

func (s *stops) addResult(r *view.Report) {
	s.results = append(s.results[max(0, len(s.results)-maxResults+1):], r)
}

// covering returns the stop under way that covers a process, or nil.
func (s *stops) covering(id view.ID) *running {
	for _, r := range s.running {
		if r.targets[id] {
			return r
		}
	}
	return nil
}

// agent returns an agent that is being stopped, as it was when that began; or nil.
func (s *stops) agent(id view.ID) *view.Agent {
	if r := s.covering(id); r != nil {
		return r.agents[id]
	}
	return nil
}

// preview works out what the stop key would do, which is always on screen.
func (m *console) preview() {
	if m.stops.pending != nil {
		return
	}
	next, err := m.plan()
	m.stops.next = next
	m.stops.refusal = ""
	m.stops.why = err
	if err != nil {
		m.stops.refusal = view.Cause(err)
	}
}

func (m *console) plan() (*order, error) {
	if err := m.whyNoPlan(); err != nil {
		return nil, err
	}
	request := view.Request{SkipGone: true, Leave: m.table.unpicked}
	switch r := m.table.selected(); {
	case len(m.table.picked) > 0:
		for _, key := range slices.SortedFunc(maps.Keys(m.table.picked), compareKeys) {
			request.Targets = append(request.Targets, m.table.picked[key]...)
		}
	case r == nil:
		return nil, errors.New("nothing is selected")
	case r.process != nil && m.stops.covering(r.process.ID) != nil:
		return nil, errors.New("it is being stopped")
	case r.ghost:
		return nil, errors.New("the selected row is gone")
	default:
		request.Targets = r.targets()
	}
	return m.planRequest(request)
}

func (m *console) whyNoPlan() error {
	switch {
	case m.failure != nil || m.listing == nil:
		return errors.New("what is shown may be out of date")
	case m.ReadOnly:
		return errors.New("this console is read-only")
	}
	return nil
}

func (m *console) planRequest(request view.Request) (*order, error) {
	plan, err := m.Engine.Preview(m.ctx, request)
	switch {
	case err != nil:
		return nil, err
	case plan.IsEmpty():
		return nil, errors.New("all of it is spared or suspect")
	case plan.EndsNothing() && len(plan.Report.Processes) > 0:
		return nil, errors.New("a zombie has exited already; " + plan.Report.Processes[0].Detail)
	}
	return &order{plan: plan}, nil
}

// armed returns the order for a key that acts on the selection, or says why nothing is done.
func (m *console) armed(done string) *order { return m.armedWith(m.stops.next, m.stops.refusal, done) }

func (m *console) armedWith(o *order, refusal, done string) *order {
	switch {
	case m.tooSmall():
		m.notice = "Nothing was " + done + ": the window was too small to show a plan."
	case m.quitting:
	case o == nil:
		m.notice = "Nothing was " + done + ": " + refusal + "."
	default:
		return new(*o)
	}
	return nil
}

// begin counts an order down, or asks about it.
func (m *console) begin(o *order) tea.Cmd {
	m.stops.pending = o
	if o == nil {
		return nil
	}
	if m.Confirm || len(m.stops.pending.plan.Report.Cautions) > 0 {
		m.mode = confirming
		return nil
	}
	return m.countDown(o)
}

func (m *console) countDown(o *order) tea.Cmd {
	m.stops.pending = o
	m.mode = countingDown
	m.stops.due = m.now().Add(countdown)
	m.stops.framed = m.now()
	m.stops.stalls = 0
	return m.animate()
}

// onForce forces the stop under way: the selected one, or else the latest. With none, it asks.
func (m *console) onForce() {
	if m.stops.starting > 0 || m.tooSmall() {
		return
	}
	if len(m.stops.running) == 0 {
		m.stops.pending = m.armed("stopped")
		if m.stops.pending != nil {
			m.mode, m.stops.pending.force = confirming, true
		}
		return
	}
	stop := m.stops.running[len(m.stops.running)-1]
	if r := m.table.selected(); r != nil && r.process != nil && m.stops.covering(r.process.ID) != nil {
		stop = m.stops.covering(r.process.ID)
	}
	stop.hurry()
}

func (m *console) onPendingKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	switch {
	case !m.stops.pending.pauses && beginsStop(action):
	case m.mode == confirming && strings.EqualFold(key.Text, "y"):
		m.stops.pending.asked = true
		if m.typing.followsLetter() { // the next letter of "xylophone" takes it back
			return m.countDown(m.stops.pending)
		}
		return m.fire()
	default:
		m.takeBack()
	}
	return nil
}

func (m *console) takeBack() {
	if m.mode == choosing && (m.tooSmall() || m.failure != nil) {
		m.mode = browsing
	}
	if m.stops.pending != nil {
		m.notice = "Taken back; nothing was stopped."
		if m.stops.pending.pauses {
			m.notice = "Taken back; nothing was paused."
		}
		m.mode, m.stops.pending = browsing, nil
		m.preview()
	}
}

func (m *console) animate() tea.Cmd {
	if m.stops.animating {
		return nil
	}
	m.stops.animating = true
	return tea.Tick(frameEvery, func(time.Time) tea.Msg { return frameMsg{} })
}

func (m *console) onFrame() tea.Cmd {
	m.stops.animating = false
	if m.mode == countingDown {
		m.stops.allowForStall(m.now())
	}
	switch {
	case m.mode == countingDown && !m.now().Before(m.stops.due):
		return m.fire()
	case m.mode == countingDown || len(m.stops.running) > 0:
		return m.animate()
	}
	return nil
}

// allowForStall keeps a late frame from ending the countdown: a key that takes
// the stop back may have been typed in time, and be waiting behind it.
func (s *stops) allowForStall(now time.Time) {
	if late := now.Sub(s.framed) > frameEvery+stallTime; late && s.stalls < maxStalls && s.due.Before(now.Add(stallTime)) {
		s.due, s.stalls = now.Add(stallTime), s.stalls+1
	}
	s.framed = now
}
