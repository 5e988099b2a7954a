package ui

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const (
	// countdown is how long any other key takes a stop back, so that a stray "exit" kills nothing.
	countdown = 1500 * time.Millisecond
	// repeatGap is longer than the gap between the repeats of a held key.
	repeatGap  = 250 * time.Millisecond
	frameEvery = 80 * time.Millisecond
	maxResults = 2
)

// stops is all that the console knows of stopping.
type stops struct {
	// next is what the stop key would do now, and refusal why it would do nothing.
	next    *order
	refusal string
	// pending is counting down until due, or awaits an answer.
	pending *order
	due     time.Time

	starting  int
	running   []*running
	results   []*actions.Report
	animating bool
	// lastKey and lastAt are the latest stop or force key, until another is pressed.
	lastKey keymap.Action
	lastAt  time.Time
}

// order is a stop as the operator saw it: identities, and their plan as of then.
type order struct {
	request actions.Request
	plan    *actions.Plan
	force   bool
	// asked means that the operator has answered a caution with yes.
	asked bool
}

type running struct {
	*actions.Stop
	title   string
	targets map[proctable.ID]*model.Node
}

type (
	frameMsg struct{}
	begunMsg struct {
		*running
		err error
	}
	endedMsg struct{ *running }
)

func (s *stops) busy() bool { return s.starting > 0 || len(s.running) > 0 }

// held reports whether a stop or force key is only repeating.
func (s *stops) held(action keymap.Action, now time.Time) bool {
	repeat := action == s.lastKey && now.Sub(s.lastAt) < repeatGap
	s.lastKey, s.lastAt = action, now
	return repeat && (action == keymap.Stop || action == keymap.Force)
}

// covering returns the stop under way that covers a process, or nil.
func (s *stops) covering(id proctable.ID) *running {
	for _, r := range s.running {
		if r.targets[id] != nil {
			return r
		}
	}
	return nil
}

// head returns the core of an agent that is being stopped, as its plan saw it, or nil.
func (s *stops) head(id proctable.ID) *model.Node {
	if r := s.covering(id); r != nil && r.targets[id].Names() != nil {
		return r.targets[id]
	}
	return nil
}

// preview works out what the stop key would do, which is always on screen.
func (m *console) preview() {
	if m.stops.pending != nil {
		return
	}
	next, err := m.plan()
	if m.stops.next, m.stops.refusal = next, ""; err != nil {
		m.stops.refusal = actions.Cause(err)
	}
}

func (m *console) plan() (*order, error) {
	switch {
	case m.failure != nil || m.scene.Forest == nil:
		return nil, errors.New("what is shown may be out of date")
	case m.ReadOnly:
		return nil, errors.New("this console is read-only")
	}
	request := actions.Request{ReadOnly: m.ReadOnly}
	switch r := m.table.selected(); {
	case len(m.table.picked) > 0:
		for _, key := range slices.SortedFunc(maps.Keys(m.table.picked), compareKeys) {
			request.Targets = append(request.Targets, m.table.picked[key]...)
		}
		if request.Targets = surviving(request.Targets, m.scene); len(request.Targets) == 0 {
			return nil, errors.New("all that you selected has exited")
		}
	case r == nil:
		return nil, errors.New("nothing is selected")
	case r.node != nil && m.stops.covering(r.node.ID) != nil:
		return nil, errors.New("it is being stopped")
	case r.ghost:
		return nil, errors.New("the selected row is gone")
	default:
		request.Targets = r.targets()
	}

	plan, err := actions.NewPlan(m.scene.Forest, m.scene.ports, request)
	switch {
	case err != nil:
		return nil, err
	case len(plan.Targets) == 0:
		return nil, errors.New("all of it is spared or suspect")
	case plan.Running == 0:
		return nil, errors.New("a zombie has exited already; " + plan.Targets[0].Reaper())
	}
	return &order{request: request, plan: plan}, nil
}

func surviving(targets []actions.Target, s scene) []actions.Target {
	return slices.DeleteFunc(slices.Clone(targets), func(t actions.Target) bool {
		_, err := t.Resolve(s.Forest, nil)
		return err != nil
	})
}

