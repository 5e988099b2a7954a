package watch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/notify"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// fire does what a rule says, and tells of it.
func (r *rule) fire(ctx context.Context, j job) {
	e := j.owner
	e.Schema, e.Time, e.Kind = view.Schema, view.At(time.Now()), view.RuleFired
	e.Rule = &view.Firing{Name: r.Name, Do: r.Do, Processes: j.tops, DryRun: r.watcher.DryRun}
	e = e.WithoutNames()
	request := view.Request{Where: r.When, Unattended: true, SkipGone: true}
	for _, top := range j.tops {
		request.Targets = append(request.Targets, top.Target())
	}

	var plan *view.Plan
	var err error
	if r.ChangesProcesses() {
		plan, err = r.watcher.Engine.Plan(ctx, request)
		if errors.Is(err, view.ErrNotFound) || ctx.Err() != nil || err == nil && plan.EndsNothing() {
			r.noteOutcome(j, false)
			return
		}
	}
	if err == nil && plan != nil && len(plan.Report.Cautions) > 0 {
		err = view.Refuse("%s", strings.Join(plan.Report.Cautions, "; "))
	}
	r.noteOutcome(j, err == nil || errors.Is(err, view.ErrRefused)) // a look that failed may work the next time
	if err == nil && !r.watcher.DryRun {
		if r.Do == config.DoStop { // which takes a while, and has an event of its own at its end
			r.watcher.announce(e)
			if _, err = r.watcher.Engine.Stop(ctx, plan, view.StopOptions{Cause: "rule " + r.Name}); err == nil {
				return
			}
		} else {
			err = r.do(ctx, e, request)
		}
	}
	if err != nil {
		e.Rule = new(*e.Rule)
		e.Rule.Error = view.Cause(err)
	}
	r.watcher.announce(e)
}

func (r *rule) do(ctx context.Context, e view.Event, request view.Request) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	switch r.Do {
	case config.DoNotify:
		return notify.Send(ctx, "agtree: "+r.Name, Subject(e))
	case config.DoRun:
		return r.run(ctx, e)
	}
	report, err := r.watcher.Engine.Control(ctx, view.Control{Request: request, Action: view.Action(r.Do), Ceilings: r.Ceilings, Cause: "rule " + r.Name}, false)
	if err == nil && report.Outcome == view.Failed {
		return errors.New(report.Summary())
	}
	return err
}

// run gives a command the event on its stdin, and no word of it anywhere else.
func (r *rule) run(ctx context.Context, e view.Event) error {
	cmd, complaint := exec.Command(r.Command[0], r.Command[1:]...), &firstBytes{}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(Line(e)), complaint
	switch err := supervisor.RunErrand(ctx, cmd); {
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
