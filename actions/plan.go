package actions

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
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
	// Unattended is for a rule, which has nobody to read a caution.
	Unattended bool
	Use

	// Leave are left running, with all below them, wherever a target leads to them.
	Leave []proctable.ID
	// SpareAgents leaves every running agent.
	SpareAgents bool
	// Title, if set, names the request in place of its targets.
	Title string
	// Remark, if set, says what a filter had to pass over.
	Remark string

	// absent are the errors of the pid files that SkipGone has passed over.
	absent []error
}

// Plan is what a stop would do, as of one forest. Nothing changes it once it is made.
type Plan struct {
	// Title names what was asked for.
	Title string
	// Cwd is the folder of the first target's agent, if that is known.
	Cwd string
	// Targets are the processes to stop, parents first.
	Targets []*model.Node
	// Spared and Suspects are left running.
	Spared, Suspects []*model.Node
	// Running counts the targets that are not zombies; Memory and Ports are theirs.
	Running int
	Memory  view.Tally
	Ports   []int
	// Containers are those that it stops or leaves, each with its fate.
	Containers []*view.Container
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
	// doomed are the containers that it stops.
	doomed []*model.Container
	execs  []plannedExec
	// interrupts are the threads whose turns end with the stop, where a daemon can be asked.
	interrupts []daemonThread
	// remarks are those of the notes that are about the request as it was written.
	remarks []string
	// cautionsOfRequest counts the first of Cautions. The rest are about what the targets are doing, and so come and go.
	cautionsOfRequest int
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
	// severalUsers is set on first use.
	severalUsers *bool
}

func newPlanner(f *model.Forest, ports map[proctable.ID][]int, r Request) (*planner, error) {
	p := &Plan{forest: f, ports: ports, scope: newScope(r.Suspects), pinned: view.Request{Leftovers: r.Leftovers, Suspects: r.Suspects, Leave: r.Leave, SpareAgents: r.SpareAgents}}
	p.pinned.Unattended = r.Unattended
	p.scope.sparesAgents = r.SpareAgents
	for _, id := range r.Leave {
		p.scope.excluded[id] = true
	}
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
	gone, err := p.addTargets(r)
	if err != nil {
		return nil, err
	}
	if r.Leftovers {
		p.addLeftovers()
	}
	if p.fill(); len(gone) > 0 && len(p.titles)+len(p.Targets)+len(p.doomed) == 0 {
		return nil, errors.Join(gone...)
	}
	p.Title = cmp.Or(text.Clean(r.Title), p.Title)
	if r.Remark != "" {
		p.remark(r.Remark)
	}
	for i := 0; i < len(gone) && p.scope.confirmed == nil; i++ {
		p.remark("passed over: " + text.Clean(view.Cause(gone[i])))
	}
	for _, n := range p.Targets {
		if err := guardNode(p.forest, n); err != nil {
			return nil, err
		}
	}
	p.noteWhatIsKept()
	p.cautionsOfRequest = len(p.Cautions)
	p.cautionOfClients(r.Use)
	if !r.Unattended { // a rule takes a delicate command only if that serves nobody
		p.cautionOfDelicates()
	}
	p.Caution = strings.Join(p.Cautions, "; ")
	p.scope.begun = true
	if p.scope.made == 0 {
		p.scope.made = p.forest.Began
	}
	return p.Plan, nil
}

// addTargets returns the errors of the targets that it has passed over.
// Those that were named come first, since they decide which kept jobs are left.
func (p *planner) addTargets(r Request) (gone []error, _ error) {
	gone = slices.Clone(r.absent)
	for _, onlyMatches := range []bool{false, true} {
		if onlyMatches {
			p.leaveWhatIsKept(r.Kept)
		}
		for _, t := range r.Targets {
			if t.onlyMatches != onlyMatches {
				continue
			}
			err := p.addTarget(t)
			if err != nil && (!r.SkipGone || !t.IsGone(p.forest, err)) {
				return nil, err
			}
			if err != nil {
				gone = append(gone, err)
			}
		}
	}
	return gone, nil
}

// IsGone reports whether a target failed only because it has exited, whoever has its pid now.
func (t Target) IsGone(f *model.Forest, err error) bool {
	if f.Node(t.id.PID) == nil {
		return errors.Is(err, view.ErrNotFound) || t.file != "" && !proctable.Exists(t.id.PID)
	}
	return errors.Is(err, view.ErrNotFound) || t.hasStart && f.Lookup(t.id) == nil
}

