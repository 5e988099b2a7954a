package actions

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions/internal/kernel"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// pauseSweeps bounds the search for what was forked just before its parent was paused.
const pauseSweeps = 5

// ParseSignal reads a signal's name, with or without SIG, or its number.
func ParseSignal(written string) (unix.Signal, error) {
	const highest = 64
	name := strings.ToUpper(strings.TrimLeft(strings.TrimSpace(written), "-"))
	if number, err := strconv.Atoi(name); err == nil && number >= 1 && number <= highest {
		return unix.Signal(number), nil
	}
	if sig := unix.SignalNum("SIG" + strings.TrimPrefix(name, "SIG")); sig != 0 {
		return sig, nil
	}
	return 0, fmt.Errorf("%q is not a signal; give a name such as TERM, INT or HUP, or a number from 1", written)
}

// controller is the scratch of one Control.
type controller struct {
	view.Control
	Options
	signal unix.Signal
	report *view.Report
	met    map[proctable.ID]bool
}

// Control pauses, resumes, signals, renices or limits what a request names, under the guards of a stop. With dryRun it changes nothing.
func Control(f *model.Forest, ports map[proctable.ID][]int, r Request, what view.Control, o Options, dryRun bool) (*view.Report, error) {
	c := &controller{Control: what, Options: o, met: map[proctable.ID]bool{}}
	if c.Kernel == nil {
		c.Kernel = kernel.Real
	}
	if c.Action == view.Limit && c.Lift {
		if report, err := liftAfterAgent(f, r, dryRun); report != nil {
			report.Cause = what.Cause
			if err == nil && c.Record != nil {
				c.Record(report)
			}
			return report, err
		}
	}
	plan, nodes, err := c.plan(f, ports, r)
	if err != nil {
		return nil, err
	}
	c.report = &view.Report{
		Outcome: view.Applied, Action: c.Action, Target: plan.Title, Cause: what.Cause, Cwd: plan.Cwd, Started: time.Now(), Mode: c.Kernel.Mode(),
		FreedPorts: []int{}, Notes: append([]string{}, plan.remarks...), Processes: []view.Entry{},
	}
	if dryRun {
		c.report.Outcome = view.DryRun
	}
	if c.noteContainers(plan); c.Action == view.Limit {
		if err := c.limit(plan, dryRun); err != nil {
			return nil, err
		}
	}
	for sweeps := 0; c.apply(nodes) && c.Action == view.Pause && !dryRun && sweeps < pauseSweeps; sweeps++ {
		if later, err := c.Observer.Look(); err == nil && guardForest(later, false) == nil {
			nodes = plan.scope.gather(later, nil).targets
		}
	}
	for _, n := range slices.Concat(plan.Spared, plan.Suspects) {
		if c.Action == view.Pause || c.Action == view.Resume && n.State == 'T' {
			c.report.Processes = append(c.report.Processes, plan.scope.leftEntry(n))
		}
	}
	if c.report.Millis = time.Since(c.report.Started).Milliseconds(); c.Record != nil && !dryRun && len(c.report.Processes) > 0 {
		c.Record(c.report)
	}
	return c.report, nil
}

