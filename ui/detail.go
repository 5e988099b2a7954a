package ui

import (
	"cmp"
	"strconv"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/view"
)

const labelWidth = 8

// paragraph is a piece of the detail. With a label it is a field; the zero value is a blank line.
type paragraph struct {
	label string
	span
}

// reason says in plain words why a row is in its state.
func (m *console) reason(r *row) string {
	n := r.process
	switch _, word, _ := m.state(r); {
	case n != nil && !n.Zombie() && m.stops.covering(n.ID) != nil:
		return "it is on the ladder; " + m.keyName(keymap.Force) + " skips to SIGKILL"
	case r.ghost:
		return "it has gone from here; move the cursor to go on"
	case m.failure != nil:
		return "the processes cannot be read"
	case m.isStale(r):
		return "host " + r.host() + " does not answer: " + m.listing.On(r.host()).Reason
	case r.kind == threadRow:
		return "judged from " + r.thread.Describe()
	case r.kind == agentRow:
		if r.agent.Abandoned {
			return "abandoned: " + r.agent.AbandonedWhy + "; " + r.agent.Reason
		}
		return r.agent.Reason
	case n.Zombie():
		return "it has exited; " + n.Reaper
	case !r.isMember() || word == "suspect":
		return n.Reason
	case word == "spared":
		return n.SparedAs + "; it stops only when selected"
	case n.Mark == view.MarkLeftover:
		return text.Join(" ", "it still runs, but its agent is gone:", r.group.Title, text.Path(r.group.Cwd, m.home))
	case n.Mark == view.MarkService:
		return "a server on the agent's stdio, such as MCP; it never counts as work"
	case n.Mark == view.MarkLive:
		return "started " + text.Age(m.age(n)) + " ago, after " + r.turn().Describe()
	case n.Asker:
		return "this agtree, or what runs it; it never counts as work"
	}
	return "started before " + r.turn().Describe()
}

// meaning is what agtree makes of a row.
func (m *console) meaning(r *row) []paragraph {
	t := m.theme
	glyph, word, st := m.state(r)
	meaning := []paragraph{{}, {span: span{st, glyph + " " + word}}, {span: span{t.plain, m.reason(r)}}}
	if word == "" {
		meaning = append(meaning[:1], meaning[2])
	}
	if n := r.process; n != nil && !r.ghost && r.kind != agentRow && r.isMember() && !n.Suspect() {
		meaning = append(meaning, paragraph{}, paragraph{span: span{t.faint, "evidence: " + n.Evidence}}, paragraph{
			span: span{t.plain, n.Reason},
		})
	}
	return meaning
}

// planHeadline says what the stop key would do, or why nothing.
func (m *console) planHeadline() []span {
	t, key := m.theme, m.keyName(keymap.Stop)
	o := cmp.Or(m.stops.pending, m.stops.next)
	if o == nil {
		return []span{{t.faint, key + " is off: " + m.stops.refusal}}
	}
	return []span{{t.key, key}, {t.strong, " stops " + o.plan.Summary()}}
}

// planNotes says what it stops, and what it leaves.
func (m *console) planNotes() (notes []span) {
	t := m.theme
	o := cmp.Or(m.stops.pending, m.stops.next)
	if o == nil {
		return nil
	}
	plan := o.plan
	notes = append(notes, span{t.faint, plan.Title})
	if plan.Keeps != "" {
		notes = append(notes, span{t.faint, plan.Keeps + " keeps running"})
	}
	spared, suspects := "", ""
	if n := len(plan.Spared) + plan.Report.CountContainers(view.Spared); n > 0 {
		spared = strconv.Itoa(n) + " spared"
	}
	if n := len(plan.Suspects) + plan.Report.CountContainers(view.Suspect); n > 0 {
		suspects = text.Count(n, "suspect")
	}
	if left := text.Join(" and ", spared, suspects); left != "" {
		notes = append(notes, span{t.warn, "leaves " + left})
	}
	for _, note := range plan.Report.Notes {
		notes = append(notes, span{t.warn, note})
	}
	return notes
}

func (m *console) planParagraphs() []paragraph {
	var headline span
	for _, s := range m.planHeadline() {
		headline = span{s.style, headline.text + s.text}
	}
	paragraphs := []paragraph{{span: headline}}
	for _, note := range m.planNotes() {
		paragraphs = append(paragraphs, paragraph{span: note})
	}
	return paragraphs
}

// typeset wraps paragraphs, each to at most so many lines if most is not 0.
func (m *console) typeset(paragraphs []paragraph, width, most int) (lines []string) {
	t := m.theme
	for _, p := range paragraphs {
		indent := 0
		if p.label != "" {
			indent = labelWidth
		}
		for _, s := range t.wrap(p.text, width-indent, most) {
			lines = append(lines, t.line(width).add(t.faint, p.label).padTo(width-indent).add(p.style, s).String())
			p.label = ""
		}
	}
	return lines
}

// paneLines is the side pane. The plan is pinned to its foot, where nothing can push it off.
func (m *console) paneLines(width, height int) []string {
	const most = 4
	t, lines := m.theme, make([]string, height)
	if r := m.table.selected(); r != nil {
		copy(lines, m.typeset(append(m.facts(r), m.meaning(r)...), width-1, most))
	}
	plan := append([]string{t.line(width-1).fill(t.rule, t.across).String()}, m.typeset(m.planParagraphs(), width-1, most+1)...)
	copy(lines[max(0, height-len(plan)):], plan)
	return lines
}

// detailLine and planLine are the pane, on a screen too narrow for it.
func (m *console) detailLine() string {
	l := m.theme.line(m.width).add("", " ")
	if r := m.table.selected(); r != nil {
		if _, word, st := m.state(r); word != "" {
			l.add(st, word+": ")
		}
		switch s, problems := m.sayingOf(r), view.WithoutOwnWords(m.table.problemsOf(r)); {
		case s.Status == view.Waiting:
			l = m.theme.line(m.width).add(m.theme.warn, " "+m.saysInFull(r))
		case len(problems) > 0:
			l = m.theme.line(m.width).add(m.theme.tone(view.Bad), " "+problems[0].Summary)
		case m.waitsFor() != "" && r.kind == processRow && r.subject().NotablyQuiet(m.listing.Time.Time) > 0:
			l.add(m.theme.plain, "waits "+m.waitsFor())
		default:
			l.add(m.theme.plain, m.reason(r))
		}
	}
	return l.String()
}

func (m *console) planLine() string {
	l := m.theme.line(m.width).add("", " ").spans(m.planHeadline()...)
	for _, note := range m.planNotes() {
		l.add(m.theme.faint, " "+m.theme.dot+" ").add(note.style, note.text)
	}
	return l.String()
}
