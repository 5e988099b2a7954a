package stops

import (
	"context"
	"slices"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/view"
)

// running is a stop that has been handed to the engine.
type running struct {
	title   string
	targets map[view.ID]bool
	// agents are those among the targets, as they were when it began.
	agents   map[view.ID]*view.Agent
	progress atomic.Pointer[view.Progress]
	hurry    context.CancelFunc

	// begun is closed at its first progress. With an error there never was one.
	begun, ended chan struct{}
	report       *view.Report
	err          error
	// crash is what Catch has made of a panic.
	crash tea.Msg
}

type (
	begunMsg struct{ *running }
	endedMsg struct{ *running }
)

// stop returns a command that reports back once the engine has begun a stop, or refused it.
func (m *Model) stop(o *Order) tea.Cmd {
	hurried, hurry := context.WithCancel(context.Background())
	r := newRunning(o.Plan, m.State.Listing, hurry)
	options := view.StopOptions{
		Cause: view.ConsoleCause, AcceptCautions: o.isAgreed, Force: o.Force, Hurry: hurried.Done(), Progress: r.noteProgress,
	}
	return func() tea.Msg {
		go func() {
			defer close(r.ended)
			defer hurry()
			r.crash = m.Catch(func() tea.Msg {
				r.report, r.err = m.Engine.Stop(m.ctx, o.Plan, options)
				return nil
			})()
		}()
		select {
		case <-r.begun:
		case <-r.ended:
			if r.crash != nil {
				return r.crash
			}
		}
		return begunMsg{r}
	}
}

func newRunning(plan *view.Plan, l *view.Listing, hurry context.CancelFunc) *running {
	r := &running{
		title: plan.Title, targets: make(map[view.ID]bool, len(plan.Targets)), agents: map[view.ID]*view.Agent{},
		hurry: hurry, begun: make(chan struct{}), ended: make(chan struct{}),
	}
	for _, id := range plan.Containers {
		r.targets[view.ContainerRowID(id)] = true
	}
	for _, id := range plan.Targets {
		r.targets[id] = true
	}
	for _, a := range l.Agents {
		if r.targets[a.ID] {
			r.agents[a.ID] = a
		}
	}
	return r
}

func (r *running) noteProgress(p view.Progress) {
	if r.progress.Swap(&p) == nil {
		close(r.begun)
	}
}

func (msg begunMsg) apply(m *Model) tea.Cmd {
	m.starting--
	if msg.progress.Load() == nil {
		m.Notices.Say("Nothing was stopped: " + view.Cause(msg.err) + ".")
		return changed(false)
	}
	m.running = append(m.running, msg.running)
	return tea.Batch(m.animate(), func() tea.Msg {
		<-msg.ended
		if msg.crash != nil {
			return msg.crash
		}
		return endedMsg(msg)
	})
}

func (msg endedMsg) apply(m *Model) tea.Cmd {
	m.running = slices.DeleteFunc(m.running, func(r *running) bool { return r == msg.running })
	if msg.err != nil {
		m.Notices.Say("No report of " + msg.title + ": " + view.Cause(msg.err) + ".")
	} else {
		m.addResult(msg.report)
	}
	return changed(msg.err != nil)
}

func (m *Model) covering(id view.ID) *running {
	for _, r := range m.running {
		if r.targets[id] {
			return r
		}
	}
	return nil
}

// Rung implements state.Stops.
func (m *Model) Rung(id view.ID) (view.Rung, bool) {
	if r := m.covering(id); r != nil {
		return r.progress.Load().Rung, true
	}
	return 0, false
}

// Agent implements state.Stops.
func (m *Model) Agent(id view.ID) *view.Agent {
	if r := m.covering(id); r != nil {
		return r.agents[id]
	}
	return nil
}

// IsStopping reports whether a stop is under way, which Hurry can force.
func (m *Model) IsStopping() bool { return len(m.running) > 0 }

// Hurry forces the stop under way that covers a process, or else the latest.
func (m *Model) Hurry(selected view.ID) {
	if r := m.covering(selected); r != nil {
		r.hurry()
	} else if m.starting == 0 && len(m.running) > 0 {
		m.running[len(m.running)-1].hurry()
	}
}
