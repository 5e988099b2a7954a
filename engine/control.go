package engine

import (
	"context"
	"fmt"
	"strings"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine/systemd"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// Control pauses, resumes, signals, renices or limits. It looks afresh, has the guards of a stop, and is logged as one is.
// With dryRun it changes nothing.
func (e *Engine) Control(ctx context.Context, c view.Control, dryRun bool) (*view.Report, error) {
	if c.Where != "" && c.Action != view.Pause && c.Action != view.Resume && c.Action != view.Limit {
		return nil, view.Refuse("a filter takes whole trees, and %s does not", c.Action)
	}
	if err := e.beginChange(); err != nil {
		return nil, err
	}
	defer e.stops.Done()
	defer reserve.Lend()()
	s, r, err := e.prepare(ctx, c.Request, c.Action)
	if err != nil {
		return nil, err
	}
	if c.Action == view.Resume { // so that the time until now does not pass for quiet
		_, done := e.observer().Activity(s.Forest, e.readEvery())
		done()
	}
	return e.control(s, r, c, dryRun)
}

func (e *Engine) control(s look, r actions.Request, c view.Control, dryRun bool) (*view.Report, error) {
	options := e.stopOptions(e.observer().Fork())
	e.tellOfChange(&options, c.Cause, c.Reason)
	return actions.Control(s.Forest, s.Ports, r, c, options, dryRun)
}

func openLimiter(ctx context.Context, s *proctable.Snapshot, c view.Ceilings) (actions.Limiter, error) {
	manager, err := systemd.Open(ctx, s)
	if err != nil {
		return nil, err
	}
	if lacking := systemd.Lacks(c); len(lacking) > 0 {
		const format = "systemd has not given your manager the controller for %s; Delegate= in user@.service does"
		return nil, fmt.Errorf(format, strings.Join(lacking, " and "))
	}
	return manager, nil
}
