package model

import (
	"cmp"
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Facts is all that a forest is built from. Only Snapshot and Catalog are required.
type Facts struct {
	Snapshot *proctable.Snapshot
	Catalog  *Catalog
	Memory   *Memory
	// Previous saves matching the catalog again against processes that have not exec'd.
	Previous *Forest
	// Roots are processes to treat as agents, whatever they are.
	Roots []proctable.ID
	// Since, if set, is the turn start of every agent.
	Since *time.Duration
	// Marks are the turn starts that the operator set, by core.
	Marks map[proctable.ID]time.Duration
	// DeadKeeper is a keeper of `agtree run` that has died: the asker holds its children now.
	DeadKeeper proctable.ID
	// Status returns what an agent's files and hooks say.
	Status func(*Kind, *proctable.Process) Status
	// Declared are the pids, by kind, that have a status file. Status says whether one is valid.
	Declared map[string][]int
	// Consoles, if set, asks a shared daemon which of these consoles each of its threads is shown in.
	Consoles func(daemon *Agent, consoles []*Agent) map[string]proctable.ID
	// HungUp and TalksTo are proctable's. Without them, stdio proves nothing.
	HungUp  func(pid, fd int) bool
	TalksTo func(pid, other int) bool
	// Surroundings, if set, lets an orphan with a mute environment be a suspect or a doubt.
	Surroundings func(*proctable.Process) proctable.Surroundings
	// Descriptors, if set, lets a member be spared for what it holds, or for what needs it.
	Descriptors Descriptors
	// Weigh, if set, returns the Memory of each member.
	Weigh   func([]proctable.Load) []proctable.Size
	Engines Engines
	// Witnesses are, by a container's id, the clients that ran when its start was heard of.
	Witnesses map[string]Witness
	Scopes    []Scope
	// Exists reports whether a pid that a restricted snapshot lacks is in use.
	Exists func(pid int) bool
}

// builder is the scratch of one Build.
type builder struct {
	Facts
	*judge
	forest *Forest
	// order has every node, parents first.
	order []*Node
}

// Build makes sense of a snapshot.
func Build(facts Facts) *Forest {
	f := &Forest{Snapshot: facts.Snapshot, Scopes: facts.Scopes}
	f.judge = &judge{
		catalog: facts.Catalog, snapshot: facts.Snapshot, memory: cmp.Or(facts.Memory, &Memory{}), exists: facts.Exists, hungUp: facts.HungUp, talksTo: facts.TalksTo,
		deadKeeper: facts.DeadKeeper, node: f.Node,
		gone: map[string]*Agent{}, strays: map[string]*Agent{}, anchors: map[group]*Node{},
		terminals: map[*Agent]*Node{}, daemons: map[int]*Node{},
		around: facts.Surroundings, carriers: map[proctable.ID]*Node{}, streams: map[*Agent][]string{},
		descriptors: facts.Descriptors, holders: map[*Node]*Spare{}, contested: map[*Node][]*Agent{},
	}
	b := &builder{Facts: facts, judge: f.judge, forest: f}
	b.makeNodes()
	b.linkParents()
	b.findAgents()
	b.noteScopes()
	b.placeAll(b.order)
	f.gatherDetached(b.order)
	b.placeContainers()
	f.findDoubts()
	b.doubtOutsiders()
	b.giveVerdicts()
	b.spareWhatIsNeeded()
	b.findDeafServers()
	b.weigh()
	b.seal()
	return f
}

func (b *builder) makeNodes() {
	var old []Node
	if b.Previous != nil {
		old = b.Previous.nodes
	}
	b.forest.nodes, b.forest.pids = make([]Node, len(b.Snapshot.Processes)), make([]int32, len(b.Snapshot.Processes))
	for i := range b.forest.nodes {
		n := &b.forest.nodes[i]
		n.Process = &b.Snapshot.Processes[i]
		n.Newborn, n.Memory, b.forest.pids[i] = b.Snapshot.BornDuring(n.Process), n.RSS, int32(n.PID)
		for len(old) > 0 && old[0].PID < n.PID {
			old = old[1:]
		}
		switch {
		case len(old) > 0 && n.isClassedLike(&old[0]):
			n.class = old[0].class
		case i > 0 && n.isClassedLike(&b.forest.nodes[i-1]):
			n.class = b.forest.nodes[i-1].class
		default:
			n.class = b.Catalog.index.classify(n.Process)
		}
	}
}

func (n *Node) isClassedLike(other *Node) bool {
	return other.Details == n.Details && other.Name == n.Name && other.Forked == n.Forked && other.Kernel == n.Kernel
}

func (b *builder) weigh() {
	if b.Weigh == nil {
		return
	}
	members := slices.DeleteFunc(b.order, func(n *Node) bool { return n.Agent == nil })
	loads := make([]proctable.Load, len(members))
	for i, n := range members {
		loads[i] = proctable.Load{Process: n.Process, Children: len(n.Children)}
		if n.Parent != nil {
			loads[i].Parent = n.Parent.Process
		}
	}
	for i, size := range b.Weigh(loads) {
		members[i].Memory, members[i].Weighed, members[i].Estimated = size.Bytes, size.IsRead, size.IsEstimate
	}
}

func (b *builder) linkParents() {
	f := b.forest
	var parent *Node
	parentAt, counts := 0, make([]int32, len(f.nodes))
	for n := range f.All() {
		if parent == nil || parent.PID != n.PPID {
			parentAt, parent = f.find(n.PPID)
		}
		// A child is never older than its parent: that pid has a new holder.
		if parent != nil && parent != n && parent.Start <= n.Start {
			n.Parent = parent
			counts[parentAt]++
		}
	}
	// One array holds every list of children.
	room := make([]*Node, len(f.nodes))
	for i, count := range counts {
		if count > 0 {
			f.nodes[i].Children, room = room[:0:count], room[count:]
		}
	}
	for n := range f.All() {
		if n.Parent != nil {
			n.Parent.Children = append(n.Parent.Children, n)
		}
	}
	b.order = make([]*Node, 0, len(f.nodes))
	for n := range f.All() {
		if n.Parent == nil {
			b.addRoot(n)
		}
	}
	if len(b.order) < len(f.nodes) {
		b.breakCycles()
	}
	for n := f.Node(f.Self); n != nil; n = n.Parent {
		n.Asker = true
	}
	if self := f.Node(f.Self); self != nil {
		for _, child := range self.Children {
			child.Asker = program(child.Argv) == view.GuardProgram
		}
	}
}

// breakCycles makes a root of each process that no root leads to, as when pids changed hands during a scan.
func (b *builder) breakCycles() {
	reached := map[*Node]bool{}
	for n := range b.forest.All() {
		for _, ordered := range b.order[len(reached):] {
			reached[ordered] = true
		}
		if !reached[n] {
			n.Parent.Children = slices.DeleteFunc(n.Parent.Children, func(c *Node) bool { return c == n })
			n.Parent = nil
			b.addRoot(n)
		}
	}
}

func (b *builder) addRoot(n *Node) {
	if n.PPID == 0 && n.Markers != "" {
		b.outside = append(b.outside, n.Markers)
	}
	b.addOrder(n)
}

func (b *builder) addOrder(n *Node) {
	b.order = append(b.order, n)
	if len(n.Children) > 1 && !slices.IsSortedFunc(n.Children, byAge) {
		slices.SortFunc(n.Children, byAge)
	}
	for _, c := range n.Children {
		b.addOrder(c)
	}
}

func byAge(a, b *Node) int { return a.Compare(b.ID) }

func (n *Node) descendsFrom(ancestor *Node) bool {
	for n != nil && n != ancestor && n.Start >= ancestor.Start {
		n = n.Parent
	}
	return n != nil && n == ancestor
}
