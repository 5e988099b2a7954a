package actions

import (
	"path/filepath"
	"time"

	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/view"
)

// Contained returns all that hangs from this very process, as the tree of `agtree run`.
// Prove, if set, records that a keeper has ended with nothing left, for Options.HasProved.
func Contained(o Options, prove func(keeper view.ID), ports func(*model.Forest) map[view.ID][]int) supervisor.Tree {
	return contained{o, prove, ports}
}

type contained struct {
	Options
	prove func(view.ID)
	// ports returns those on which members listen.
	ports func(*model.Forest) map[view.ID][]int
}

func (c contained) Prove(keeper view.ID) {
	if c.prove != nil {
		c.prove(keeper)
	}
}

// Measure counts what the ladder would stop, so a spared daemon cannot trip a limit.
func (c contained) Measure() (processes int, memory int64, err error) {
	const measureTime = 2 * time.Second
	f, err := c.Observer.LookAndMeasure(measureTime)
	if err != nil {
		return 0, 0, err
	}
	plan, err := planInside(f, nil, supervisor.Ending{})
	if err != nil {
		return 0, 0, err
	}
	return plan.Running, plan.Memory.Bytes, nil
}

func (c contained) Stop(e supervisor.Ending) (supervisor.Stopping, error) {
	c.Timing = e.Timing
	c.leader = e.Leader
	c.proof = e.Proof
	c.Cause = view.RunCause
	stop, err := Begin(func(f *model.Forest) (*Plan, error) { return planInside(f, c.ports(f), e) }, c.Options)
	if err != nil {
		return nil, err
	}
	return stop, nil
}

func planInside(f *model.Forest, ports map[view.ID][]int, e supervisor.Ending) (*Plan, error) {
	p, err := newPlanner(f, ports, Request{})
	if err != nil {
		return nil, err
	}
	self := f.Node(f.Self)
	if self == nil {
		return nil, view.Refuse("agtree cannot find itself among the processes")
	}
	p.titles = []string{"agtree run " + filepath.Base(e.Name)}
	p.scope.inside, p.scope.standings[self.ID] = self.ID, target
	if head := f.Lookup(e.Command); head != nil {
		p.scope.standings[head.ID] = target
		if a := head.AsAgent(); a != nil {
			head = a.Core
		}
		p.heads = []*model.Node{head}
	}
	if front := f.Node(e.Job); front != nil {
		p.addOrphansOfJob(front, e)
	}
	p.scope.begun = true
	p.fill()
	if unclaimed := f.Unclaimed(self.Started); len(unclaimed) > 0 {
		p.note(text.Clean(text.Some(unclaimed)) + " may be the command's, but was not seen starting, and is left running")
	}
	return p.Plan, nil
}

// addOrphansOfJob takes the orphans in a terminal job's group whose marker cannot be read.
// If the job is not this run's alone, they are suspects.
func (p *planner) addOrphansOfJob(front *model.Node, e supervisor.Ending) {
	isAloneInJob := front.PGID == front.PID && !e.Piped
	for n := range p.forest.All() {
		switch {
		case !mayBeOrphanOfJob(n, front, e.Command):
		case n.Withheld && isAloneInJob:
			p.scope.standings[n.ID] = target
		default:
			p.scope.standings[n.ID] = suspect
		}
	}
}

// mayBeOrphanOfJob reports whether n could be the command's, although no marker says so.
func mayBeOrphanOfJob(n, front *model.Node, command view.ID) bool {
	if n.PGID != front.PGID || n.PPID != 1 {
		return false
	}
	if n.Zombie() || !command.Before(n.ID) {
		return false
	}
	if n.HasPWD {
		return false // its environment can be read, so its marker decides
	}
	if n.SharedAs() != "" {
		return false
	}
	return n.Agent == nil || n.OnlyResembles()
}
