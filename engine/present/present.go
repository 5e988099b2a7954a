// Package present turns forests into views.
//
// Its one rule: it adds nothing. Every word of a view is the forest's.
package present

import (
	"os"
	"slices"
	"time"

	"github.com/agtree/agtree/engine/git"
	"github.com/agtree/agtree/engine/tmux"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Look is all that one look saw.
type Look struct {
	*model.Forest
	// Ports is nil where they are unavailable.
	Ports map[proctable.ID][]int
	// Clients has the connections to each process that listens.
	Clients model.Ties
	// Folders are those of the leftover trees whose agent's is unknown, and Places where in git each folder is.
	Folders map[proctable.ID]string
	Places  map[string]git.Place
	// Activity, if set, returns a member's, on a clock that stands at Awake now.
	Activity func(proctable.ID) Activity
	Awake    time.Duration
	Usage    map[proctable.ID]Usage
	Kept     map[proctable.ID]bool
	// KeptUnread is why Kept could not be read.
	KeptUnread error
	// Host, if set, is the name of this machine among others.
	Host string
}

// Activity is when a process last did something.
type Activity struct {
	// First is when it was first seen. If Last is no later, it has never been seen to work.
	First, Last time.Duration
	// Because, if set, says why it is not quiet now, although it may be doing nothing.
	Because string
	// Typed is when a key was last read at the terminal of an agent that is not busy. It is zero if that is not known.
	Typed time.Time
	// Listens and Watches are those of a proctable.Activity, and the rest those of a problems.Job.
	Listens, Watches             bool
	Spinning, Polling, PollEvery time.Duration
}

// Usage is a process's I/O, in bytes a second, and its swap.
type Usage struct{ IO, Swap int64 }

func (s Look) checkout(folder string) view.Checkout { return view.Checkout(s.Places[folder]) }

// Listing returns the view of these agents, and with all of the processes of none.
func (p *Presenter) Listing(s Look, agents []*model.Agent, all bool) *view.Listing {
	p.begin(s)
	defer p.end()
	l := &view.Listing{
		Schema: view.Schema, Time: view.At(s.Wall), Complete: s.Restricted == "",
		Restricted: s.Restricted, Foreign: s.Foreign, Notes: s.Notes, Host: s.Host,
		Asker: asker(s.Forest), PortsUnavailable: s.Ports == nil, Doubts: append([]view.Doubt{}, s.Doubts...),
		Agents: []*view.Agent{}, Leftovers: []*view.Group{}, Suspects: []*view.Group{}, Problems: []*view.Problem{},
	}
	if s.KeptUnread != nil {
		l.Doubts = append(l.Doubts, view.Doubt{
			Kind: view.DoubtKept, Reason: "the list of what is kept cannot be read: " + s.KeptUnread.Error(),
		})
	}
	if len(s.Processes) > 0 {
		l.Machine.HighestPID = s.Processes[len(s.Processes)-1].PID
	}
	var whole view.Tally
	for _, a := range agents {
		if a.Core != nil {
			tree := p.trees(l, a.Top())
			addTotals(&l.Totals, tree)
			whole.Add(tree.Tally())
			continue
		}
		g := &view.Group{
			Host: s.Host, Owner: Owner(a), Checkout: s.checkout(a.Cwd), Key: a.Aliases()[0], Processes: p.trees(l, a.Detached...),
		}
		g.TotalMemory, g.TotalRSS, _ = sum(g.Processes)
		g.MemEstimated = g.Processes.Tally().IsEstimate()
		whole.Add(g.Processes.Tally())
		var contained int64
		g.Containers, contained = p.containers(a)
		g.TotalMemory, l.Totals.Memory = g.TotalMemory+contained, l.Totals.Memory+contained
		for _, c := range a.Containers {
			if !c.Suspect() && c.SparedAs == "" {
				l.Totals.Leftovers++
			}
		}
		addTotals(&l.Totals, g.Processes)
		if a.Gone {
			l.Leftovers = append(l.Leftovers, g)
		} else {
			l.Suspects = append(l.Suspects, g)
		}
	}
	l.Totals.MemEstimated = whole.IsEstimate()
	if all {
		l.Others = p.trees(l, s.Strangers()...)
	}
	slices.SortFunc(l.Agents, func(a, b *view.Agent) int { return a.Top().ID.Compare(b.Top().ID) })
	countVerdicts(l)
	return l
}

// trees flattens some trees, and adds each agent in them to the listing.
func (p *Presenter) trees(l *view.Listing, tops ...*model.Node) view.Trees {
	list := view.Trees{}
	var descend func(n *model.Node, nested bool) (active time.Duration)
	descend = func(n *model.Node, nested bool) (active time.Duration) {
		if p.Activity != nil && n.Agent != nil {
			active = p.Activity(n.ID).Last
		}
		at := len(list)
		list = append(list, nil)
		a := n.AsAgent()
		if len(n.Children) > 0 || a != nil {
			for child := range n.Shown() {
				active = max(active, descend(child, true))
			}
		}
		list[at] = p.process(n, len(list)-at-1, active)
		if a != nil && a.Top() == n {
			v, contained := p.agent(a, list[at:], nested), int64(0)
			v.Containers, contained = p.containers(a)
			l.Agents = append(l.Agents, v)
			v.TotalMemory += contained
			l.Totals.Memory += contained
		}
		return active
	}
	for _, n := range tops {
		descend(n, false)
	}
	return list
}

// agent is given its own tree: the launchers, the core, and the members.
func (p *Presenter) agent(a *model.Agent, tree view.Trees, nested bool) *view.Agent {
	launchers := len(a.Launchers)
	core := tree[launchers]
	v := &view.Agent{
		Judgement: Judgement(p.Forest, a), Host: p.Host, Title: a.Title(),
		Command: core.Command, Cwd: a.Cwd, Nested: nested, Paused: core.Paused,
		Contained: a.Keeper != nil, Shared: a.Shared, RSS: core.RSS, Ports: core.Ports,
		Core: core, Launchers: launchers, Processes: slices.Clip(tree[1:]),
	}
	if launchers > 0 {
		v.Processes = slices.Concat(tree[:launchers], tree[launchers+1:])
	}
	v.Checkout = p.checkout(a.Cwd)
	v.User = core.User
	v.Name = a.Activity.Name
	v.Limits = a.Limits
	if a.Core.Console() != nil {
		_, v.Pane = tmux.Pane(a.Core.Process)
	}
	v.Memory = core.Memory
	v.Abandoned = a.Abandoned != ""
	v.AbandonedWhy = a.Abandoned
	v.Done = p.isDone(a, v)
	v.TotalMemory, v.TotalRSS, v.TotalLoad = sum(tree)
	v.MemEstimated = tree.Tally().IsEstimate()
	if a.Parent != nil {
		v.Parent = a.Parent.ID
	}
	if a.Daemon != nil {
		v.Daemon = a.Daemon.ID
	}
	for _, t := range a.Threads {
		thread := &view.Thread{ID: t.ID, Verdict: t.Verdict, Turn: t.Turn.OnWall(p.Clock), Cwd: t.Cwd, Paired: string(t.Paired)}
		thread.Saying = saying(p.Clock, t.Activity)
		thread.Name = t.Activity.Name
		thread.Checkout = p.checkout(t.Cwd)
		v.Threads = append(v.Threads, thread)
		if t.Console != nil {
			thread.Console = t.Console.ID
		}
	}
	return v
}

// isDone reports whether an agent has ended a turn that its user has not come back to.
func (p *Presenter) isDone(a *model.Agent, v *view.Agent) bool {
	if v.Status != view.Idle || v.Paused || v.Abandoned || p.Activity == nil {
		return false
	}
	prompt := a.Activity.Turn
	if prompt.Source == "" {
		return false // it has only just been opened
	}
	typed := p.Activity(a.ID).Typed
	return !typed.IsZero() && !typed.After(p.ToWall(max(a.Activity.Since, prompt.Start)))
}

// Judgement returns an agent's verdict, with what it rests on.
func Judgement(f *model.Forest, a *model.Agent) view.Judgement {
	return view.Judgement{
		ID: a.ID, PID: a.ID.PID, Kind: a.Kind, Verdict: a.Verdict, Reason: a.Reason,
		Turn: a.Turn.OnWall(f.Clock), Saying: saying(f.Clock, a.Activity), Doubts: f.DoubtsOf(a),
	}
}

func saying(clock proctable.Clock, a model.Activity) view.Saying {
	s := view.Saying{Status: a.Shown(), WaitingFor: a.For}
	if s.Status != "" && a.Since != 0 {
		s.StatusSince = view.At(clock.ToWall(a.Since))
	}
	return s
}

func asker(f *model.Forest) view.Asker {
	asker := view.Asker{User: proctable.UserName(os.Geteuid()), Pipeline: f.AskersPipeline()}
	switch self := f.Node(f.Self); {
	case self == nil || self.Agent == nil || self.Agent.Core == nil:
		asker.NoAgent = "this agtree runs under no agent that it can see"
	case self.Suspect() || (self.Spared != nil && !self.Agent.Shared):
		asker.NoAgent = "this agtree runs inside a shared program or a suspect, so it may be yours and not " + self.Agent.Title() + "'s"
	case self.Agent.Shared && self.Thread == "":
		asker.NoAgent = "this agtree runs under a shared daemon, and for which of its threads cannot be told"
	case self.Agent.Shared:
		asker.Agent, asker.Thread = self.Agent.ID, self.Thread
	default:
		asker.Agent = self.Agent.ID
	}
	return asker
}

// Owner names an agent, running or not.
func Owner(a *model.Agent) view.Owner {
	owner := view.Owner{PID: a.ID.PID, Kind: a.Kind, Title: a.Title(), Cwd: a.Cwd, Gone: a.Gone, Several: a.Core == nil && !a.Gone}
	if a.ID.Start != 0 {
		owner.ID = a.ID
	}
	return owner
}

func sum(tree view.Trees) (memory, rss int64, load float32) {
	for _, p := range tree {
		memory += p.Memory
		rss += p.RSS
		load += p.Load
	}
	return memory, rss, load
}

func addTotals(t *view.Totals, tree view.Trees) {
	for _, p := range tree {
		t.Memory += p.Memory
		t.RSS += p.RSS
		t.Load += p.Load
		switch {
		case p.Mark == view.MarkZombie:
			t.Zombies++
		case p.Mark == view.MarkLeftover && !p.Spared: // no stop of leftovers takes a shared program
			t.Leftovers++
		}
	}
	t.Paused += countPaused(tree)
}

// countPaused counts a paused process and all that is below it as one.
func countPaused(trees view.Trees) (count int) {
	for i := 0; i < len(trees); i++ {
		if trees[i].Paused {
			count++
			i += int(trees[i].Below)
		}
	}
	return count
}

func countVerdicts(l *view.Listing) {
	t := &l.Totals
	t.Agents = len(l.Agents)
	for _, a := range l.Agents {
		if a.Status == view.Waiting {
			t.Waiting++
		}
		if a.Done {
			t.Done++
		}
		if a.Abandoned {
			t.Abandoned++
		}
		switch a.Verdict {
		case view.Live:
			t.Live++
		case view.Settled:
			t.Settled++
		default:
			t.Unknown++
		}
	}
}
