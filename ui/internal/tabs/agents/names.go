package agents

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/view"
)

// The room that a command keeps from its tags, and an agent's name from its problems and from its ports.
const leastCommand, leastAgentName, usualAgentName = 16, 21, 36

// name returns the tree, the name and the tags of a row, which fit a width. Each tag is there whole or not at all.
func (m *Model) name(r *rows.Row, g grid, width int) []draw.Span {
	t := m.state.Theme
	guides := ""
	if r.Parent != nil {
		guides = "  " + rows.Guides(t, r, width/2)
	}
	spans := append(make([]draw.Span, 0, 12), t.Rule.Of(guides), m.arrow(r))
	room, tree := width-t.Width(spans...), len(spans)
	problems := m.problemTags(r, room-leastAgentName)
	tags := m.tags(r, g, problems)
	if r.Kind == rows.Agent || r.Kind == rows.Thread {
		left := room - t.Width(problems...)
		if ports := t.Width(rows.PortTags(t, "", portsOf(r))...); left-ports >= usualAgentName {
			left -= ports
		}
		spans = append(spans, m.agentName(r, g, max(left, min(leastAgentName, room)))...)
	} else {
		spans = append(spans, m.commandName(r, max(room-t.Width(slices.Concat(tags...)...), min(leastCommand, room)))...)
	}
	room -= t.Width(spans[tree:]...)
	for _, tag := range tags {
		if need := t.Width(tag...); need <= room {
			spans, room = append(spans, tag...), room-need
		}
	}
	if conversation := conversationOf(r); conversation != "" && room >= leastCommand {
		spans = append(spans, t.Muted.Of("  "+conversation))
	}
	return append(spans[:1], rows.Faded(m.state, r, spans[1:]...)...)
}

func conversationOf(r *rows.Row) string {
	switch r.Kind {
	case rows.Thread:
		return r.Thread.Name
	case rows.Agent:
		return r.Agent.Name
	}
	return ""
}

func (m *Model) arrow(r *rows.Row) draw.Span {
	switch t := m.state.Theme; {
	case r.IsFolded:
		return t.Accent.Of(t.Closed + " ")
	case r.Parent != nil:
		return draw.Span{}
	case len(r.Below) > 0:
		return t.Muted.Of(t.Open + " ")
	default:
		return t.Plain.Of("  ")
	}
}

// commandName returns the name of a process, a chain or a run, cut to fit.
func (m *Model) commandName(r *rows.Row, room int) []draw.Span {
	t, style := m.state.Theme, rows.CommandStyle(m.state, r.Process)
	switch {
	case r.IsServices() && r.IsGhost:
		return []draw.Span{t.Muted.Of(rows.ServicesLabel)}
	case r.IsServices():
		return []draw.Span{t.Muted.Of(text.Count(len(r.Below), "service"))}
	case r.Kind == rows.Run:
		return []draw.Span{style.Of(t.Fit(t.Skip(text.WithoutVendorPaths(r.RunLabel()), m.list.Skipped), room))}
	}
	first, last := rows.Command(t, r.Process, m.list.Skipped), rows.Command(t, r.Worker(), m.list.Skipped)
	switch {
	case r.Process.Command != r.Worker().Command:
		return m.chainName(style.Of(first), rows.CommandStyle(m.state, r.Worker()).Of(last), room)
	case r.Worker().Shell:
		return []draw.Span{t.Muted.Of("$ "), style.Of(t.Fit(first, room-2))}
	}
	return []draw.Span{style.Of(t.Fit(first, room))}
}

// chainName gives each end of a chain half of the room. It shows only the last if the first adds nothing, or there is no room for both.
func (m *Model) chainName(first, last draw.Span, room int) []draw.Span {
	t := m.state.Theme
	then := t.Muted.Of(" " + t.Then + " ")
	room -= t.Width(then)
	if strings.HasPrefix(first.Text, last.Text) || min(t.Width(first), leastCommand)+min(t.Width(last), leastCommand) > room {
		return []draw.Span{t.Muted.Of(t.Then + " "), last.Style.Of(t.Fit(last.Text, room+1))}
	}
	first.Text = t.Fit(first.Text, max(room-t.Width(last), room/2))
	last.Text = t.Fit(last.Text, room-t.Width(first))
	return []draw.Span{first, then, last}
}

// agentName returns an agent's or a thread's title, project and branch, cut to fit.
func (m *Model) agentName(r *rows.Row, g grid, room int) []draw.Span {
	const leastProject, longestFolder, longestUser = 6, 32, 8
	t := m.state.Theme
	name, checkout := []draw.Span{t.Title.Of(r.Agent.Title)}, r.Agent.Checkout
	cwd := r.Agent.Cwd
	if r.Kind == rows.Thread {
		name, checkout = []draw.Span{t.Accent.Of("thread " + view.ShortThread(r.Thread.ID))}, r.Thread.Checkout
		cwd = r.Thread.Cwd
	} else if m.state.HasSeveralUsers && !g.has("user") {
		name = append(name, t.Muted.Of(" "+t.Fit(r.Agent.User, longestUser)))
	}
	room -= t.Width(name...) + 2
	if cwd == "" || room <= 0 {
		return name
	}
	if checkout.Branch == "" {
		return append(name, t.Strong.Of("  "+t.KeepEnd(text.Path(cwd, m.state.Home), min(room, longestFolder))))
	}
	room -= t.Cells(" " + t.GitBranch)
	project := t.Fit(checkout.Project, max(room-t.Cells(checkout.Branch), min(leastProject, room/3)))
	return append(name, t.Strong.Of("  "+project), t.Branch.Of(" "+t.GitBranch+m.fitBranch(checkout.Branch, room-t.Cells(project))))
}

