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
)

// treePrinter writes one line a process.
type treePrinter struct {
	out *bufio.Writer
	now time.Time
	// agents finds an agent by its core.
	agents map[view.ID]*view.Agent
	// width is the room for the tree and the command.
	width                         int
	branch, last, trunk, ellipsis string
}

// place is where in a tree a line stands.
type place struct {
	// guide is drawn before the process, and below before what hangs from it.
	guide, below string
	// agent is the innermost running one above it, and group the gone one.
	agent  *view.Agent
	group  *view.Group
	thread string
}

const lineFormat = "%7v  %-8s  %-8s  %6s  %5s  "

func printListing(l *view.Listing, ascii bool) error {
	const pipedWidth, leastWidth = 160, 24
	p := treePrinter{bufio.NewWriter(os.Stdout), l.Time.Time, map[view.ID]*view.Agent{}, pipedWidth, "├─ ", "└─ ", "│  ", "…"}
	if ascii {
		p.branch, p.last, p.trunk, p.ellipsis = "|- ", "`- ", "|  ", "..."
	}
	if width, _, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 0 {
		p.width = width
	}
	titles := fmt.Sprintf(lineFormat, "PID", "STATE", "EVIDENCE", "AGE", "MEM")
	p.width = max(p.width-len(titles), leastWidth)
	_, _ = p.out.WriteString(titles + "COMMAND\n")
	for _, a := range l.Agents {
		p.agents[a.ID] = a
	}
	for _, a := range l.Agents {
		if !a.Nested {
			p.trees(a.Tree(), place{agent: a})
		}
	}
	for _, g := range slices.Concat(l.Leftovers, l.Suspects) {
		p.trees(g.Processes, place{group: g})
	}
	p.trees(l.Others, place{})
	return p.out.Flush()
}

func (p treePrinter) trees(trees view.Trees, at place) {
	for top, below := range trees.Tops() {
		p.tree(top, below, at)
	}
}

func (p treePrinter) tree(n *view.Process, below view.Trees, at place) {
	state, name, tags := p.describe(n, at)
	tags = text.Clean(tags)
	room := p.width - ansi.StringWidth(at.guide)
	name = ansi.Truncate(text.Clean(name), max(room-ansi.StringWidth(tags)-2, room/2), p.ellipsis)
	evidence := n.Evidence
	if evidence == "" || evidence == string(view.MarkLauncher) {
		evidence = "-"
	}
	memory := n.Memory
	if a := p.agents[n.ID]; a != nil {
		memory = a.TotalMemory
	}
	_, _ = fmt.Fprintf(p.out, lineFormat+"%s\n", n.PID, state, evidence, text.Age(p.now.Sub(n.Started.Time)), text.Size(memory),
		ansi.Truncate(at.guide+text.Join("  ", name, tags), p.width, p.ellipsis))

	left := len(below)
	for child, rest := range below.Tops() {
		joint, trunk := p.branch, p.trunk
		if left -= 1 + len(rest); left == 0 {
			joint, trunk = p.last, "   "
		}
		if ansi.StringWidth(at.below) > p.width/2 { // so deep that the command would be pushed out
			trunk = ""
		}
		p.tree(child, rest, place{at.below + joint, at.below + trunk, cmp.Or(p.agents[n.ID], at.agent), at.group, n.Thread})
	}
}

func (p treePrinter) describe(n *view.Process, at place) (state, name, tags string) {
	state, name, tags = cmp.Or(string(n.Mark), "-"), n.Command, text.Ports(n.Ports)
	tag := func(when bool, word string) {
		if when {
			tags = text.Join("  ", tags, word)
		}
	}
	switch a := p.agents[n.ID]; {
	case a != nil:
		state, name = string(a.Verdict), text.Join("  ", a.Title, homePath(a.Cwd))
		tag(true, a.Status)
		tag(a.Abandoned, "abandoned")
		tag(a.Contained, "contained")
		tag(a.Shared, "shared")
		tag(a.Daemon != view.ID{}, "works through the daemon")
		tag(a.Daemon == view.ID{}, "(turn: "+string(a.Source)+")")
	case at.group != nil:
		tag(n.Spared, "spared")
		tag(n.Detached, "from "+text.Join(" ", at.group.Title, homePath(at.group.Cwd)))
	case at.agent != nil:
		tag(n.Spared, "spared")
		tag(at.agent.Shared && n.Thread != at.thread && n.Mark != view.MarkService, threadTag(at.agent, n.Thread))
		tag(n.Detached, "detached")
	}
	if n.Paused {
		state = "paused"
	}
	tag(len(n.InUseBy) > 0, "in use by "+text.Some(n.InUseBy))
	return state, name, tags
}

// threadTag names a thread as stop takes it, with its folder and its console where those are known.
func threadTag(daemon *view.Agent, id string) string {
	tag := "thread:" + view.ShortThread(id)
	for _, t := range daemon.Threads {
		if t.ID != id {
			continue
		}
		if tag = text.Join(" ", tag, homePath(t.Cwd)); t.Paired != "" {
			tag += fmt.Sprintf(" (console %d)", t.Console.PID)
		}
	}
	return tag
}
