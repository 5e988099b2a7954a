package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/internal/watch"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

func lsCommand() *cobra.Command {
	var all, asJSON bool
	var pids []string
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List agents, their processes and leftovers, once",
		Args:  noArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			s, err := openSession(warn)
			if err != nil {
				return err
			}
			if err := s.addRoots(pids); err != nil {
				return err
			}
			s.config.ASCII = s.config.ASCII || !speaksUTF8()
			return s.list(all, asJSON)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list all processes, not only agents'")
	jsonFlag(cmd, &asJSON)
	pidFlag(cmd, &pids)
	return cmd
}

// listing is one snapshot, as `ls` shows it.
type listing struct {
	*model.Forest
	agents []*model.Agent
	// ports is nil where they are unavailable.
	ports map[proctable.ID][]int
	all   bool
}

func (s *session) list(all, asJSON bool) error {
	watcher := watch.New(s.Options)
	forest, err := watcher.Look()
	if err != nil {
		return cannotRead(err)
	}
	saved := make(chan struct{})
	go func() { watcher.Save(); close(saved) }()
	defer func() { <-saved }()

	l := listing{Forest: forest, agents: forest.Standing(), all: all}
	if len(s.Roots) > 0 {
		l.agents = forest.Named(s.Roots)
	}
	l.ports, _ = watcher.Ports(forest, all)
	if forest.Restricted != "" {
		warn(fmt.Errorf("the list is restricted: %s", forest.Restricted))
	}
	if asJSON {
		return printJSON(l.json())
	}
	if len(l.agents) == 0 && !all {
		fmt.Fprintln(os.Stderr, "No agent is running, and none left anything behind. Try `agtree demo`, or `agtree ls --all`.")
		return nil
	}
	return l.print(s.config.ASCII)
}

// treePrinter writes one line a process.
type treePrinter struct {
	listing
	out *bufio.Writer
	// width is the room for the tree and the command.
	width                         int
	branch, last, trunk, ellipsis string
}

const lineFormat = "%7v  %-8s  %-8s  %6s  %5s  "

func (l listing) print(ascii bool) error {
	const pipedWidth, leastWidth = 160, 24
	p := treePrinter{l, bufio.NewWriter(os.Stdout), pipedWidth, "├─ ", "└─ ", "│  ", "…"}
	if ascii {
		p.branch, p.last, p.trunk, p.ellipsis = "|- ", "`- ", "|  ", "..."
	}
	if width, _, err := term.GetSize(os.Stdout.Fd()); err == nil && width > 0 {
		p.width = width
	}
	titles := fmt.Sprintf(lineFormat, "PID", "STATE", "EVIDENCE", "AGE", "MEM")
	p.width = max(p.width-len(titles), leastWidth)
	_, _ = p.out.WriteString(titles + "COMMAND\n")
	for _, a := range l.agents {
		tops := a.Detached
		if a.Core != nil {
			tops = []*model.Node{a.Top()}
		}
		for _, n := range tops {
			p.tree(n, "", "")
		}
	}
	if l.all {
		for _, n := range l.Strangers() {
			p.tree(n, "", "")
		}
	}
	return p.out.Flush()
}

func (p treePrinter) tree(n *model.Node, guide, below string) {
	state, name, tags := p.describe(n)
	tags = text.Clean(tags)
	room := p.width - ansi.StringWidth(guide)
	name = ansi.Truncate(text.Clean(name), max(room-ansi.StringWidth(tags)-2, room/2), p.ellipsis)
	_, _ = fmt.Fprintf(p.out, lineFormat+"%s\n", n.PID, state, cmp.Or(n.Evidence.String(), "-"), text.Age(p.Now-n.Started), text.Size(n.RSS),
		ansi.Truncate(guide+text.Join("  ", name, tags), p.width, p.ellipsis))

	children := slices.Collect(n.Shown())
	for i, child := range children {
		joint, trunk := p.branch, p.trunk
		if i == len(children)-1 {
			joint, trunk = p.last, "   "
		}
		if ansi.StringWidth(below) > p.width/2 { // so deep that the command would be pushed out
			trunk = ""
		}
		p.tree(child, below+joint, below+trunk)
	}
}

func (p treePrinter) describe(n *model.Node) (state, name, tags string) {
	state, name, tags = cmp.Or(n.Mark.String(), "-"), n.Command(), text.Ports(p.ports[n.ID])
	tag := func(when bool, word string) {
		if when {
			tags = text.Join("  ", tags, word)
		}
	}
	switch a := n.Agent; {
	case a == nil:
	case n == a.Core:
		state, name = string(a.Verdict), text.Join("  ", a.Title(), text.Path(a.Cwd, os.Getenv("HOME")))
		tag(true, a.Says)
		tag(a.Keeper != nil, "contained")
		tag(a.Shared, "shared")
		tag(a.Daemon != nil, "works through the daemon")
		tag(a.Daemon == nil, "(turn: "+string(a.Turn.Source)+")")
	default:
		tag(n.Spared != nil, "spared")
		tag(n.Thread != "" && a.Shared && (n.Detached || n.Parent.Thread == ""), "thread:"+n.Thread[max(0, len(n.Thread)-8):])
		tag(n.Detached && a.Core == nil, "from "+text.Join(" ", a.Title(), text.Path(a.Cwd, os.Getenv("HOME"))))
		tag(n.Detached && a.Core != nil, "detached")
	}
	return state, name, tags
}
