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

// mostLooks bounds the search for what was forked just before its parent was paused.
const mostLooks = 5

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
	dryRun bool
	// signal is what the action sends, and fate what the report says of those who got it.
	signal unix.Signal
	fate   view.Fate
	report *view.Report
	met    map[proctable.ID]bool
}

// Control pauses, resumes, signals, renices or limits what a request names, under the guards of a stop.
// With dryRun it changes nothing.
func Control(f *model.Forest, ports map[proctable.ID][]int, r Request, what view.Control, o Options, dryRun bool) (*view.Report, error) {
	c := &controller{Control: what, Options: o, dryRun: dryRun, met: map[proctable.ID]bool{}}
	if c.Kernel == nil {
		c.Kernel = kernel.Real
	}
	if scope := c.scopeOfGoneAgent(f, r); scope != nil {
		return c.liftAfterAgent(f, scope)
	}
	if err := c.chooseSignal(); err != nil {
		return nil, err
	}
	plan, err := c.plan(f, ports, r)
	if err != nil {
		return nil, err
	}
	c.beginReport(plan.Title)
	c.report.Cwd, c.report.Reason = plan.Cwd, what.Reason
	c.report.Notes = append(c.report.Notes, plan.remarks...)
	c.noteContainers(plan)
	if err := c.carryOut(plan, r); err != nil {
		return nil, err
	}
	c.reportWhatIsLeft(plan)
	c.report.Millis = time.Since(c.report.Started).Milliseconds()
	if c.Record != nil && !dryRun && len(c.report.Processes) > 0 {
		c.Record(c.report)
	}
	return c.report, nil
}

func (c *controller) beginReport(title string) {
	c.report = &view.Report{
		Outcome: view.Applied, Action: c.Action, Target: title, Cause: c.Control.Cause, Started: time.Now(), Mode: c.Kernel.Mode(),
		FreedPorts: []int{}, Notes: []string{}, Processes: []view.Entry{},
	}
	if c.dryRun {
		c.report.Outcome = view.DryRun
	}
}

func (c *controller) note(note string) { c.report.Notes = appendNew(c.report.Notes, note) }

func (c *controller) chooseSignal() (err error) {
	switch c.Action {
	case view.Pause:
		c.signal, c.fate = unix.SIGSTOP, view.Paused
	case view.Resume:
		c.signal, c.fate = unix.SIGCONT, view.Resumed
	case view.Signal:
		c.fate = view.Signalled
		c.signal, err = ParseSignal(c.Control.Signal)
	case view.Renice, view.Limit:
	default:
		return fmt.Errorf("there is no action %q", c.Action)
	}
	return err
}

func (c *controller) plan(f *model.Forest, ports map[proctable.ID][]int, r Request) (*Plan, error) {
	if c.Action != view.Pause {
		r.Kept = nil // it would otherwise stay paused, or outside its agent's ceilings
	}
	plan, err := NewPlan(f, ports, r)
	switch {
	case err != nil:
		return nil, err
	case c.Unattended && len(plan.Cautions) > 0:
		return nil, view.Refuse("%s", strings.Join(plan.Cautions, "; "))
	case len(plan.Targets) == 0 && len(plan.scope.namedContainers) > 0:
		return nil, view.Refuse("a container can only be stopped")
	}
	return plan, nil
}

func (c *controller) carryOut(plan *Plan, r Request) error {
	switch c.Action {
	case view.Limit:
		return c.limit(plan)
	case view.Signal:
		return c.signalNamed(plan, r.Targets)
	case view.Renice:
		c.apply(plan.toRenice(r.Targets))
	case view.Pause:
		c.announce(plan, plan.Targets)
		c.pause(plan)
	case view.Resume:
		paused := slices.DeleteFunc(slices.Clone(plan.Targets), func(n *model.Node) bool { return n.State != 'T' })
		c.announce(plan, paused)
		slices.Reverse(paused) // so that no parent wakes to find a child stopped
		c.apply(paused)
	}
	return nil
}

func (c *controller) announce(plan *Plan, nodes []*model.Node) {
	if !c.dryRun {
		c.inform(plan.forest, Change{Action: c.Action, Signal: c.signalName(), Processes: nodes})
	}
}

func (c *controller) signalName() string {
	return cmp.Or(unix.SignalName(c.signal), strconv.Itoa(int(c.signal)))
}

// pause looks again until nothing new has been forked.
func (c *controller) pause(plan *Plan) {
	hasNews := c.apply(plan.Targets)
	for looks := 0; hasNews && !c.dryRun && looks < mostLooks; looks++ {
		later, err := c.Observer.Look()
		if err != nil || guardForest(later, false) != nil {
			return
		}
		hasNews = c.apply(plan.scope.gather(later, nil).targets)
	}
}

