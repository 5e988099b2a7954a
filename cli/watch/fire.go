package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/cli/watch/notify"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// fire does what a rule says, and tells of it.
func (r *rule) fire(ctx context.Context, f firing) {
	if !r.ChangesProcesses() {
		var err error
		if !r.watcher.DryRun {
			err = r.tellUser(ctx, r.event(f[0]))
		}
		r.announce(f, err)
		return
	}

	plan, err := r.plan(ctx, f)
	switch {
	case errors.Is(err, view.ErrNotFound) || ctx.Err() != nil:
		r.startOver(f.tops()...)
	case errors.Is(err, view.ErrRefused) && len(f) > 1: // which must not hold the others back
		for _, s := range f {
			r.fire(ctx, firing{s})
		}
	case errors.Is(err, view.ErrRefused):
		r.noteFired(f)
		r.announce(f, err)
	case err != nil: // a look that failed may work the next time
		r.startOver(f.tops()...)
		r.announce(f, err)
	default:
		r.carryOut(ctx, r.borneOut(f, plan), plan)
	}
}

func (r *rule) request(f firing) view.Request {
	request := view.Request{Where: r.When, Unattended: true, SkipGone: true}
	for _, top := range f.tops() {
		request.Targets = append(request.Targets, top.Target())
	}
	return request
}

// plan looks afresh. It refuses a plan that has a caution, since nobody is there to read it.
func (r *rule) plan(ctx context.Context, f firing) (*view.Plan, error) {
	plan, err := r.watcher.Engine.PlanFor(ctx, r.request(f), view.Action(r.Do))
	if err == nil && len(plan.Report.Cautions) > 0 {
		return nil, view.Refuse("%s", strings.Join(plan.Report.Cautions, "; "))
	}
	return plan, err
}

// borneOut returns the part of a firing that its plan takes. The rest starts over.
func (r *rule) borneOut(f firing, plan *view.Plan) (part firing) {
	planned := map[view.ID]bool{}
	for _, id := range plan.Targets {
		planned[id] = true
	}
	for _, id := range plan.Containers {
		planned[view.ContainerRowID(id)] = true
	}
	for _, s := range f {
		taken := share{owner: s.owner, problems: s.problems}
		for _, top := range s.tops {
			if planned[top.ID] {
				taken.tops = append(taken.tops, top)
			} else {
				r.startOver(top)
			}
		}
		if len(taken.tops) > 0 {
			part = append(part, taken)
		}
	}
	return part
}

func (r *rule) carryOut(ctx context.Context, f firing, plan *view.Plan) {
	r.noteFired(f)
	switch {
	case len(f) == 0:
	case r.watcher.DryRun:
		r.announce(f, nil)
	case r.Do != config.DoStop:
		r.announce(f, r.control(ctx, f))
	default:
		r.announce(f, nil) // a stop takes a while, and has an event of its own at its end
		r.stop(ctx, f, plan)
	}
}

func (r *rule) stop(ctx context.Context, f firing, plan *view.Plan) {
	report, err := r.watcher.Engine.Stop(ctx, plan, view.StopOptions{Cause: view.RuleCause + r.Name, Reason: r.reason()})
	if err != nil {
		r.startOver(f.tops()...)
		r.announce(f, err)
		return
	}
	r.watcher.announce(view.Event{Schema: view.Schema, Time: view.At(time.Now()), Kind: view.StopEnded, Stop: report})
}

func (r *rule) reason() string { return "it matched " + text.ShellWord(strings.TrimSpace(r.When)) }

func (r *rule) event(s share) view.Event {
	e := s.owner
	e.Schema = view.Schema
	e.Time = view.At(time.Now())
	e.Kind = view.RuleFired
	e.Rule = &view.Firing{Name: r.Name, Do: r.Do, Processes: s.tops, Problems: s.problems, DryRun: r.watcher.DryRun}
	return e.WithoutNames()
}

// announce sends an event for each owner, with why nothing could be done if there is an error.
func (r *rule) announce(f firing, err error) {
	for _, s := range f {
		e := r.event(s)
		if err != nil {
			e.Rule.Error = view.Cause(err)
		}
		r.watcher.announce(e)
	}
}

func (r *rule) control(ctx context.Context, f firing) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	c := view.Control{Request: r.request(f), Action: view.Action(r.Do), Ceilings: r.Ceilings, Cause: view.RuleCause + r.Name, Reason: r.reason()}
	report, err := r.watcher.Engine.Control(ctx, c, false)
	if err == nil && report.Outcome == view.Failed {
		return errors.New(report.Summary())
	}
	return err
}

func (r *rule) tellUser(ctx context.Context, e view.Event) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	if r.Do == config.DoNotify {
		return notify.Send(ctx, runtime.GOOS, "agtree: "+r.Name, Subject(e))
	}
	return r.run(ctx, e)
}

// run gives a command the event on its stdin, and no word of it anywhere else.
func (r *rule) run(ctx context.Context, e view.Event) error {
	cmd, complaint := exec.Command(r.Command[0], r.Command[1:]...), &firstBytes{}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(Line(e)), complaint
	switch err := supervisor.RunInGroup(ctx, cmd); {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s was killed after %s", r.Command[0], r.Timeout)
	case err != nil && ctx.Err() == nil:
		return errors.New(text.Join(": ", r.Command[0], err.Error(), strings.TrimSpace(string(*complaint))))
	default:
		return err
	}
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(more []byte) (int, error) {
	const most = 200
	*b = append(*b, more[:min(len(more), most-len(*b))]...)
	return len(more), nil
}
