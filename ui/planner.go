package ui

import (
	"context"
	"errors"
	"slices"

	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/ui/internal/stops"
	"github.com/agtree/agtree/view"
)

var errBeingStopped = errors.New("it is being stopped")

// planner knows what the stop key would do now.
type planner struct {
	ctx        context.Context
	engine     Engine
	state      *state.State
	isReadOnly bool

	// next is that, or else refusal says why it would do nothing.
	next    *stops.Order
	refusal error
	// selected is the row that it was planned for. It is nil if several are picked.
	selected *rows.Row
}

func (p *planner) preview(list *rows.List) {
	p.selected = nil
	request, err := list.Picked(), p.whyNoPlan()
	if err == nil && list.CountPicked() == 0 {
		p.selected = list.Selected()
		request.Targets, err = p.targetsOf(p.selected)
	}
	p.next, p.refusal = nil, err
	if err == nil {
		p.next, p.refusal = p.plan(request)
	}
	if r := list.Selected(); p.next != nil && r != nil && isAboutLess(r) && p.takesAgent(p.next.Plan) {
		p.next.Caution = "this takes a running agent, with all its work"
	}
}

// withdraw leaves the stop key nothing to do until the next preview.
func (p *planner) withdraw() { p.next, p.refusal = nil, errBeingStopped }

// isAboutLess reports whether a row tells of a problem or a port, so that nobody expects its stop to end an agent.
func isAboutLess(r *rows.Row) bool {
	return r.Kind == rows.Problem || r.Kind == rows.Group || r.Kind == rows.Port
}

func (p *planner) takesAgent(plan *view.Plan) bool {
	planned := targetSet(plan)
	return slices.ContainsFunc(p.state.Listing.Agents, func(a *view.Agent) bool { return planned[a.ID] })
}

func targetSet(plan *view.Plan) map[view.ID]bool {
	planned := make(map[view.ID]bool, len(plan.Targets))
	for _, id := range plan.Targets {
		planned[id] = true
	}
	return planned
}

func (p *planner) whyNoPlan() error {
	switch {
	case p.state.Failure != nil || !p.state.HasListing:
		return errors.New("what is shown may be out of date")
	case p.isReadOnly:
		return errors.New("this console is read-only")
	}
	return nil
}

func (p *planner) targetsOf(r *rows.Row) ([]string, error) {
	switch {
	case r == nil:
		return nil, errors.New("nothing is selected")
	case r.Kind == rows.Story:
		return nil, errors.New("this view shows the past")
	case r.Process != nil && p.state.IsStopping(r.Process.ID):
		return nil, errBeingStopped
	case r.IsGhost:
		return nil, errors.New("the selected row is gone")
	case len(r.Targets()) == 0:
		return nil, errors.New("its process cannot be seen")
	}
	return r.Targets(), nil
}

func (p *planner) plan(request view.Request) (*stops.Order, error) {
	request.SkipGone = true
	plan, err := p.engine.Preview(p.ctx, request)
	switch {
	case err != nil:
		return nil, err
	case plan.IsEmpty():
		return nil, errors.New("all of it is spared or suspect")
	case plan.EndsNothing() && len(plan.Report.Processes) > 0:
		return nil, errors.New("a zombie has exited already; " + plan.Report.Processes[0].Detail)
	}
	return &stops.Order{Plan: plan}, nil
}

// planRunaway plans a stop of the runaway that the screen names, wherever the cursor is.
func (p *planner) planRunaway() (*stops.Order, error) {
	switch runaway := runawayOf(p.state); {
	case p.whyNoPlan() != nil:
		return nil, p.whyNoPlan()
	case runaway == nil:
		return nil, errors.New("no job is running away with memory")
	case p.state.IsStopping(runaway.Tops[0]):
		return nil, errBeingStopped
	default:
		return p.plan(view.Request{Targets: runaway.Targets()})
	}
}

// part is some of what a plan takes.
type part struct{ where, name string }

var (
	thisTurn     = part{"live", "this turn's work"}
	earlierTurns = part{"settled", "what earlier turns left"}
)

func (p *planner) planPart(whole *view.Plan, wanted part) (*stops.Order, error) {
	request := whole.Request
	request.Where = wanted.where + " user:*"
	return p.planAs(request, wanted.name+" in "+whole.Title)
}

func (p *planner) planWithSuspects(whole *stops.Order) (*stops.Order, error) {
	request := whole.Plan.Request
	request.Suspects = true
	o, err := p.planAs(request, whole.Plan.Title+" and its suspects")
	if err == nil {
		o.Caution = whole.Caution
	}
	return o, err
}

// planAs is plan under another title. The engine's own plan may be shared, and stays as it is.
func (p *planner) planAs(request view.Request, title string) (*stops.Order, error) {
	o, err := p.plan(request)
	if err == nil {
		o.Plan = new(*o.Plan)
		o.Plan.Title = title
	}
	return o, err
}

// hasPausedTarget reports whether anything that a plan takes is paused.
func (p *planner) hasPausedTarget(plan *view.Plan) bool {
	planned := targetSet(plan)
	for process := range p.state.Listing.Processes() {
		if process.Paused && planned[process.ID] {
			return true
		}
	}
	return false
}
