package ui

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// historyLength is how many refreshes a sparkline covers.
const historyLength = 10

// fewestTicks is how many ticks of all cores say something of the machine's load.
const fewestTicks = 8

type refreshMsg struct {
	listing    *view.Listing
	detail     detailMsg
	err        error
	generation int64
	took       time.Duration
}

// detailMsg has no detail for a process that has exited.
type detailMsg struct {
	id     view.ID
	detail *view.Detail
}

// history is recent CPU use: the machine's as a share of all cores, an agent's in cores.
type history struct {
	machine []float32
	agents  map[view.ID][]float32
}

// refresh looks at the machine after a delay, in place of any refresh that is waiting.
func (m *console) refresh(delay time.Duration) tea.Cmd {
	generation, query := m.generation.Add(1), view.Query{
		All: m.table.all, Usage: slices.Contains(m.Columns, "io") || slices.Contains(m.Columns, "swap"),
	}
	return func() tea.Msg {
		time.Sleep(delay)
		if generation != m.generation.Load() {
			return nil
		}
		began, msg := time.Now(), refreshMsg{generation: generation}
		msg.listing, msg.err = m.Engine.Refresh(m.ctx, query)
		if msg.err == nil {
			msg.detail = m.fetchDetail()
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
		m.failure = msg.err
		if msg.err == nil {
			m.history.add(m.listing, msg.listing)
			m.ringing = m.Bell && beginsToWait(m.listing, msg.listing)
			m.notice = cmp.Or(news(m.listing, msg.listing), m.notice)
			m.listing = msg.listing
			m.onDetail(msg.detail)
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
	if m.listing != nil {
		m.table.rebuild(m.listing, &m.stops, m.usualRows())
	}
	m.preview()
}

// news says what the kernel has done at a ceiling since the last look, or which engine has just failed.
func news(before, now *view.Listing) string {
	for _, a := range now.Agents {
		if before == nil || a.Limits == nil {
			continue
		}
		was := view.Limits{}
		if i := slices.IndexFunc(before.Agents, func(b *view.Agent) bool { return b.ID == a.ID }); i >= 0 && before.Agents[i].Limits != nil {
			was = *before.Agents[i].Limits
		}
		if killed := a.Limits.OOMKills - was.OOMKills; killed > 0 {
			return fmt.Sprintf("The kernel killed %s of %s %d at its memory ceiling of %s.", text.Count(killed, "process"), a.Title, a.PID, text.Size(a.Limits.Memory))
		}
	}
	if len(now.Notes) > 0 && (before == nil || len(before.Notes) == 0) {
		return "Note: " + now.Notes[0] + "."
	}
	if now.Unreaped != nil && (before == nil || before.Unreaped == nil) {
		return "Note: " + now.Unreaped.Reason + "."
	}
	return ""
}

// beginsToWait reports whether an agent waits now that did not before, or does so anew.
func beginsToWait(before, now *view.Listing) bool {
	if before == nil || now.Totals.Waiting == 0 {
		return false
	}
	waited := map[view.ID]view.Saying{}
	for _, a := range before.Agents {
		waited[a.ID] = a.Saying
	}
	return slices.ContainsFunc(now.Agents, func(a *view.Agent) bool {
		was := waited[a.ID]
		return a.Status == view.Waiting && (was.Status != view.Waiting || (!was.StatusSince.IsZero() && a.StatusSince.Sub(was.StatusSince.Time) > time.Second))
	})
}

func (h *history) add(before, now *view.Listing) {
	push := func(samples []float32, sample float32) []float32 {
		return append(samples[max(0, len(samples)-historyLength+1):], sample)
	}
	if before == nil {
		return
	}
	if was, is := before.Machine, now.Machine; is.TotalTicks >= was.TotalTicks+fewestTicks && is.BusyTicks >= was.BusyTicks {
		h.machine = push(h.machine, float32(is.BusyTicks-was.BusyTicks)/float32(is.TotalTicks-was.TotalTicks))
	}
	agents := make(map[view.ID][]float32, len(now.Agents))
	for _, a := range now.Agents {
		agents[a.ID] = push(h.agents[a.ID], a.TotalLoad)
	}
	h.agents = agents
}

// followSelection fetches the detail of a process that has just been selected.
func (m *console) followSelection() tea.Cmd {
	r := m.table.selected()
	if was := m.detailOf.Load(); r == nil || r.process == nil || (was != nil && *was == r.subject().ID) {
		return nil
	}
	m.detailOf.Store(new(r.subject().ID))
	m.detail = nil
	return func() tea.Msg { return m.fetchDetail() }
}

// fetchDetail runs off the console's goroutine.
func (m *console) fetchDetail() (msg detailMsg) {
	if id := m.detailOf.Load(); id != nil {
		msg.id = *id
		msg.detail, _ = m.Engine.Detail(m.ctx, *id, m.detailInFull.Load())
	}
	return msg
}

func (m *console) onDetail(msg detailMsg) {
	if id := m.detailOf.Load(); id != nil && *id == msg.id {
		m.detail = msg.detail
	}
}