func (p *planner) addTarget(t Target) error {
	if t.thread != "" {
		return p.addThread(t)
	}
	if c, err := t.FindContainer(p.forest, p.ports); err != nil {
		return err
	} else if c != nil {
		p.addContainer(c)
		return nil
	}
	nodes, err := t.Resolve(p.forest, p.ports)
	if err != nil {
		return err
	}
	if t.leftOf {
		p.titles = append(p.titles, fmt.Sprintf("the leftovers of %s %d", t.goneAgents(p.forest)[0].Title(), t.id.PID))
		p.takeLeftovers(t.goneAgents(p.forest))
		return nil
	}
	for _, n := range nodes {
		if err := p.checkAmbiguity(t, n); err != nil {
			return err
		}
		if offer := t.offerLeftovers(p.forest, view.ErrNotFound); n.Zombie() && n.Agent == nil && offer != nil {
			return offer
		}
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
	delete(p.scope.guessedThreads, t.id)
}

func (p *planner) addNode(n *model.Node) {
	top, head, title := n, n, n.Label()
	if a := n.AsAgent(); a != nil {
		n, top, head, title = a.Core, a.Top(), a.Core, fmt.Sprintf("%s %d", a.Title(), a.ID.PID)
		if a.Keeper != nil {
			head = a.Keeper // which runs the ladder from inside, where nothing can escape it
		}
		for _, t := range a.ThreadsShown() {
			if t.Paired == model.PairedByLink || p.scope.withSuspects {
				p.takeThread(daemonThread{a.Daemon, t.ID})
			} else if !p.scope.threads[t.ID] {
				p.scope.guessedThreads[t.ID] = true
			}
		}
	}
	if p.scope.standings[top.ID] == target {
		return
	}
	if p.scope.keptWith[top.ID] != nil {
		p.scope.standings[top.ID] = spared
		return
	}
	if n.Known && (n.UID != os.Geteuid() || p.hasSeveralUsers()) {
		title += " of " + proctable.UserName(n.UID)
	}
	p.caution(cautionFor(n))
	if p.scope.standings[top.ID] = target; top.Agent == nil {
		p.scope.inBorrowedGroup[top.ID] = true
	}
	p.heads, p.titles = append(p.heads, head), append(p.titles, title)
	p.pinned.Targets = append(p.pinned.Targets, n.ID.String())
}

func (p *planner) hasSeveralUsers() bool {
	if p.severalUsers == nil {
		isAnothers := func(a *model.Agent) bool {
			n := a.Core
			if n == nil && len(a.Detached) == 0 {
				return false
			} else if n == nil {
				n = a.Detached[0]
			}
			return n.Known && n.UID != os.Geteuid()
		}
		p.severalUsers = new(slices.ContainsFunc(p.forest.Agents, isAnothers) || slices.ContainsFunc(p.forest.Leftovers, isAnothers))
	}
	return *p.severalUsers
}

// cautionFor says why to ask before stopping a process that was named, or "".
func cautionFor(n *model.Node) string {
	switch a := n.AsAgent(); {
	case a != nil && a.Shared:
		return "this daemon does the work of every console of its kind"
	case a != nil || n.Zombie():
		return ""
	case n.IsNeeded():
		return "this is " + n.WhySpared()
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
	p.takeLeftovers(p.forest.Leftovers)
}

func (p *planner) takeLeftovers(gone []*model.Agent) {
	others := map[int]int{}
	for _, a := range gone {
		if slices.ContainsFunc(a.Containers, func(c *model.Container) bool { return c.UID == os.Geteuid() }) {
			p.scope.follow(a.Aliases(), ownLeftovers)
		}
		for _, n := range a.Detached {
			switch {
			case n.UID != os.Geteuid() && !n.Stuck:
				others[n.UID]++
			case n.Asker:
				p.note(fmt.Sprintf("the tree of pid %d is left alone: this agtree runs inside it", n.PID))
				p.scope.standings[n.ID] = spared
			default:
				p.scope.follow(a.Aliases(), ownLeftovers)
			}
		}
	}
	for _, uid := range slices.Sorted(maps.Keys(others)) {
		p.remark(fmt.Sprintf("only your own leftovers are taken, and user %s has %s; `agtree ls` shows their pids, which stop them",
			proctable.UserName(uid), text.Count(others[uid], "more tree")))
	}
}

func (p *planner) fill() {
	p.Title = text.Clean(text.Some(p.titles))
	g := p.scope.gather(p.forest, nil)
	if p.Targets = g.targets; len(p.Targets) > 0 && p.Targets[0].Agent != nil {
		p.Cwd = p.Targets[0].Agent.Cwd
	}
	for _, n := range p.Targets {
		if !n.Zombie() {
			p.Running++
		}
		p.Memory.Add(n.Tally())
		if len(p.ports) > 0 && n.AsAgent() == nil { // an agent's own port is for its editor or its hooks
			p.Ports = append(p.Ports, p.ports[n.ID]...)
		}
	}
	for _, n := range g.left {
		if p.scope.fateOfLeft(n) == view.Suspect {
			p.Suspects = append(p.Suspects, n)
			continue
		}
		p.Spared = append(p.Spared, n)
	}
	p.fillContainers()
	p.fillExecs()
	p.noteRelays()
	slices.Sort(p.Ports)
	p.Ports = slices.Compact(p.Ports)
	p.explain()
	p.Doubts = p.scope.doubts(p.forest)
}

// doubts returns those of a forest that could hide something that the scope covers.
func (s *scope) doubts(f *model.Forest) (doubts []view.Doubt) {
	for _, d := range f.Doubts {
		if !d.HidesMembers() {
			continue
		}
		affected := func(a *model.Agent) bool { return s.coverageOf(a) != 0 && d.Affects(a.ID) }
		if len(d.Agents) == 0 || s.standings[d.Process].isLeft() || s.standings[d.Process] != target && slices.ContainsFunc(f.Agents, affected) {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

func (p *planner) note(note string)       { p.Notes = appendNew(p.Notes, note) }
func (p *planner) caution(caution string) { p.Cautions = appendNew(p.Cautions, caution) }

func (p *Plan) remark(remark string) {
	p.remarks, p.Notes = appendNew(p.remarks, remark), appendNew(p.Notes, remark)
}

func appendNew(list []string, s string) []string {
	if s == "" || slices.Contains(list, s) {
		return list
	}
	return append(list, s)
}

// Summary says in a few words what the plan covers, such as "3 processes, 740M, :3000".
func (p *Plan) Summary() string {
	return (&view.Plan{Running: p.Running, Memory: p.Memory.Bytes, MemEstimated: p.Memory.IsEstimate(), Ports: p.Ports}).Summary()
}
