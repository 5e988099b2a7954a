package actions

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Use is what shows that a process is of use to somebody. The zero value shows nothing.
type Use struct {
	// Ties returns those of some processes, by these kinds of channel.
	Ties func(of []*model.Node, kinds []proctable.ChannelKind) model.Ties
	// Connections returns a container's TCP channels, and MayHaveTraffic is false for one that was seen to have none for so long.
	// They are set along with Ties, for a rule.
	Connections    func(*model.Container) []proctable.Channel
	MayHaveTraffic func(c *model.Container, within time.Duration) bool
	// Kept are the processes that the user has kept.
	Kept map[proctable.ID]bool
}

// For leaves the ties out for an action that breaks none.
func (u Use) For(action view.Action) Use {
	if action == view.Resume || action == view.Renice || action == view.Limit {
		u.Ties = nil
	}
	return u
}

func (u Use) ties(of []*model.Node, kinds []proctable.ChannelKind) model.Ties {
	if u.Ties == nil {
		return nil
	}
	return u.Ties(of, kinds)
}

// keptWith returns, for each process in a kept job, the process that was kept.
func keptWith(jobs map[*model.Node][]*model.Node) map[proctable.ID]*model.Node {
	with := map[proctable.ID]*model.Node{}
	for kept, job := range jobs {
		for _, n := range job {
			if with[n.ID] == nil || with[n.ID].Before(kept.ID) {
				with[n.ID] = kept
			}
		}
	}
	return with
}

// leaveWhatIsKept makes the plan leave each kept job, unless a process in it has been named.
func (p *planner) leaveWhatIsKept(kept map[proctable.ID]bool) {
	jobs := p.forest.KeptJobs(kept)
	for n, job := range jobs {
		if slices.ContainsFunc(job, func(member *model.Node) bool { return p.scope.standings[member.ID] == target }) {
			p.caution(named(n) + " is kept")
			delete(jobs, n)
		}
	}
	slices.Sort(p.Cautions) // so that they do not change places from one plan to the next
	p.scope.keptWith = keptWith(jobs)
}

// noteWhatIsKept says which kept jobs the plan leaves, and what may end them all the same.
func (p *planner) noteWhatIsKept() {
	told := map[*model.Node]bool{}
	for _, n := range p.Spared {
		kept := p.scope.keptWith[n.ID]
		if kept == nil || told[kept] {
			continue
		}
		told[kept] = true
		a := kept.Agent
		switch agentGoes := a != nil && a.Core != nil && p.scope.standings[a.ID] == target; {
		case agentGoes && a.IsContained():
			p.caution(named(kept) + " is kept, but the ending of `agtree run` takes it")
		case agentGoes && !kept.Job().Detached:
			p.caution(fmt.Sprintf("%s is kept, but %s may end it on its own way out", named(kept), text.Clean(a.Title())))
		default:
			p.note(fmt.Sprintf("%s is kept, and is left running; `agtree stop %d` ends it", named(kept), kept.Job().PID))
		}
	}
}

// cautionOfClients names each target that something which stays is a client of.
func (p *planner) cautionOfClients(use Use) {
	ties := use.ties(p.Targets, model.ClientKinds)
	if len(ties) == 0 {
		return
	}
	told := map[*model.Node]string{}
	for _, n := range p.Targets {
		var clients []string
		for _, peer := range p.forest.PeersOf(n, ties) {
			if peer.IsClient() && !p.scope.takes(peer.Node) {
				clients = append(clients, peer.Label())
			}
		}
		if len(clients) == 0 {
			continue
		}
		slices.Sort(clients)
		told[n] = text.Clean(text.Some(slices.Compact(clients)))
		if told[n] != told[n.Parent] { // or else it is a worker that shares its master's socket
			p.caution(named(n) + " is in use by " + told[n])
		}
	}
}

// cautionOfDelicates names the topmost of each delicate command.
func (p *planner) cautionOfDelicates() {
	inside := map[*model.Node]bool{}
	for _, n := range p.Targets {
		inside[n] = n.Delicate() != nil || inside[n.Parent]
		if inside[n] && !inside[n.Parent] {
			p.caution(fmt.Sprintf("%s is a %s, and may be in the middle of its work", named(n), text.Clean(n.Delicate().Name)))
		}
	}
}
