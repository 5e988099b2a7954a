package actions

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// protections finds the jobs that a rule must leave, although its plan would take them.
// A job is protected whole, with the agents above it, since ending any of those could end the rest.
type protections struct {
	rule   Rule
	forest *model.Forest
	use    Use
	// overAll is why nothing at all may be taken, and doubted why one process or one agent's tree may not.
	overAll string
	doubted map[view.ID]string
	// keptWith has, for each process in a kept job, the process that was kept.
	keptWith map[view.ID]*model.Node
	// busy are the processes that have not been quiet for as long as the rule asks.
	busy map[view.ID]bool
	// groups has the members of each process group.
	groups map[int][]*model.Node

	// The rest is of the plan at hand. Jobs are named by their tops.
	plan *Plan
	// reasons says why each job has to stay.
	reasons map[*model.Node]string
	// needs has the jobs that have to stay if a given one does.
	needs map[*model.Node][]need
}

type need struct {
	job    *model.Node
	reason string
}

func newProtections(r Rule, f *model.Forest, l *view.Listing, use Use) *protections {
	p := &protections{
		rule: r, forest: f, use: use, keptWith: keptWith(f.KeptJobs(use.Kept)),
		doubted: map[view.ID]string{}, busy: map[view.ID]bool{}, groups: map[int][]*model.Node{}, reasons: map[*model.Node]string{},
	}
	if l.PortsUnavailable {
		p.overAll = "it cannot be told what is in use"
	}
	for _, d := range l.Doubts {
		if !d.HidesMembers() {
			continue
		}
		if len(d.Agents) == 0 {
			p.overAll = d.Reason
		}
		for _, id := range append(slices.Clip(d.Agents), d.Process) {
			p.doubted[id] = d.Reason
		}
	}
	delete(p.doubted, view.ID{})
	for s := range filter.Subjects(l) {
		isBusy := r.Where.FindsBusy(l, s) || (r.Idle != nil && !r.Idle[s.ID])
		if isBusy && !s.Zombie() {
			p.busy[s.ID] = true
		}
	}
	for n := range f.All() {
		if n.Agent != nil && n.AsAgent() == nil && !n.Zombie() {
			p.groups[n.PGID] = append(p.groups[n.PGID], n)
		}
	}
	return p
}

// find says why each process and container has to stay, of those in the jobs that a plan touches.
func (p *protections) find(plan *Plan) map[view.ID]string {
	p.plan, p.needs = plan, map[*model.Node][]need{}
	jobs := jobsOf(plan.Targets)
	var members []*model.Node
	for _, job := range jobs {
		members = append(members, membersOf(job)...)
	}
	ties := p.use.ties(members, model.AllKinds)
	for _, job := range jobs {
		p.examine(job, ties)
	}
	p.examineGroups()

	barred := map[view.ID]string{}
	for _, c := range plan.containersToStop {
		if reason := p.whyContainerStays(c); reason != "" {
			barred[view.ContainerRowID(c.ID)] = reason
			p.protect(c.Agent.Core, reason)
			if client := c.AttachedClient(); client != nil {
				p.protect(client.Job(), reason)
			}
		}
	}
	for job, reason := range p.reasons {
		for _, n := range membersOf(job) {
			barred[n.ID] = reason
		}
	}
	return barred
}