// armed returns the order for a stop key, or says why there is none.
func (m *console) armed() *order {
	switch {
	case m.tooSmall():
		m.notice = "Too small to show a plan, so stop keys are off."
	case m.quitting:
	case m.stops.next == nil:
		m.notice = "Nothing was stopped: " + m.stops.refusal + "."
	default:
		return new(*m.stops.next)
	}
	return nil
}

func (m *console) onStop() tea.Cmd {
	if m.stops.pending = m.armed(); m.stops.pending == nil {
		return nil
	}
	if m.Confirm || m.stops.pending.plan.Caution != "" {
		m.mode = confirming
		return nil
	}
	m.mode, m.stops.due = countingDown, m.now().Add(countdown)
	return m.animate()
}

// onForce forces the stop under way: the selected one, or else the latest. With none, it asks.
func (m *console) onForce() {
	if m.stops.starting > 0 || m.tooSmall() {
		return
	}
	if len(m.stops.running) == 0 {
		if m.stops.pending = m.armed(); m.stops.pending != nil {
			m.mode, m.stops.pending.force = confirming, true
		}
		return
	}
	stop := m.stops.running[len(m.stops.running)-1]
	if r := m.table.selected(); r != nil && r.node != nil && m.stops.covering(r.node.ID) != nil {
		stop = m.stops.covering(r.node.ID)
	}
	stop.Force()
}

func (m *console) onPendingKey(key tea.KeyPressMsg, action keymap.Action) tea.Cmd {
	switch {
	case action == keymap.Stop || action == keymap.Force:
	case m.mode == confirming && strings.EqualFold(key.Text, "y"):
		m.stops.pending.asked = true
		return m.fire()
	default:
		m.takeBack()
	}
	return nil
}

func (m *console) takeBack() {
	if m.stops.pending != nil {
		m.mode, m.stops.pending, m.notice = browsing, nil, "Taken back; nothing was stopped."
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
	switch {
	case m.mode == countingDown && !m.now().Before(m.stops.due):
		return m.fire()
	case m.mode == countingDown || len(m.stops.running) > 0:
		return m.animate()
	}
	return nil
}

// fire plans again on a fresh look at the same identities, and starts the ladder.
func (m *console) fire() tea.Cmd {
	o := m.stops.pending
	m.mode, m.stops.pending, m.paused = browsing, nil, false
	m.stops.next, m.stops.refusal = nil, "it is being stopped"
	m.stops.starting++
	clear(m.table.picked)
	options, watcher, all := actions.Options{Timing: m.Timing, Record: m.Record, Force: o.force}, m.Watcher, m.table.all
	return func() tea.Msg {
		eyes := watcher.Fork()
		forest, err := eyes.Look()
		if err != nil {
			return begunMsg{err: err}
		}
		ports, _ := eyes.Ports(forest, all) // they only adorn the report
		if o.request.Targets = surviving(o.request.Targets, scene{Forest: forest}); len(o.request.Targets) == 0 {
			return begunMsg{err: errors.New(o.plan.Title + " has exited already")}
		}
		plan, err := actions.NewPlan(forest, ports, o.request)
		if err != nil {
			return begunMsg{err: err}
		} else if plan.Caution != "" && !o.asked {
			return begunMsg{err: errors.New("it has changed, and now " + plan.Caution)}
		}
		r := &running{title: plan.Title, targets: map[proctable.ID]*model.Node{}}
		for _, n := range plan.Targets {
			r.targets[n.ID] = n
		}
		options.Eyes = eyes
		if r.Stop = m.ladders.start(plan, options); r.Stop == nil {
			return begunMsg{err: errors.New("the console is closing")}
		}
		return begunMsg{running: r}
	}
}

func (m *console) onBegun(msg begunMsg) tea.Cmd {
	if m.stops.starting--; msg.err != nil {
		m.notice = "Nothing was stopped: " + msg.err.Error() + "."
		return m.refresh(0)
	}
	m.stops.running = append(m.stops.running, msg.running)
	m.preview()
	return tea.Batch(m.animate(), func() tea.Msg {
		<-msg.Done()
		return endedMsg{msg.running}
	})
}

func (m *console) onEnded(msg endedMsg) tea.Cmd {
	s := &m.stops
	s.running = slices.DeleteFunc(s.running, func(r *running) bool { return r == msg.running })
	s.results = append(s.results[max(0, len(s.results)-maxResults+1):], msg.Wait())
	return m.refresh(0)
}
