package ui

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
	crash        *Crash
}

// Progress is valid once it has begun.
func (r *running) Progress() view.Progress { return *r.progress.Load() }

// fire hands the plan to the engine, and reports back once that has begun it or refused it.
func (m *console) fire() tea.Cmd {
	o := m.stops.pending
	m.mode = browsing
	m.stops.pending = nil
	m.paused = false
	if o.pauses {
		m.preview()
		return m.control(o.plan, view.Control{Action: view.Pause})
	}
	m.stops.next, m.stops.refusal = nil, "it is being stopped"
	m.stops.starting++
	m.table.unpick()

	hurried, hurry := context.WithCancel(context.Background())
	r := newRunning(o.plan, m.listing, hurry)
	options := view.StopOptions{Cause: view.ConsoleCause, AcceptCautions: o.asked, Force: o.force, Hurry: hurried.Done(), Progress: func(p view.Progress) {
		if r.progress.Swap(&p) == nil {
			close(r.begun)
		}
	}}
	return func() tea.Msg {
		go func() {
			defer close(r.ended)
			defer hurry()
			r.crash, _ = caught(func() tea.Msg {
				r.report, r.err = m.Engine.Stop(m.ctx, o.plan, options)
				return nil
			})().(*Crash)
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

func (m *console) onBegun(msg begunMsg) tea.Cmd {
	m.stops.starting--
	if msg.progress.Load() == nil {
		m.notice = "Nothing was stopped: " + view.Cause(msg.err) + "."
		return m.refresh(0)
	}
	m.stops.running = append(m.stops.running, msg.running)
	m.preview()
	return tea.Batch(m.animate(), func() tea.Msg {
		<-msg.ended
		if msg.crash != nil {
			return msg.crash
		}
		return endedMsg(msg)
	})
}

func (m *console) onEnded(msg endedMsg) tea.Cmd {
	s := &m.stops
	s.running = slices.DeleteFunc(s.running, func(r *running) bool { return r == msg.running })
	if msg.err != nil {
		m.notice, m.quitting = "No report of "+msg.title+": "+view.Cause(msg.err)+".", false // so that it is read
	} else {
		s.addResult(msg.report)
	}
	return m.refresh(0)
}