// fitBranch cuts a branch so that the place where it parts from the likest other one stays in sight.
func (m *Model) fitBranch(branch string, width int) string {
	const shownAfter = 4
	t := m.state.Theme
	runes := []rune(t.Clean(branch))
	if len(runes) <= width {
		return t.Fit(branch, width)
	}
	common := 0
	for _, a := range m.state.Listing.Agents {
		same := 0
		for same < min(len(branch), len(a.Branch)) && a.Branch[same] == branch[same] {
			same++
		}
		if a.Branch != branch {
			common = max(common, utf8.RuneCountInString(branch[:same]))
		}
	}
	if common+shownAfter < width {
		return t.Fit(branch, width)
	}
	from := min(max(min(common-shownAfter, len(runes)-width+1), 0), len(runes))
	return t.Fit(t.Ellipsis+string(runes[from:]), width)
}

// problemTags leaves an open agent only its own, since its jobs' are on their rows. Several that do not fit are counted.
func (m *Model) problemTags(r *rows.Row, room int) []draw.Span {
	t, problems := m.state.Theme, rows.ProblemsOf(m.state, r)
	if (r.Kind == rows.Agent || r.Kind == rows.Thread) && !r.IsFolded {
		problems = slices.DeleteFunc(slices.Clone(problems), func(p *view.Problem) bool { return !p.IsAgentsOwn() })
	}
	tags := rows.ProblemTags(t, problems)
	if len(tags) > 1 && t.Width(tags...) > room {
		return []draw.Span{t.Problem.Of("  " + t.IsWrong + " " + text.Count(len(view.WithoutOwnWords(problems)), "problem"))}
	}
	return tags
}

// tags returns those of a row, the most telling first.
func (m *Model) tags(r *rows.Row, g grid, problems []draw.Span) (tags [][]draw.Span) {
	t := m.state.Theme
	if r.Kind == rows.Run && !r.IsServices() && !r.IsGhost {
		tags = append(tags, []draw.Span{t.Accent.Of(" " + t.Times + strconv.Itoa(len(r.Below)))})
	}
	for _, tag := range problems {
		tags = append(tags, []draw.Span{tag})
	}
	if !r.IsGhost {
		tags = append(tags, rows.PortTags(t, r.Host(), portsOf(r)))
	}
	for _, tag := range m.plainTags(r, g, len(problems) > 0) {
		tags = append(tags, []draw.Span{t.Tone(tag.Tone).Of("  " + tag.Short)})
	}
	return tags
}

func (m *Model) plainTags(r *rows.Row, g grid, hasProblem bool) (tags []view.Tag) {
	if r.IsKept() {
		tags = append(tags, view.KeptTag)
	}
	if hidden := countHidden(r); hidden > 0 {
		tags = append(tags, view.Tag{Tone: view.Faint, Short: "+" + strconv.Itoa(hidden)})
	}
	switch r.Kind {
	case rows.Thread:
		if r.Thread.Paired == "folder" { // a stop of its console leaves it, and must not come as a surprise
			tags = append(tags, view.Tag{Tone: view.Warn, Short: "paired by a guess"})
		}
		return tags
	case rows.Agent:
		return append(tags, r.Agent.Tags()...)
	}
	p := r.Process
	isAnothers := r.Parent == nil || r.Parent.Process == nil || r.Parent.Process.User != p.User
	if m.state.HasSeveralUsers && isAnothers && !g.has("user") && p.User != "" {
		tags = append(tags, view.Tag{Tone: view.Faint, Short: p.User})
	}
	if r.Kind == rows.Process && !r.IsGhost {
		worker := *r.Worker()
		worker.InUseBy = slices.Concat(worker.InUseBy, p.InUseBy) // a row stands for a whole chain of wrappers
		tags = append(tags, worker.UseTags(m.state.Listing.Time.Time, len(r.Below) == 0 && !hasProblem)...)
		if p.Nice != 0 && !g.has("state") {
			tags = append(tags, view.Tag{Tone: view.Faint, Short: "nice " + strconv.Itoa(int(p.Nice))})
		}
	}
	switch isTop := r.Parent == nil || (r.Parent.Kind == rows.Run && p.Detached); {
	case r.Gone != nil && isTop:
		tags = append(tags, r.Gone.OriginTag(m.state.Home))
	case r.Agent != nil && p.Detached:
		tags = append(tags, view.DetachedTag)
	}
	return tags
}

// countHidden counts the processes in a folded tree. A run has its own count.
func countHidden(r *rows.Row) (count int) {
	if !r.IsFolded || r.Kind == rows.Run {
		return 0
	}
	for _, child := range r.Below {
		count += int(child.Total.Running)
	}
	return count
}

// portsOf returns a row's ports, and those that its fold hides.
func portsOf(top *rows.Row) (ports []int) {
	var gather func(r *rows.Row)
	gather = func(r *rows.Row) {
		// An agent's own port, or a hidden service's, is no dev server.
		if r.Kind == rows.Process && (r.Process.Mark != view.MarkService || !top.IsFolded) {
			ports = append(ports, r.Process.Ports...)
			for _, link := range r.Chain {
				ports = append(ports, link.Ports...)
			}
		}
		for i := 0; top.IsFolded && i < len(r.Below); i++ {
			gather(r.Below[i])
		}
	}
	gather(top)
	slices.Sort(ports)
	return slices.Compact(ports)
}
