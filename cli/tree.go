package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// treePrinter writes one line a process.
type treePrinter struct {
	out *bufio.Writer
	now time.Time
	// agents finds an agent by its core.
	agents   map[view.ID]*view.Agent
	problems view.ProblemIndex
	order    filter.Order
	flat     bool
	// severalUsers means that lines name theirs.
	severalUsers bool
	// hostWidth is 0 without --host.
	hostWidth int
	// width is the room for the tree and the command.
	width                                    int
	branch, last, trunk, ellipsis, gitBranch string
}

// place is where in a tree a line stands.
type place struct {
	// guide is drawn before the process, and below before what hangs from it.
	guide, below string
	// agent is the innermost running one above it, and group the gone one.
	agent        *view.Agent
	group        *view.Group
	thread, user string
}

const lineFormat = "%7v  %-8s  %-8s  %6s  %5s  %5s  "

func printListing(l *view.Listing, order filter.Order, flat, ascii bool) error {
	const pipedWidth, leastWidth = 160, 24
	p := treePrinter{
		out: bufio.NewWriter(os.Stdout), now: l.Time.Time, agents: map[view.ID]*view.Agent{},
		problems: view.IndexProblems(l), order: order, flat: flat, severalUsers: l.HasSeveralUsers(),
		width: pipedWidth, branch: "├─ ", last: "└─ ", trunk: "│  ", ellipsis: "…", gitBranch: "⎇ ",
	}
	if ascii {
		p.branch = "|- "
		p.last = "`- "
		p.trunk = "|  "
		p.ellipsis = "..."
		p.gitBranch = "@"
	}
	if width, _, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 0 {
		p.width = width
	}
	for _, h := range l.Hosts {
		p.hostWidth = max(p.hostWidth, len(h.Name)+1, len("HOST "))
	}
	titles := p.hostCell("HOST") + fmt.Sprintf(lineFormat, "PID", "STATE", "EVIDENCE", "AGE", "CPU%", "MEM")
	p.width = max(p.width-len(titles), leastWidth)
	_, _ = p.out.WriteString(titles + "COMMAND\n")

	var running, left []tree
	for _, a := range l.Agents {
		p.agents[a.ID] = a
		if !a.Nested {
			whole := a.Tree()
			running = append(running, tree{whole[0], whole[1:], place{agent: a}, rankOf(a)})
		}
	}
	for _, g := range slices.Concat(l.Leftovers, l.Suspects) {
		left = append(left, p.trees(g.Rows(), place{group: g})...)
	}
	all := slices.Concat(running, p.sorted(left), p.trees(l.Others, place{}))
	if flat {
		all = p.flatten(all, nil)
		slices.SortFunc(all, func(a, b tree) int { return order.Compare(a.rank, b.rank) })
	}
	for _, t := range all {
		p.print(t)
	}
	return p.out.Flush()
}

func (p treePrinter) hostCell(name string) string {
	return fmt.Sprintf("%-*.*s", p.hostWidth, p.hostWidth, name)
}

// tree is a process with all below it.
type tree struct {
	top   *view.Process
	below view.Trees
	at    place
	rank  filter.Rank
}

func (p treePrinter) trees(list view.Trees, at place) (trees []tree) {
	for top, below := range list.Tops() {
		t := tree{top, below, at, filter.Rank{ID: top.ID, Agent: p.agents[top.ID]}}
		if p.order != filter.ByAge {
			t.rank.Use = new(filter.UseOf(top))
			t.rank.Add(filter.UseOf(below...))
		}
		trees = append(trees, t)
	}
	return p.sorted(trees)
}

func (p treePrinter) sorted(trees []tree) []tree {
	if p.order != filter.ByAge {
		slices.SortFunc(trees, func(a, b tree) int { return p.order.Compare(a.rank, b.rank) })
	}
	return trees
}

func (p treePrinter) children(t tree) []tree {
	if a := p.agents[t.top.ID]; a != nil {
		t.below = append(slices.Clip(t.below), view.Rows(a.Containers)...)
	}
	return p.trees(t.below, place{agent: cmp.Or(p.agents[t.top.ID], t.at.agent), group: t.at.group, thread: t.top.Thread, user: t.top.User})
}

func (p treePrinter) flatten(trees, into []tree) []tree {
	for _, t := range trees {
		t.at.user = ""
		into = p.flatten(p.children(t), append(into, tree{
			t.top, nil, t.at, filter.Rank{ID: t.top.ID, Use: new(filter.UseOf(t.top)), Agent: p.agents[t.top.ID]},
		}))
	}
	return into
}

