package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/columns"
)

// leastCommand is the room that a command keeps from its tags.
const leastCommand = 16

// drawName draws the tree, the name and its tags in a width. A process's name gives way first, and an agent's tags do.
func (m *console) drawName(l *line, r *row, g grid, width int) {
	const leastSpark = 4
	t, end := m.theme, l.room-width
	l.add(t.rule, m.guides(r, width/2))
	draw := func(room int, spans ...span) {
		for _, s := range spans {
			if r.ghost || r.context || m.isStale(r) {
				s.style = t.faint
			}
			s.text = t.fit(s.text, room)
			room -= cells(s.text)
			l.add(s.style, s.text)
		}
	}
	draw(l.room-end, m.arrow(r)...)
	tags := m.tags(r, g)
	if r.kind == agentRow || r.kind == threadRow {
		draw(l.room-end, m.agentName(r, g, l.room-end)...)
	} else {
		room := max(l.room-end-t.width(tags...), min(leastCommand, l.room-end))
		draw(room, m.processName(r, room)...)
	}
	for _, tag := range tags {
		if t.width(tag) <= l.room-end {
			draw(l.room-end, tag)
		}
	}
	if about := m.about(r); about.text != "" && l.room-end >= leastCommand/2 {
		draw(l.room-end, span{about.style, "  " + about.text})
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
	if r.process != nil && (r.process.Detached || (r.kind == agentRow && r.agent.Top().Detached)) {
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

func (m *console) arrow(r *row) []span {
	switch t := m.theme; {
	case r.folded:
		return []span{{t.accent, t.closed + " "}}
	case r.parent != nil || m.table.flat:
		return nil
	case len(r.below) > 0:
		return []span{{t.faint, t.open + " "}}
	}
	return []span{{"", "  "}}
}

func (m *console) processName(r *row, room int) []span {
	t, n := m.theme, r.process
	command := func(p *view.Process) string { return text.WithoutVendorPaths(p.Command[:min(len(p.Command), 1024)]) }
	switch first, last := command(n), command(r.subject()); {
	case r.isServices() && r.ghost:
		return []span{{t.faint, servicesShape}}
	case r.isServices():
		return []span{{t.faint, text.Count(len(r.below), "service")}}
	case r.kind == runRow:
		return []span{{m.nameStyle(n), text.WithoutVendorPaths(r.runLabel())}}
	case first != last && (strings.HasPrefix(first, last) || min(cells(t.clean(first)), leastCommand)+3+min(cells(t.clean(last)), leastCommand) > room):
		return []span{{t.faint, t.link + " "}, {m.nameStyle(r.subject()), last}}
	case first != last: // each end of a chain keeps half of the room
		return []span{
			{m.nameStyle(n), t.fit(first, max(room-3-cells(t.clean(last)), room/2))},
			{t.faint, " " + t.link + " "},
			{m.nameStyle(r.subject()), last},
		}
	case r.subject().Shell:
		return []span{{t.faint, "$ "}, {m.nameStyle(n), first}}
	default:
		return []span{{m.nameStyle(n), first}}
	}
}

// tags are each drawn whole or not at all, the most telling first.
func (m *console) tags(r *row, g grid) (tags []span) {
	t, n := m.theme, r.process
	tag := func(when bool, st style, word string) {
		if when && word != "" {
			tags = append(tags, span{st, "  " + word})
		}
	}
	shared := func(all ...view.Tag) {
		for _, each := range all {
			tag(true, t.tone(each.Tone), each.Short)
		}
	}
	if r.kind == runRow && !r.isServices() {
		tags = append(tags, span{t.accent, " " + t.times + strconv.Itoa(len(r.below))})
	}
	tag(!r.ghost, t.port, text.Ports(r.ports()))
	problems := view.ProblemTags(m.table.problemsOf(r))
	shared(problems...)
	tag(m.table.flat, t.odd, r.host())
	if r.isKept() {
		shared(view.KeptTag)
	}
	tag(r.folded && r.kind != runRow && r.hidden() > 0, t.accent, "+"+strconv.Itoa(r.hidden()))
	switch r.kind {
	case threadRow:
		return tags
	case agentRow:
		shared(r.agent.Tags()...)
		return tags
	}
	isAnothers := r.parent == nil || r.parent.process == nil || r.parent.process.User != n.User
	tag(m.table.severalUsers && isAnothers && !g.has("user"), t.odd, n.User)
	if r.kind == processRow && !r.ghost {
		subject := *r.subject()
		subject.InUseBy = slices.Concat(subject.InUseBy, n.InUseBy) // a row stands for a whole chain of wrappers
		shared(subject.UseTags(m.listing.Time.Time, len(r.below) == 0 && len(problems) == 0)...)
		tag(n.Nice != 0 && !g.has("state"), t.faint, "nice "+strconv.Itoa(int(n.Nice)))
	}
	switch {
	case r.group != nil && (r.parent == nil || (r.parent.kind == runRow && n.Detached)):
		shared(r.group.OriginTag(m.home))
	case r.agent != nil && m.table.flat:
		tag(true, t.faint, text.Join(" ", "of", r.agent.Title, cmp.Or(r.agent.Branch, strconv.Itoa(r.agent.PID))))
	case r.agent != nil && n.Detached:
		shared(view.DetachedTag)
	}
	return tags
}

func (r *row) hidden() (count int) {
	for _, child := range r.below {
		count += int(child.total.Running)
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
		// An agent's own port, or a hidden service's, is no dev server.
		if r.kind == processRow && (r.process.Mark != view.MarkService || !deep) {
			ports = append(ports, r.process.Ports...)
			for _, link := range r.chain {
				ports = append(ports, link.Ports...)
			}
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
	case m.age(n) < columns.NewFor:
		return m.theme.strong + m.theme.good
	}
	return m.theme.plain
}
