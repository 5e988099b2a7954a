package actions

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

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

func (p *planner) addTarget(t Target) error {
	if t.thread != "" {
		return p.addThread(t)
	}
	c, err := t.FindContainer(p.forest, p.ports)
	if err != nil {
		return err
	}
	if c != nil {
		p.addContainer(c)
		return nil
	}
	nodes, err := t.Resolve(p.forest, p.ports)
	if err != nil {
		return err
	}
	if t.leftOf {
		gone := t.goneAgents(p.forest)
		p.titles = append(p.titles, fmt.Sprintf("the leftovers of %s %d", gone[0].Title(), t.id.PID))
		p.takeLeftovers(gone)
		return nil
	}
	for _, n := range nodes {
		if err := p.checkNamed(t, n); err != nil {
			return err
		}
	}
	for _, n := range withoutWorkers(nodes) {
		p.addNode(n)
	}
	return nil
}

// checkNamed refuses a process that a target names, if that must not be stopped or is not what the user can have meant.
func (p *planner) checkNamed(t Target, n *model.Node) error {
	if err := p.checkAmbiguity(t, n); err != nil {
		return err
	}
	if n.Zombie() && n.Agent == nil { // it may be an agent that has crashed
		if offer := t.offerLeftovers(p.forest, view.ErrNotFound); offer != nil {
			return offer
		}
	}
	if err := guardNode(p.forest, n); err != nil {
		return err
	}
	if t.IsPort() {
		return guardPort(t.port, n)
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
	top, head := n, n
	title := titleOf(n)
	if a := n.AsAgent(); a != nil {
		n, top = a.Core, a.Top()
		head = cmp.Or(a.Keeper, a.Core) // a keeper runs the ladder from inside, where nothing can escape it
		title = fmt.Sprintf("%s %d", a.Title(), a.ID.PID)
		p.addThreadsShown(a)
	}
	if p.scope.takes(top) {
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
	p.scope.standings[top.ID] = target
	if top.Agent == nil {
		p.scope.inBorrowedGroup[top.ID] = true
	}
	p.heads = append(p.heads, head)
	p.titles = append(p.titles, title)
	p.pinned.Targets = append(p.pinned.Targets, n.ID.String())
}

// titleOf names a shell that only runs one command by the program that does the work, since "bash" tells nobody which job is meant.
func titleOf(n *model.Node) string {
	if worker := n.Worker(); n.Shell() != "" && !n.Loops() && worker != n {
		return fmt.Sprintf("%s under pid %d", worker.Label(), n.PID)
	}
	return n.Label()
}

func (p *planner) addThreadsShown(console *model.Agent) {
	for _, t := range console.ThreadsShown() {
		if t.Paired == model.PairedByLink || p.scope.withSuspects {
			p.takeThread(daemonThread{console.Daemon, t.ID})
		} else if !p.scope.threads[t.ID] {
			p.scope.guessedThreads[t.ID] = true
		}
	}
}

func (p *planner) hasSeveralUsers() bool {
	if p.severalUsers == nil {
		all := slices.Concat(p.forest.Agents, p.forest.Leftovers)
		p.severalUsers = new(slices.ContainsFunc(all, isAnotherUsers))
	}
	return *p.severalUsers
}

func isAnotherUsers(a *model.Agent) bool {
	for first := range a.Members() {
		n := cmp.Or(a.Core, first)
		return n.Known && n.UID != os.Geteuid()
	}
	return false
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
