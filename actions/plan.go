package actions

import (
	"cmp"
	"errors"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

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
	// Cautions are why the user should be asked first.
	Cautions []string
	// Doubts are those of the forest that could affect what is stopped.
	Doubts []view.Doubt

	forest *model.Forest
	ports  map[proctable.ID][]int
	scope  *scope
	heads  []*model.Node
	// containersToStop are the containers that it stops.
	containersToStop []*model.Container
	execs            []plannedExec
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
	p := &Plan{forest: f, ports: ports, scope: newScope(r.Suspects)}
	p.pinned = view.Request{
		Leftovers: r.Leftovers, Suspects: r.Suspects, Leave: r.Leave, SpareAgents: r.SpareAgents, Unattended: r.Unattended,
	}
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
	p.fill()
	if len(gone) > 0 && len(p.titles)+len(p.Targets)+len(p.containersToStop) == 0 {
		return nil, errors.Join(gone...)
	}
	p.Title = cmp.Or(text.Clean(r.Title), p.Title)
	if r.Remark != "" {
		p.remark(r.Remark)
	}
	if p.scope.confirmed == nil { // or else the agreed plan has said so
		for _, err := range gone {
			p.remark("passed over: " + text.Clean(view.Cause(err)))
		}
	}
	for _, n := range p.Targets {
		if err := guardNode(p.forest, n); err != nil {
			return nil, err
		}
	}
	p.noteWhatIsKept()
	p.cautionsOfRequest = len(p.Cautions)
	p.cautionOfClients(r.Use)
	p.cautionOfContainerUsers()
	if !r.Unattended { // a rule takes a delicate command only if that serves nobody
		p.cautionOfDelicates()
	}
	p.scope.begun = true
	if p.scope.made == 0 {
		p.scope.made = p.forest.Began
	}
	return p.Plan, nil
}

func (p *planner) fill() {
	p.Title = text.Clean(text.Some(p.titles))
	g := p.scope.gather(p.forest, nil)
	p.Targets = g.targets
	if len(p.Targets) > 0 && p.Targets[0].Agent != nil {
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
	withheld := p.doubtsOverWithheld(p.scope, p.forest, g.left)
	p.Doubts = slices.Concat(p.scope.doubts(p.forest), withheld)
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