func (p treePrinter) print(t tree) {
	n, at := t.top, t.at
	state, name, tags := p.describe(n, at)
	if !p.flat && repeatsItsChild(t) {
		name = n.Program
	}
	tags = text.Clean(tags)
	room := p.width - ansi.StringWidth(at.guide)
	least := room / 2
	if p.agents[n.ID] != nil { // its folder and branch are the last to be cut
		least = room
	}
	name = ansi.Truncate(text.Clean(name), max(room-ansi.StringWidth(tags)-2, least), p.ellipsis)
	evidence := n.Evidence
	if evidence == "" || evidence == string(view.MarkLauncher) {
		evidence = "-"
	}
	memory, load := view.Size(n.Memory, n.MemEstimated), n.Load
	if a := p.agents[n.ID]; a != nil && !p.flat {
		memory, load = view.Size(a.TotalMemory, a.MemEstimated), a.TotalLoad
	}
	age := text.Age(p.now.Sub(n.Started.Time))
	figures := fmt.Sprintf(lineFormat, n.ShownPID(), text.Clean(state), text.Clean(evidence), age, text.Percent(load), memory)
	command := ansi.Truncate(at.guide+text.Join("  ", name, tags), p.width, p.ellipsis)
	_, _ = p.out.WriteString(p.hostCell(n.Host) + figures + command + "\n")

	if p.flat {
		return
	}
	children := p.children(t)
	for i, child := range children {
		joint, trunk := p.branch, p.trunk
		if i == len(children)-1 {
			joint, trunk = p.last, "   "
		}
		if ansi.StringWidth(at.below) > p.width/2 { // so deep that the command would be pushed out
			trunk = ""
		}
		child.at.guide, child.at.below = at.below+joint, at.below+trunk
		p.print(child)
	}
}

// repeatsItsChild is for a shell whose whole script is the command on the next line.
func repeatsItsChild(t tree) bool {
	return t.top.Shell && len(t.below) > 0 && t.below[0].Command == t.top.Command
}

func (p treePrinter) describe(n *view.Process, at place) (state, name, tags string) {
	state, name = cmp.Or(string(n.Mark), "-"), n.Command
	var words []string
	if p.severalUsers && n.User != at.user {
		words = append(words, "("+n.User+")")
	}
	a, problems := p.agents[n.ID], p.problems.OfJob(n.ID)
	if a != nil {
		problems = p.problems.OfAgent(a.ID)
	}
	problemTags := view.ProblemTags(problems)
	for _, tag := range problemTags {
		words = append(words, tag.Long)
	}
	if a != nil {
		state, name = string(a.Verdict), text.Join("  ", a.Title, homePath(a.Cwd))
		if a.Branch != "" {
			name += " " + p.gitBranch + a.Branch
		}
		words = append(words, agentTags(a)...)
	} else {
		words = append(words, memberTags(n, at)...)
	}
	if n.Kept {
		words = append(words, view.KeptTag.Long)
	}
	for _, tag := range n.UseTags(p.now, n.Below == 0 && a == nil && len(problemTags) == 0) {
		words = append(words, tag.Long)
	}
	if n.Paused {
		state = "paused"
	}
	return state, name, text.Join("  ", words...)
}

func agentTags(a *view.Agent) (words []string) {
	if !a.Paused {
		words = append(words, text.Join(": ", a.Status, a.WaitingFor))
	}
	if a.Done {
		words = append(words, "done")
	}
	if a.Abandoned {
		words = append(words, "abandoned")
	}
	for _, tag := range a.Tags() {
		words = append(words, tag.Long)
	}
	if a.Daemon != (view.ID{}) {
		words = append(words, "works through the daemon")
	} else {
		words = append(words, "(turn: "+string(a.Source)+")")
	}
	if len(a.Core.Ports) > 0 {
		words = append(words, "own port "+text.Ports(a.Core.Ports))
	}
	return words
}

func memberTags(n *view.Process, at place) []string {
	words := []string{text.Ports(n.Ports)}
	if at.group == nil && at.agent == nil {
		return words
	}
	if n.Spared {
		words = append(words, "spared")
	}
	if at.group != nil {
		if n.Detached || n.Container != nil {
			words = append(words, at.group.OriginTag(os.Getenv("HOME")).Long)
		}
		return words
	}
	if at.agent.Shared && n.Thread != at.thread && n.Mark != view.MarkService {
		words = append(words, threadTag(at.agent, n.Thread))
	}
	if n.Detached {
		words = append(words, view.DetachedTag.Long)
	}
	return words
}

// threadTag names a thread as stop takes it, with its folder and its console where those are known.
func threadTag(daemon *view.Agent, id string) string {
	tag := "thread:" + view.ShortThread(id)
	for _, t := range daemon.Threads {
		if t.ID != id {
			continue
		}
		tag = text.Join(" ", tag, homePath(t.Cwd))
		if t.Paired != "" {
			tag += fmt.Sprintf(" (console %d)", t.Console.PID)
		}
	}
	return tag
}