// plan returns the processes to act on, in order.
func (c *controller) plan(f *model.Forest, ports map[proctable.ID][]int, r Request) (_ *Plan, nodes []*model.Node, err error) {
	switch c.Action {
	case view.Pause:
		c.signal = unix.SIGSTOP
	case view.Resume:
		c.signal = unix.SIGCONT
	case view.Signal:
		if c.signal, err = ParseSignal(c.Control.Signal); err != nil {
			return nil, nil, err
		}
	case view.Renice, view.Limit:
	default:
		return nil, nil, fmt.Errorf("there is no action %q", c.Action)
	}
	if c.Action != view.Pause {
		r.Kept = nil // it would otherwise stay paused, or outside its agent's ceilings
	}
	plan, err := NewPlan(f, ports, r)
	if err != nil {
		return nil, nil, err
	}
	if c.Unattended && len(plan.Cautions) > 0 {
		return nil, nil, view.Refuse("%s", plan.Caution)
	}
	if len(plan.Targets) == 0 && len(plan.scope.namedContainers) > 0 {
		return nil, nil, view.Refuse("a container can only be stopped")
	} else if c.Action == view.Limit {
		return plan, nil, nil
	}
	if c.Action == view.Pause || c.Action == view.Resume {
		if nodes = slices.Clone(plan.Targets); c.Action == view.Resume {
			slices.Reverse(nodes) // so that no parent wakes to find a child stopped
		}
		return plan, nodes, nil
	}
	for _, t := range r.Targets {
		named, _ := t.Resolve(f, ports)
		before := len(nodes)
		for _, n := range named {
			switch {
			case n.Agent != nil && c.Action == view.Renice:
				tree, _ := Identity(n.ID).Covers(f, nil)
				nodes = append(nodes, slices.DeleteFunc(tree, func(n *model.Node) bool { return plan.scope.standings[n.ID] != target })...)
			case c.Action == view.Signal && slices.Contains(named, n.Parent): // a worker that shares its master's socket
			case plan.scope.standings[n.ID] == target:
				nodes = append(nodes, n)
			}
		}
		if several := nodes[before:]; c.Action == view.Signal && len(several) > 1 {
			var pids []string
			for _, n := range several {
				pids = append(pids, fmt.Sprintf("%d (%s)", n.PID, n.Program()))
			}
			return nil, nil, view.Refuse("a signal goes to one process, and that names %s; give one pid", text.Some(pids))
		}
	}
	if at := slices.IndexFunc(nodes, joinsContainers); at >= 0 && c.Action == view.Signal && isRelayed(c.signal) {
		return nil, nil, view.Refuse("%s would pass that on to a container which may be your own; `agtree stop %d` ends it alone", named(nodes[at]), nodes[at].PID)
	}
	return plan, nodes, nil
}

// apply acts on those that it has not met, and reports whether there were any.
func (c *controller) apply(nodes []*model.Node) (news bool) {
	for _, n := range nodes {
		if c.met[n.ID] || n.Zombie() || c.Action == view.Resume && n.State != 'T' {
			continue
		}
		c.met[n.ID], news = true, true
		e := entry(n, view.Planned, "")
		if why := c.whyLeft(n); why != "" {
			e.Fate, e.Detail = view.Spared, why
			if len(nodes) == 1 {
				c.report.Notes = append(c.report.Notes, "it has no work, and is left running itself: "+why)
			}
		} else if c.report.Outcome != view.DryRun && !c.change(n, &e) {
			continue
		}
		c.report.Processes = append(c.report.Processes, e)
	}
	return news
}

// whyLeft says why a target is not paused, or "".
func (c *controller) whyLeft(n *model.Node) string {
	switch {
	case c.Action != view.Pause:
		return ""
	case joinsContainers(n):
		return "it would pass the signal that resumes it on to a container"
	case n.Wrapper:
		return "agtree run goes on watching its limits"
	case n.Foreground && (n.AsAgent() != nil || n.Parent != nil && n.Parent.IsInteractiveShell() && !c.met[n.Parent.ID]):
		return "it is its terminal's foreground job, so its shell would take the terminal back"
	}
	return ""
}

// change reports whether the process was still there.
func (c *controller) change(n *model.Node, e *view.Entry) bool {
	handle, err := kernel.NewHandle(c.Kernel, n.ID)
	switch {
	case err != nil:
	case c.Action == view.Renice:
		nice := min(max(int(n.Nice)+c.Nice, -20), 19)
		e.Fate, e.Detail, err = view.Reniced, fmt.Sprintf("nice %d to %d", n.Nice, nice), handle.SetNice(nice)
	default:
		e.Fate, err = map[view.Action]view.Fate{view.Pause: view.Paused, view.Resume: view.Resumed, view.Signal: view.Signalled}[c.Action], handle.Signal(c.signal)
		if err == nil {
			e.Signals = []string{cmp.Or(unix.SignalName(c.signal), strconv.Itoa(int(c.signal)))}
		}
	}
	switch {
	case errors.Is(err, proctable.ErrGone):
		return false
	case err != nil:
		if e.Fate, e.Detail, c.report.Outcome = view.Denied, err.Error(), view.Failed; c.Nice < 0 && errors.Is(err, fs.ErrPermission) {
			c.report.Notes = appendNew(c.report.Notes, "only root may raise a priority")
		}
	case c.Action == view.Resume && isSuspendedAgent(n):
		c.report.Notes = appendNew(c.report.Notes, "an agent that was suspended with Ctrl-Z needs its terminal too: run `fg` there")
	}
	return true
}

// isSuspendedAgent is for one whose shell has taken its terminal back.
func isSuspendedAgent(n *model.Node) bool {
	return n.AsAgent() != nil && n.Terminal && n.OnTerminal() && !n.Foreground
}
