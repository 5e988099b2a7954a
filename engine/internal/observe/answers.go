package observe

import (
	"time"

	"github.com/agtree/agtree/internal/roundrobin"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/proctable"
)

// Answer reads the answer to a question afresh, as for a newcomer in mid-stop. It returns nil for one that needs a snapshot.
func (*Observer) Answer(q model.Question) any {
	switch q := q.(type) {
	case model.HasHungUp:
		return proctable.HungUp(q.Process.PID, q.FD)
	case model.TalksTo:
		return proctable.TalksTo(q.Process.PID, q.Other.PID)
	case model.IsFree:
		return !proctable.Exists(q.PID)
	case model.SurroundingsOf:
		return proctable.ReadSurroundings(q.Process.PID)
	}
	return nil
}

// answerer answers the questions about one snapshot.
type answerer struct {
	*Observer
	snapshot *proctable.Snapshot
	request  request
	status   func(*catalog.Kind, *proctable.Process) model.Status
	// forest is the latest that was built of the snapshot, if any.
	forest *model.Forest
}

func (o *Observer) newAnswerer(s *proctable.Snapshot, r request) *answerer {
	o.recent.statuses.Begin(!s.Refreshed)
	o.recent.hangUps.Begin(!s.Refreshed)
	o.places.prune(s)
	a := &answerer{Observer: o, snapshot: s, request: r, status: o.Status}
	if a.status == nil {
		o.turns.Title = o.titleReader(r.Effort)
		a.status = o.turns.For(s)
	}
	return a
}

func (o *Observer) titleReader(e Effort) func(*proctable.Process) string {
	since, until := time.Now(), time.Now().Add(e.TitleWait)
	if !e.AsksTitles {
		since = time.Time{} // so that any earlier answer will do
	}
	return func(p *proctable.Process) string { return o.titles.Of(p, since, until) }
}

func (a *answerer) read(q model.Question) any {
	if status, isStatus := q.(model.StatusOf); isStatus {
		return a.about(status.Process, func(core *proctable.Process) any {
			return a.recent.statuses.Get(status, core.CPUClock(), func() model.Status { return a.status(status.Kind, core) })
		})
	}
	if a.snapshot.Foreign {
		return nil // its pids are not those that this kernel takes from us
	}
	switch q := q.(type) {
	case model.HasHungUp:
		return a.about(q.Process, func(p *proctable.Process) any {
			return a.recent.hangUps.Get(q, p.CPUClock(), func() bool { return proctable.HungUp(p.PID, q.FD) })
		})
	case model.SurroundingsOf:
		return a.about(q.Process, func(p *proctable.Process) any { return a.places.of(p) })
	case model.ChannelsOf:
		return a.about(q.Process, a.channels)
	case model.ConsolesOf:
		return a.consoles(q.Daemon)
	}
	return a.Answer(q)
}

// about reads something of a process, unless that has exited since the question was last asked.
func (a *answerer) about(id proctable.ID, read func(*proctable.Process) any) any {
	if !a.snapshot.Has(id) {
		return nil
	}
	return read(a.snapshot.Find(id.PID))
}

func (a *answerer) channels(p *proctable.Process) any {
	if !a.request.readsHoldings() {
		return nil
	}
	if channels := a.descriptors.Channels(a.snapshot, p); len(channels) > 0 {
		return channels
	}
	return nil
}

func (a *answerer) consoles(id proctable.ID) any {
	if a.Link == nil || a.forest == nil {
		return nil
	}
	daemon := a.forest.Lookup(id).Agent
	if pairs := a.Link.Consoles(daemon, a.forest.ConsolesOf(daemon)); pairs != nil {
		return pairs
	}
	return nil
}

// recent keeps what was read about each agent, so that a display of hundreds asks only about those that have run, and a few more.
type recent struct {
	statuses roundrobin.Answers[model.StatusOf, time.Duration, model.Status]
	hangUps  roundrobin.Answers[model.HasHungUp, time.Duration, bool]
	declared roundrobin.Answers[struct{}, struct{}, map[string][]int]
}

// listDeclared returns the model.Facts.Declared of a snapshot.
func (r *recent) listDeclared(s *proctable.Snapshot, list func() map[string][]int) map[string][]int {
	r.declared.Begin(!s.Refreshed)
	return r.declared.Get(struct{}{}, struct{}{}, list)
}
