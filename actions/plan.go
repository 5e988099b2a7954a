package actions

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Request is what the user asked to stop.
type Request struct {
	Targets []Target
	// Leftovers adds all of the caller's own leftovers.
	Leftovers bool
	// Suspects takes suspects too.
	Suspects bool
	ReadOnly bool
	// SkipGone passes over the targets that have exited, unless that is all of them.
	SkipGone bool
	// Clients, if set, lets the plan say which of its targets are in use.
	Clients model.Clients
}

// Plan is what a stop would do, as of one forest. Nothing changes it once it is made.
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
	// Cautions are why the user should be asked first, and Caution is all of them in one line.
	Cautions []string
	Caution  string
	// Doubts are those of the forest that could affect what is stopped.
	Doubts []view.Doubt

	forest *model.Forest
	ports  map[proctable.ID][]int
	scope  *scope
	heads  []*model.Node
	// interrupts are the threads whose turns end with the stop, where a daemon can be asked.
	interrupts []daemonThread
	// denied is the note of a dry run that would meet another user's processes.
	denied string
	// pinned is the request, with identities for targets.
	pinned view.Request
}

// daemonThread is one thread of a shared daemon.
type daemonThread struct {
	daemon *model.Agent
	id     string
}

func (t daemonThread) isBusy() bool {
	return slices.ContainsFunc(t.daemon.Threads, func(known *model.Thread) bool { return known.ID == t.id && known.IsBusy() })
}

// planner is the scratch of one plan.
type planner struct {
	*Plan
	titles []string
}

func newPlanner(f *model.Forest, ports map[proctable.ID][]int, r Request) (*planner, error) {
	p := &Plan{forest: f, ports: ports, scope: newScope(r.Suspects), pinned: view.Request{Leftovers: r.Leftovers, Suspects: r.Suspects}}
	return &planner{Plan: p}, guardForest(f, r.ReadOnly)
}

// NewPlan checks a request against the guards and works out what it covers. It sends no signal.
func NewPlan(f *model.Forest, ports map[proctable.ID][]int, r Request) (*Plan, error) {
	p, err := newPlanner(f, ports, r)
	if err != nil {
		return nil, err
	}
	return p.plan(r)
}

func (p *planner) plan(r Request) (*Plan, error) {
	for _, t := range r.Targets {
		if err := p.addTarget(t); err != nil && (!r.SkipGone || !t.isGone(p.forest, err)) {
			return nil, err
		}
	}
	if r.Leftovers {
		p.addLeftovers()
	}
	if p.fill(); len(r.Targets) > 0 && len(p.titles)+len(p.Targets) == 0 {
		return nil, view.NotFound("what was selected has exited already")
	}
	for _, n := range p.Targets {
		if err := guardNode(p.forest, n); err != nil {
			return nil, err
		}
	}
	p.noteUsers(r.Clients)
	p.scope.begun = true
	if p.scope.made == 0 {
		p.scope.made = p.forest.Began
	}
	return p.Plan, nil
}

// isGone reports whether a target failed only because it has exited, whoever has its pid now.
func (t Target) isGone(f *model.Forest, err error) bool {
	return errors.Is(err, view.ErrNotFound) || t.hasStart && f.Node(t.id.PID) != nil && f.Lookup(t.id) == nil
}

