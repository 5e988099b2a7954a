package ui

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// drawName draws the tree, the name and its tags in a width. The name gives way first.
func (m *console) drawName(l *line, r *row, width int) {
	t, end := m.theme, l.room-width
	l.add(t.rule, m.guides(r, width/2))
	name, tags := m.name(r)
	const leastName, leastSpark = 12, 4
	room := max(l.room-end-t.width(tags...), min(leastName, l.room-end))
	for i, s := range slices.Concat(name, tags) {
		if i == len(name) {
			room = l.room - end
		}
		if r.ghost || r.context || m.failure != nil {
			s.style = t.faint
		}
		s.text = t.fit(s.text, room)
		room -= cells(s.text)
		l.add(s.style, s.text)
	}
	if width := min(l.room-end-2, historyLength); r.kind == agentRow && !r.ghost && width >= leastSpark {
		l.padTo(end + width).spans(t.sparkline(m.history.agents[r.agent.ID], width)...)
	}
}

func (m *console) guides(r *row, most int) string {
	t := m.theme
	if r.parent == nil {
		return ""
	}
	joint, limb := t.branch, t.limb
	if r.last {
		joint = t.lastBranch
	}
	if r.process != nil && (r.process.Detached || r.kind == agentRow && r.agent.Top().Detached) {
		limb = t.loose
	}
	guides := joint + limb + " "
	for above, width := r.parent, 3; above.parent != nil && width+5 <= most; above, width = above.parent, width+3 {
		if above.last {
			guides = "   " + guides
		} else {
			guides = t.trunk + "  " + guides
		}
	}
	return "  " + guides
}

func (m *console) name(r *row) (name, tags []span) {
	t, n := m.theme, r.process
	tag := func(st style, word string) {
		if word != "" {
			tags = append(tags, span{st, "  " + word})
		}
	}
	arrow := span{"", "  "}
	if r.folded {
		arrow = span{t.accent, t.closed + " "}
	} else if len(r.below) > 0 {
		arrow = span{t.faint, t.open + " "}
	}
	if r.parent == nil || r.folded {
		name = append(name, arrow)
	}

	switch r.kind {
	case threadRow:
		name = append(name, span{t.accent, "thread " + view.ShortThread(r.thread.ID)})
		if r.thread.Cwd != "" {
			name = append(name, span{"", "  " + shorten(text.Path(r.thread.Cwd, m.home), t.ellipsis)})
		}
		tag(m.saysStyle(r.thread.Status), r.thread.Status)
	case agentRow:
		name = append(name, span{t.title, r.agent.Title})
		if r.agent.Cwd != "" && !r.agent.Shared {
			name = append(name, span{"", "  " + shorten(text.Path(r.agent.Cwd, m.home), t.ellipsis)})
		}
		if !r.ghost && m.stops.covering(n.ID) == nil {
			tag(m.saysStyle(r.agent.Status), r.agent.Status)
		}
		if r.agent.Abandoned {
			tag(t.warn, "abandoned")
		}
		if r.agent.Contained {
			tag(t.faint, "contained")
		} else if r.agent.Shared {
			tag(t.faint, "shared")
		}
	case runRow:
		name = append(name, span{m.nameStyle(n), r.runLabel()})
		tags = append(tags, span{t.accent, " " + t.times + strconv.Itoa(len(r.below))})
	default:
		if n.Shell {
			name = append(name, span{t.faint, "$ "})
		}
		name = append(name, span{m.nameStyle(n), n.Command})
	}

	if r.folded && r.kind != runRow {
		tag(t.accent, "+"+strconv.Itoa(r.hidden()))
	}
	if !r.ghost {
		tag(t.port, text.Ports(r.ports()))
	}
	if r.kind == processRow && !r.ghost && len(n.InUseBy) > 0 {
		tag(t.accent, "in use")
	}
	switch {
	case r.kind == agentRow || r.kind == threadRow:
	case n.Detached && r.group != nil && (r.parent == nil || r.parent.kind == runRow):
		tag(t.faint, "from "+r.group.Title)
	case n.Detached && r.agent != nil:
		tag(t.faint, "detached")
	}
	return name, tags
}

// shorten keeps the end of a long path, which is the part that tells projects apart.
func shorten(path, ellipsis string) string {
	const most = 24
	for short := path; len(short) > most; {
		_, rest, more := strings.Cut(short[1:], "/")
		if !more {
			break
		}
		short = "/" + rest
		path = ellipsis + short
	}
	return path
}

func (r *row) hidden() (count int) {
	for _, child := range r.below {
		count += int(child.total.count)
	}
	return count
}

// runLabel is the command that a run's members share, with its numbers if they share those too.
func (r *row) runLabel() string {
	if len(r.below) > 0 && r.below[0].process.Command == r.below[len(r.below)-1].process.Command {
		return r.process.Command
	}
	return r.label
}

// ports returns a row's ports, and those that its fold hides.
func (r *row) ports() (ports []int) {
	var gather func(r *row, deep bool)
	gather = func(r *row, deep bool) {
		if r.kind == processRow || r.kind == agentRow {
			ports = append(ports, r.process.Ports...)
		}
		for i := 0; deep && i < len(r.below); i++ {
			gather(r.below[i], true)
		}
	}
	gather(r, r.folded)
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (m *console) nameStyle(n *view.Process) style {
	switch {
	case n.Zombie() || n.Mark == view.MarkService:
		return m.theme.faint
	case m.age(n) < newFor:
		return m.theme.strong + m.theme.good
	}
	return m.theme.plain
}

func (m *console) saysStyle(says string) style {
	if strings.HasPrefix(says, "waiting") {
		return m.theme.warn
	}
	return m.theme.faint
}
