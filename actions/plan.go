package actions

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// Request is what the user asked to stop.
type Request struct {
	Targets []Target
	// Leftovers adds all of the caller's own leftovers.
	Leftovers bool
	// Suspects takes suspects too.
	Suspects bool
	ReadOnly bool
}

// Plan is what a stop would do, as of one forest.
type Plan struct {
	// Title names what was asked for.
	Title string
	// Targets are the processes to stop, parents first.
	Targets []*model.Node
	// Spared and Suspects are left running.
	Spared, Suspects []*model.Node
	// Running counts the targets that are not zombies; Memory and Ports are theirs.
	Running int
	Memory  int64
	Ports   []int
	// Notes say what goes on running, and how to stop that.
	Notes []string
	// Caution, if set, is why the user should be asked first.
	Caution string

	forest *model.Forest
	ports  map[proctable.ID][]int
	scope  *scope
	heads  []*model.Node
	titles []string
}

// NewPlan checks a request against the guards and works out what it covers. It sends no signal.
func NewPlan(f *model.Forest, ports map[proctable.ID][]int, r Request) (*Plan, error) {
	if err := guardForest(f, r.ReadOnly); err != nil {
		return nil, err
	}
	p := &Plan{forest: f, ports: ports, scope: newScope(r.Suspects)}
	for _, t := range r.Targets {
		if err := p.addTarget(t); err != nil {
			return nil, err
		}
	}
	if r.Leftovers {
		p.addLeftovers()
	}
	p.fill()
	for _, n := range p.Targets {
		if err := guardNode(f, n); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) addTarget(t Target) error {
	nodes, err := t.Resolve(p.forest, p.ports)
	if err != nil {
		return err
	}
	if t.thread != "" {
		p.scope.threads[nodes[0].Thread] = true
		p.titles = append(p.titles, "thread "+nodes[0].Thread)
		return nil
	}
	for _, n := range nodes {
		if err := guardNode(p.forest, n); err != nil {
			return err
		}
		if t.IsPort() {
			if err := guardPort(t.port, n); err != nil {
				return err
			}
			if slices.Contains(nodes, n.Parent) { // a worker that shares its master's socket
				continue
			}
		}
		p.addNode(n)
	}
	return nil
}

func (p *Plan) addNode(n *model.Node) {
	top, head, title := n, n, fmt.Sprintf("%s (pid %d)", n.Program(), n.PID)
	switch a := n.Names(); {
	case a != nil:
		top, head, title = a.Top(), a.Core, fmt.Sprintf("%s %d", a.Title(), a.ID.PID)
		if a.Keeper != nil {
			head = a.Keeper // which runs the ladder from inside, where nothing can escape it
		}
		if a.Shared {
			p.Caution = "this daemon does the work of every console of its kind"
		}
	case n.Spared != nil:
		p.Caution = "this is spared: a shared " + n.Spared.Name + ", or inside one"
	case n.Suspect():
		p.Caution = "this is only a suspect, and may be your own"
	case n.Agent == nil:
		p.Caution = "this belongs to no agent"
	}
	if !p.scope.held[top.ID] {
		p.scope.name(top)
		p.heads, p.titles = append(p.heads, head), append(p.titles, title)
	}
}

func (p *Plan) addLeftovers() {
	p.titles = append(p.titles, "leftovers")
	for _, a := range p.forest.Leftovers {
		mine := slices.DeleteFunc(slices.Clone(a.Detached), func(n *model.Node) bool { return n.UID != os.Geteuid() })
		if i := slices.IndexFunc(mine, func(n *model.Node) bool { return n.Asker }); i >= 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("the tree of pid %d is left alone: this agtree runs inside it", mine[i].PID))
			for n := range mine[i].Tree() {
				p.scope.left[n.ID] = true
			}
			mine = slices.Delete(mine, i, i+1)
		}
		if len(mine) > 0 {
			p.scope.follow(a)
			p.scope.offered = append(p.scope.offered, mine...)
		}
	}
}

// planInside is the plan of `agtree run`: all that hangs from this very process.
func planInside(f *model.Forest, command proctable.ID, name string) (*Plan, error) {
	if err := guardForest(f, false); err != nil {
		return nil, err
	}
	self := f.Node(f.Self)
	if self == nil {
		return nil, refuse("agtree cannot find itself among the processes")
	}
	p := &Plan{forest: f, scope: newScope(false), titles: []string{"agtree run " + filepath.Base(name)}}
	p.scope.inside = self.ID
	if head := f.Lookup(command); head != nil {
		p.scope.held[command] = true
		if a := head.Names(); a != nil {
			head = a.Core
		}
		p.heads = []*model.Node{head}
	}
	p.fill()
	return p, nil
}

func (p *Plan) fill() {
	const named = 3
	if p.Title = strings.Join(p.titles, ", "); len(p.titles) > named {
		p.Title = fmt.Sprintf("%s and %d more", strings.Join(p.titles[:named], ", "), len(p.titles)-named)
	}
	p.Title = text.Clean(p.Title)
	g := p.scope.gather(p.forest)
	p.Targets, p.Spared, p.Suspects = g.targets, g.spared, g.suspects
	for _, n := range p.Targets {
		if !n.Zombie() {
			p.Running++
		}
		p.Memory += n.RSS
		if len(p.ports) > 0 {
			p.Ports = append(p.Ports, p.ports[n.ID]...)
		}
		if a := n.Names(); a != nil && a.Core == n && a.Daemon != nil && !p.scope.covers(a.Daemon) {
			p.note(daemonNote(a.Daemon))
		}
	}
	slices.Sort(p.Ports)
	p.Ports = slices.Compact(p.Ports)
	for _, n := range p.Spared {
		if a := n.Names(); a != nil && a.Shared {
			p.note(daemonNote(a))
		}
	}
	if p.forest.Restricted != "" {
		p.note("members that belong to other users may be missed: " + p.forest.Restricted)
	}
}

func (p *Plan) note(note string) {
	if !slices.Contains(p.Notes, note) {
		p.Notes = append(p.Notes, note)
	}
}

func daemonNote(daemon *model.Agent) string {
	return fmt.Sprintf("the shared %s and its work keep running: `agtree stop thread:ID` ends one thread's tools, and `agtree stop %d` all of it",
		daemon.Kind, daemon.ID.PID)
}

// Summary says in a few words what the plan covers, such as "3 processes, 740M, :3000".
func (p *Plan) Summary() string {
	return text.Join(", ", text.Count(p.Running, "process"), text.Size(p.Memory), text.Ports(p.Ports))
}
