package observe

import (
	"time"

	"github.com/agtree/agtree/internal/rota"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

// asking keeps what was read about each agent, so that a display of hundreds asks only about those that have run, and a few more.
type asking struct {
	statuses rota.Answers[agentKey, time.Duration, model.Status]
	declared rota.Answers[struct{}, struct{}, map[string][]int]
	hangUps  rota.Answers[stream, time.Duration, bool]
}

type (
	agentKey struct {
		core proctable.ID
		kind *model.Kind
	}
	stream struct {
		process proctable.ID
		fd      int
	}
)

// listDeclared returns the model.Facts.Declared of a snapshot.
func (a *asking) listDeclared(s *proctable.Snapshot, list func() map[string][]int) map[string][]int {
	a.declared.Begin(!s.Refreshed)
	return a.declared.Get(struct{}{}, struct{}{}, list)
}

// spare makes the facts of a refresh ask less.
func (a *asking) spare(facts *model.Facts) {
	s, status, hungUp := facts.Snapshot, facts.Status, facts.HungUp
	if !s.Refreshed || s.Foreign {
		return
	}
	a.statuses.Begin(false)
	a.hangUps.Begin(false)
	facts.Status = func(kind *model.Kind, core *proctable.Process) model.Status {
		return a.statuses.Get(agentKey{core.ID, kind}, core.CPUClock(), func() model.Status { return status(kind, core) })
	}
	facts.HungUp = func(pid, fd int) bool {
		p := s.Find(pid)
		return p != nil && a.hangUps.Get(stream{p.ID, fd}, p.CPUClock(), func() bool { return hungUp(pid, fd) })
	}
}