func (p *planner) addTarget(t Target) error {
	if t.thread != "" {
		return p.addThread(t)
	}
	nodes, err := t.Resolve(p.forest, p.ports)
	if err != nil {
		return err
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

func (p *planner) addThread(t Target) error {
	thread, err := t.findThread(p.forest)
	if err == nil && !thread.isBusy() { // a busy one has a turn to interrupt, if no tool
		_, err = t.tools(p.forest)
	}
	if err != nil {
		return err
	}
	p.takeThread(thread)
	p.titles, p.pinned.Targets = append(p.titles, "thread "+thread.id), append(p.pinned.Targets, threadPrefix+thread.id)
	return nil
}

func (p *planner) takeThread(t daemonThread) {
	if !p.scope.threads[t.id] && t.daemon.Shared && t.daemon.Core != nil {
		p.interrupts = append(p.interrupts, t)
	}
	p.scope.threads[t.id] = true
}

func (p *planner) addNode(n *model.Node) {
	top, head, title := n, n, n.Label()
	if a := n.AsAgent(); a != nil {
		n, top, head, title = a.Core, a.Top(), a.Core, fmt.Sprintf("%s %d", a.Title(), a.ID.PID)
		if a.Keeper != nil {
			head = a.Keeper // which runs the ladder from inside, where nothing can escape it
		}
		for _, t := range a.ThreadsShown() {
			if t.Paired == model.PairedByLink { // a folder is only a guess
				p.takeThread(daemonThread{a.Daemon, t.ID})
			}
		}
	}
	if p.scope.standings[top.ID] == target {
		return
	}
	p.caution(cautionFor(n))
	if p.scope.standings[top.ID] = target; top.Agent == nil {
		p.scope.inBorrowedGroup[top.ID] = true
	}
	p.heads, p.titles = append(p.heads, head), append(p.titles, title)
	p.pinned.Targets = append(p.pinned.Targets, n.ID.String())
}

// cautionFor says why to ask before stopping a process that was named, or "".
func cautionFor(n *model.Node) string {
	switch a := n.AsAgent(); {
	case a != nil && a.Shared:
		return "this daemon does the work of every console of its kind"
	case a != nil || n.Zombie():
		return ""
	case n.Spared != nil:
		return "this is spared: " + n.WhySpared()
	case n.Suspect():
		return "this is only a suspect, and may be your own"
	case n.Agent == nil:
		return "this belongs to no agent"
	}
	return ""
}

func (p *planner) addLeftovers() {
	p.titles = append(p.titles, "leftovers")
	for _, a := range p.forest.Leftovers {
		for _, n := range a.Detached {
			switch {
			case n.UID != os.Geteuid() && !n.Stuck:
			case n.Asker:
				p.note(fmt.Sprintf("the tree of pid %d is left alone: this agtree runs inside it", n.PID))
				p.scope.standings[n.ID] = spared
			default:
				p.scope.follow(a.Aliases(), ownLeftovers)
			}
		}
	}
}

func (p *planner) fill() {
	p.Title = text.Clean(text.Some(p.titles))
	g := p.scope.gather(p.forest, nil)
	p.Targets = g.targets
	for _, n := range p.Targets {
		if !n.Zombie() {
			p.Running++
		}
		p.Memory += n.Memory
		if len(p.ports) > 0 {
			p.Ports = append(p.Ports, p.ports[n.ID]...)
		}
	}
	slices.Sort(p.Ports)
	p.Ports = slices.Compact(p.Ports)
	for _, n := range g.left {
		if p.scope.fateOfLeft(n) == view.Suspect {
			p.Suspects = append(p.Suspects, n)
			continue
		}
		p.Spared = append(p.Spared, n)
	}
	p.explain()
	p.Doubts, p.Caution = p.scope.doubts(p.forest), strings.Join(p.Cautions, "; ")
}

// doubts returns those of a forest that could hide something that the scope covers.
func (s *scope) doubts(f *model.Forest) (doubts []view.Doubt) {
	for _, d := range f.Doubts {
		affected := func(a *model.Agent) bool { return s.coverageOf(a) != 0 && d.Affects(a.ID) }
		if len(d.Agents) == 0 || s.standings[d.Process].isLeft() || s.standings[d.Process] != target && slices.ContainsFunc(f.Agents, affected) {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

func (p *planner) note(note string)       { p.Notes = appendNew(p.Notes, note) }
func (p *planner) caution(caution string) { p.Cautions = appendNew(p.Cautions, caution) }

func appendNew(list []string, s string) []string {
	if s == "" || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// Summary says in a few words what the plan covers, such as "3 processes, 740M, :3000".
func (p *Plan) Summary() string {
	return (&view.Plan{Running: p.Running, Memory: p.Memory, Ports: p.Ports}).Summary()
}
