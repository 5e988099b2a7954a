package ui

import (
	"maps"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// historyLength is how many refreshes a sparkline covers.
const historyLength = 10

type refreshMsg struct {
	scene
	err        error
	generation int64
	took       time.Duration
}

type cwdMsg struct {
	id  proctable.ID
	dir string
}

// history is recent CPU use: the host's as a share of all cores, an agent's in cores.
type history struct {
	host   []float32
	agents map[proctable.ID][]float32
}

// refresh looks at the machine after a delay, in place of any refresh that is waiting.
func (m *console) refresh(delay time.Duration) tea.Cmd {
	generation, watcher, marks, all := m.generation.Add(1), m.Watcher, maps.Clone(m.marks), m.table.all
	return func() tea.Msg {
		if time.Sleep(delay); generation != m.generation.Load() {
			return nil
		}
		began, msg := time.Now(), refreshMsg{generation: generation}
		if msg.Forest, msg.err = watcher.Glance(marks); msg.err == nil {
			ports, err := watcher.Ports(msg.Forest, all)
			msg.ports, msg.noPorts = ports, err != nil
			msg.host, _ = proctable.ReadHost() // zero totals show as unavailable
			go watcher.SaveSoon()
		}
		msg.took = time.Since(began)
		return msg
	}
}

func (m *console) onRefresh(msg refreshMsg) tea.Cmd {
	if msg.generation != m.generation.Load() {
		return nil
	}
	if !m.paused {
		if m.failure = msg.err; msg.err == nil {
			m.history.add(m.scene, msg.scene)
			m.scene = msg.scene
			m.census = takeCensus(m.agents())
			maps.DeleteFunc(m.marks, func(id proctable.ID, _ time.Duration) bool { return m.scene.Lookup(id) == nil })
		} else {
			m.takeBack()
		}
		m.rebuild()
	}
	// A slow machine still gets half of the time to itself.
	return m.refresh(max(m.Interval-msg.took, msg.took))
}

// rebuild makes the rows and the preview again, after anything that they depend on has changed.
func (m *console) rebuild() {
	if m.scene.Forest != nil {
		m.table.rebuild(m.scene, m.agents(), &m.stops)
	}
	m.preview()
}

func (m *console) agents() []*model.Agent {
	if m.Watcher != nil && len(m.Watcher.Roots) > 0 {
		return m.scene.Named(m.Watcher.Roots)
	}
	return m.scene.Standing()
}

func (h *history) add(before, now scene) {
	push := func(samples []float32, sample float32) []float32 {
		return append(samples[max(0, len(samples)-historyLength+1):], sample)
	}
	if before.Forest == nil {
		return
	}
	if now.host.Total > before.host.Total && now.host.Busy >= before.host.Busy {
		h.host = push(h.host, float32(now.host.Busy-before.host.Busy)/float32(now.host.Total-before.host.Total))
	}
	agents := make(map[proctable.ID][]float32, len(now.Agents))
	for _, a := range now.Agents {
		var load float32
		for n := range a.Members() {
			load += n.Load
		}
		agents[a.ID] = push(h.agents[a.ID], load)
	}
	h.agents = agents
}

// readCwd fetches the selected process's working directory, once.
func (m *console) readCwd() tea.Cmd {
	r := m.table.selected()
	if r == nil || r.node == nil || r.node.ID == m.cwdOf {
		return nil
	}
	id := r.node.ID
	m.cwdOf, m.cwd = id, ""
	return func() tea.Msg { return cwdMsg{id, proctable.Cwd(id.PID)} }
}