func jobsOf(nodes []*model.Node) (jobs []*model.Node) {
	met := map[*model.Node]bool{}
	for _, n := range nodes {
		if job := n.Job(); !met[job] {
			met[job] = true
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// membersOf returns the processes of a job, without the agents that it has started.
func membersOf(job *model.Node) []*model.Node {
	if a := job.AsAgent(); a != nil {
		return append(slices.Clip(a.Launchers), job)
	}
	members := []*model.Node{job}
	for i := 0; i < len(members); i++ {
		for child := range members[i].Branches() {
			if child.AsAgent() == nil {
				members = append(members, child)
			}
		}
	}
	return members
}

// protect makes a job stay, with the agent above it and all that it needs.
func (p *protections) protect(job *model.Node, reason string) {
	if job == nil || reason == "" || p.reasons[job] != "" {
		return
	}
	p.reasons[job] = reason
	p.protect(jobAbove(job), reason)
	for _, needed := range p.needs[job] {
		p.protect(needed.job, needed.reason)
	}
}

// jobAbove returns the agent that a job is of or, for a nested agent, the job that started it.
func jobAbove(job *model.Node) *model.Node {
	a := job.AsAgent()
	switch {
	case a == nil && job.Agent != nil:
		return job.Agent.Core
	case a == nil || a.Parent == nil:
		return nil
	case a.Top().Detached || a.Top().Parent == nil:
		return a.Parent.Core
	}
	return a.Top().Parent.Job()
}

// protectFor makes a job stay if another process does, be that now or once that process is protected itself.
func (p *protections) protectFor(job, other *model.Node, reason string) {
	if other == nil || !p.takes(other) || p.reasons[other.Job()] != "" {
		p.protect(job, reason)
		return
	}
	p.needs[other.Job()] = append(p.needs[other.Job()], need{job, reason})
}

// protectIfWanted is protectFor, except that an idle process which the rule merely does not match protects nothing.
func (p *protections) protectIfWanted(job, other *model.Node, reason string) {
	if p.takes(other) || p.isWanted(other) {
		p.protectFor(job, other, reason)
	}
}

func (p *protections) takes(n *model.Node) bool { return p.plan.scope.takes(n) }

func (p *protections) isWanted(n *model.Node) bool {
	if n.Agent == nil || n.AsAgent() != nil || isShielded(n) {
		return true
	}
	return p.keptWith[n.ID] != nil || p.busy[n.Job().ID] || p.reasons[n.Job()] != ""
}

func isShielded(n *model.Node) bool { return n.Spared != nil || n.Suspect() }

func (p *protections) examine(job *model.Node, ties model.Ties) {
	members := membersOf(job)
	for _, n := range members {
		p.protect(job, p.whyItStays(n))
	}
	if p.busy[job.ID] {
		p.protect(job, fmt.Sprintf("a part of its job, %s, is not quiet", named(job)))
	}

	listens := slices.ContainsFunc(members, func(n *model.Node) bool { return listensIn(ties, n) })
	for _, n := range members {
		if isShielded(n) && !p.takes(n) {
			continue // it stays anyway
		}
		isClient := !listens || n.Delicate() != nil
		for _, peer := range p.forest.PeersOf(n, ties) {
			p.examineTie(job, n, peer, isClient)
		}
	}
}

// whyItStays gives the reasons that do not depend on what else the rule takes.
func (p *protections) whyItStays(n *model.Node) string {
	if doubt := cmp.Or(p.overAll, p.doubted[n.ID], p.doubtOver(n.Agent)); doubt != "" {
		return doubt
	}
	if kept := p.keptWith[n.ID]; kept != nil {
		return named(kept) + " is kept"
	}
	if p.use.Ties != nil && hasUnknownTies(n) {
		return "what " + named(n) + " is connected to cannot be read"
	}
	return ""
}

func hasUnknownTies(n *model.Node) bool {
	if n.Holdings == nil || !n.Holdings.Unread || n.AsAgent() != nil || isShielded(n) {
		return false
	}
	isWorker := !n.Detached && n.Parent.Name == n.Name // as in a browser's sandbox, it reaches the outside through its parent
	return !isWorker
}

func (p *protections) doubtOver(a *model.Agent) string {
	for ; a != nil; a = a.Parent {
		if reason := p.doubted[a.ID]; reason != "" {
			return reason
		}
	}
	return ""
}

func (p *protections) examineTie(job, n *model.Node, peer model.Peer, isClient bool) {
	if peer.Node != nil && peer.Node.Job() == job && !p.takes(n) {
		return // the rule takes another part of the job, and leaves this tie whole
	}
	who := text.Clean(peer.Label())
	switch {
	case peer.IsClient():
		p.protectFor(job, peer.Node, named(n)+" is in use by "+who)
	case p.hasLostItsCaller(job):
	case peer.Channel.Kind == proctable.LockWait:
		p.protectFor(job, peer.Node, named(n)+" waits for a lock that "+who+" holds")
	case peer.Channel.Kind == proctable.Dialled:
		if isClient && !p.waitsOnlyForWhatGoes(n, peer) {
			p.protectFor(job, peer.Node, named(n)+" is connected to "+who+", and may be waiting for its answer")
		}
	case peer.Node != nil:
		p.protectIfWanted(job, peer.Node, who+" reads what "+named(n)+" writes")
	}
}

// hasLostItsCaller is for a stdio server that nobody can speak to any more, or whose agent goes with it.
func (p *protections) hasLostItsCaller(job *model.Node) bool {
	return job.ServesNobody || (job.Mark == model.MarkService && p.takes(job.Agent.Core))
}

func listensIn(ties model.Ties, n *model.Node) bool {
	return slices.ContainsFunc(ties[n.ID], func(t proctable.Tie) bool { return t.Kind == proctable.Listener })
}

// examineGroups protects the targets whose end would reach the rest of their process group. A shell with a
// trap may run `kill 0`, and the kernel hangs up a group that is orphaned while one of its members is paused.
func (p *protections) examineGroups() {
	examined := map[[2]int]bool{}
	for _, n := range p.plan.Targets {
		job := n.Job()
		reachesGroup := p.rule.Action == view.Pause || (n.RunsScript() && n.Catches.Has(unix.SIGTERM))
		if !reachesGroup || examined[[2]int{job.PID, n.PGID}] {
			continue
		}
		examined[[2]int{job.PID, n.PGID}] = true
		for _, other := range p.groups[n.PGID] {
			if isShielded(other) || (other.Job() != job && other.HasOwnGroup()) {
				p.protectIfWanted(job, other, named(other)+" is in the process group of "+named(n)+", and could end with it")
			}
		}
	}
}
