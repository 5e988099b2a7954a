package ui

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// agentName is an agent's or a thread's title, project and branch, cut to fit.
func (m *console) agentName(r *row, g grid, room int) []span {
	const leastProject = 6
	t := m.theme
	name := []span{{t.title, r.agent.Title}}
	checkout := r.agent.Checkout
	cwd := r.agent.Cwd
	if r.kind == threadRow {
		name = []span{{t.accent, "thread " + view.ShortThread(r.thread.ID)}}
		checkout = r.thread.Checkout
		cwd = r.thread.Cwd
	} else if m.table.severalUsers && !g.has("user") {
		name = append(name, span{t.odd, " " + t.fit(r.agent.User, 8)})
	}
	room -= t.width(name...) + 2
	if cwd == "" {
		return name
	}
	if checkout.Branch == "" {
		return append(name, span{"", "  " + t.keepEnd(text.Path(cwd, m.home), min(room, 32))})
	}
	room -= t.width(span{text: " " + t.gitBranch})
	project := t.fit(checkout.Project, max(room-cells(t.clean(checkout.Branch)), min(leastProject, room/3)))
	branch := m.fitBranch(checkout.Branch, room-cells(project))
	return append(name, span{"", "  " + project}, span{t.faint, " " + t.gitBranch}, span{t.calm, branch})
}

// keepEnd cuts a path at its start, since its end is what tells projects apart.
func (t *theme) keepEnd(path string, width int) string {
	path = t.clean(path)
	if cells(path) <= width {
		return path
	}
	end := ansi.TruncateLeftWc(path, cells(path)-width+1, "")
	if slash := strings.IndexByte(end, '/'); slash >= 0 {
		end = end[slash:]
	}
	return t.ellipsis + end
}

// fitBranch cuts a branch so that the place where it parts from the likest other one stays in sight.
func (m *console) fitBranch(branch string, width int) string {
	const shownAfter = 4
	t := m.theme
	runes := []rune(m.theme.clean(branch))
	common := 0
	if len(runes) <= width {
		return t.fit(branch, width)
	}
	for _, a := range m.listing.Agents {
		same := 0
		for same < min(len(branch), len(a.Branch)) && a.Branch[same] == branch[same] {
			same++
		}
		if a.Branch != branch {
			common = max(common, utf8.RuneCountInString(branch[:same]))
		}
	}
	if common+shownAfter < width {
		return t.fit(branch, width)
	}
	from := max(0, min(common-shownAfter, len(runes)-width+1))
	return t.fit(t.ellipsis+string(runes[from:]), width)
}

// sayingOf returns what the agent or the thread of a row says, unless that cannot hold now.
func (m *console) sayingOf(r *row) view.Saying {
	switch {
	case r.ghost || m.isStale(r):
	case r.kind == threadRow:
		return r.thread.Saying
	case r.kind == agentRow && !r.agent.Paused && m.stops.covering(r.agent.ID) == nil:
		return r.agent.Saying
	}
	return view.Saying{}
}

// saying is the cell of the column AGENT.
func (m *console) saying(r *row) span {
	t, s := m.theme, m.sayingOf(r)
	switch {
	case r.kind == agentRow && r.agent.Abandoned && !r.ghost:
		return span{t.warn, "abandoned"}
	case s.Status == view.Waiting:
		return span{t.warn + t.strong, text.Join(" ", t.waiting, "waiting", m.coarseAge(s.StatusSince))}
	}
	return span{t.faint, text.Join(" ", s.Status, m.coarseAge(s.StatusSince))}
}

// coarseAge is how long ago something was, in its largest unit; or "" for a time that is unknown.
func (m *console) coarseAge(at view.Time) string {
	if at.IsZero() {
		return ""
	}
	age := text.Age(m.listing.Time.Sub(at.Time))
	return age[:strings.IndexAny(age, "smhd")+1]
}

// about is what an agent waits for, or else the name of its conversation.
func (m *console) about(r *row) span {
	switch s := m.sayingOf(r); {
	case s.WaitingFor != "":
		return span{m.theme.warn, s.WaitingFor}
	case r.kind == threadRow:
		return span{m.theme.faint, r.thread.Name}
	case r.kind == agentRow:
		return span{m.theme.faint, r.agent.Name}
	}
	return span{}
}
