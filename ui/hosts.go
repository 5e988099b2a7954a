package ui

import (
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

type (
	// plannedMsg says that a far host has answered a preview, and hostsMsg that one has news.
	plannedMsg struct{}
	hostsMsg   struct{}
)

func (m *console) awaitHosts() tea.Msg {
	select {
	case <-m.Planned:
		return plannedMsg{}
	case <-m.Changed:
		return hostsMsg{}
	}
}

// holdsBack keeps a key that needs the plan until a far host has sent that. Any other key drops it.
func (m *console) holdsBack(action keymap.Action) bool {
	m.stops.awaited = ""
	if changesProcesses(action) && errors.Is(m.stops.why, view.ErrPending) {
		m.stops.awaited = action
	}
	return m.stops.awaited != ""
}

func (m *console) onPlanned() tea.Cmd {
	m.preview()
	if m.stops.awaited == "" || m.mode != browsing {
		return m.awaitHosts
	}
	return tea.Batch(m.awaitHosts, m.act(m.stops.awaited))
}

func (r *row) host() string {
	if r.process != nil {
		return r.process.Host
	}
	if r.agent != nil {
		return r.agent.Host
	}
	return ""
}

// isStale reports whether what a row shows may no longer be so.
func (m *console) isStale(r *row) bool {
	return m.failure != nil || (len(m.listing.Hosts) > 0 && !m.listing.On(r.host()).Answers)
}

// byHost puts the top rows of each host under a heading of its own, and drops the other headings.
func byHost(l *view.Listing, tops []*row) (rows []*row) {
	own := map[string][]*row{}
	for _, r := range tops {
		if r.kind != headingRow {
			own[r.host()] = append(own[r.host()], r)
		}
	}
	for _, h := range l.Hosts {
		heading := &row{kind: headingRow, key: rowKey{name: "host " + h.Name}, label: h.Name, machine: &h}
		for _, r := range own[h.Name] {
			heading.total.Add(r.total)
		}
		rows = append(append(rows, heading), own[h.Name]...)
	}
	return rows
}

func (m *console) drawHost(l *line, r *row) {
	t, h := m.theme, r.machine
	l.add(t.rule, t.across+t.across+" ").add(t.title, h.Name)
	if !h.Answers {
		l.add(t.bad, "  "+h.Reason+" ").fill(t.rule, t.across)
		return
	}
	about := "no agent"
	if r.total.Running > 0 {
		about = r.total.Size()
	} else if !m.table.filter.IsEmpty() {
		about = "no match"
	}
	l.add(t.faint, fmt.Sprintf("  %s  load %.1f  MEM %s/%s ", about, h.Machine.LoadAverage, text.Size(h.Machine.MemUsed), text.Size(h.Machine.MemTotal))).fill(t.rule, t.across)
}