// toRenice returns the whole tree of each member that was named, and a stranger alone.
func (p *Plan) toRenice(targets []Target) (nodes []*model.Node) {
	for _, t := range targets {
		named, _ := t.Resolve(p.forest, p.ports)
		for _, n := range named {
			tree := []*model.Node{n}
			if n.Agent != nil {
				tree, _ = Identity(n.ID).Covers(p.forest, nil)
			}
			nodes = append(nodes, tree...)
		}
	}
	return slices.DeleteFunc(nodes, func(n *model.Node) bool { return !p.scope.takes(n) })
}

func (c *controller) signalNamed(plan *Plan, targets []Target) error {
	var nodes []*model.Node
	for _, t := range targets {
		named, _ := t.Resolve(plan.forest, plan.ports)
		named = slices.DeleteFunc(withoutWorkers(named), func(n *model.Node) bool { return !plan.scope.takes(n) })
		if len(named) > 1 {
			return refuseSeveral(named)
		}
		nodes = append(nodes, named...)
	}
	for _, n := range nodes {
		if joinsContainers(n) && isRelayed(c.signal) {
			return view.Refuse("%s would pass that on to a container which may be your own; `agtree stop %d` ends it alone",
				named(n), n.PID)
		}
	}
	c.announce(plan, nodes)
	c.apply(nodes)
	return nil
}

func refuseSeveral(nodes []*model.Node) error {
	var pids []string
	for _, n := range nodes {
		pids = append(pids, fmt.Sprintf("%d (%s)", n.PID, n.Program()))
	}
	return view.Refuse("a signal goes to one process, and that names %s; give one pid", text.Some(pids))
}

func (c *controller) reportWhatIsLeft(plan *Plan) {
	for _, n := range slices.Concat(plan.Spared, plan.Suspects) {
		staysPaused := c.Action == view.Resume && n.State == 'T'
		if c.Action == view.Pause || staysPaused {
			c.report.Processes = append(c.report.Processes, plan.scope.leftEntry(n))
		}
	}
}

// apply acts on those that it has not met, and reports whether there were any.
func (c *controller) apply(nodes []*model.Node) (hasNews bool) {
	for _, n := range nodes {
		if c.met[n.ID] || n.Zombie() {
			continue
		}
		c.met[n.ID], hasNews = true, true
		e := entry(n, view.Planned, "")
		if why := c.whyNotPaused(n); why != "" {
			e.Fate, e.Detail = view.Spared, why
			if len(nodes) == 1 {
				c.note("it has no work, and is left running itself: " + why)
			}
		} else if !c.dryRun && !c.change(n, &e) {
			continue
		}
		c.report.Processes = append(c.report.Processes, e)
	}
	return hasNews
}

// whyNotPaused says why a pause leaves a target running, or "".
func (c *controller) whyNotPaused(n *model.Node) string {
	switch {
	case c.Action != view.Pause:
		return ""
	case joinsContainers(n):
		return "it would pass the signal that resumes it on to a container"
	case n.Wrapper:
		return "agtree run goes on watching its limits"
	case n.Foreground && (n.AsAgent() != nil || c.hasShellWaiting(n)):
		return "it is its terminal's foreground job, so its shell would take the terminal back"
	}
	return ""
}

// hasShellWaiting reports whether a process's parent is an interactive shell that is not paused with it.
func (c *controller) hasShellWaiting(n *model.Node) bool {
	return n.Parent != nil && n.Parent.IsInteractiveShell() && !c.met[n.Parent.ID]
}

// change reports whether the process was still there.
func (c *controller) change(n *model.Node, e *view.Entry) bool {
	err := c.changeByHandle(n, e)
	switch {
	case errors.Is(err, proctable.ErrGone):
		return false
	case err != nil:
		c.fail(e, err)
		if c.Nice < 0 && errors.Is(err, fs.ErrPermission) {
			c.note("only root may raise a priority")
		}
	case c.Action == view.Resume && isSuspendedAgent(n):
		c.note("an agent that was suspended with Ctrl-Z needs its terminal too: run `fg` there")
	}
	return true
}

func (c *controller) changeByHandle(n *model.Node, e *view.Entry) error {
	handle, err := kernel.NewHandle(c.Kernel, n.ID)
	if err != nil {
		return err
	}
	if c.Action == view.Renice {
		nice := min(max(int(n.Nice)+c.Nice, -20), 19)
		e.Fate, e.Detail = view.Reniced, fmt.Sprintf("nice %d to %d", n.Nice, nice)
		return handle.SetNice(nice)
	}
	if err := handle.Signal(c.signal); err != nil {
		return err
	}
	e.Fate = c.fate
	e.Signals = []string{c.signalName()}
	return nil
}

func (c *controller) fail(e *view.Entry, err error) {
	e.Fate, e.Detail = view.Denied, err.Error()
	c.report.Outcome = view.Failed
}

// isSuspendedAgent is for one whose shell has taken its terminal back.
func isSuspendedAgent(n *model.Node) bool {
	return n.AsAgent() != nil && n.Terminal && n.OnTerminal() && !n.Foreground
}
