package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/reserve"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// stopCalls is how many goroutines of `agtree stop` can be in a system call at once: for signals, the ladder, and its progress.
const stopCalls = 4

var errDeclined = errors.New("nothing was stopped")

type stopFlags struct {
	request                    view.Request
	dryRun, yes, force, asJSON bool
	timing                     timingOverlay
}

func stopCommand() *cobra.Command {
	var f stopFlags
	cmd := &cobra.Command{
		Use:   "stop TARGET... | --pidfile FILE | --leftovers | --where FILTER",
		Short: "Stop an agent, a part of its work, or what it left behind",
		Long: `Show the plan, ask, and then stop a tree: SIGTERM to its top, SIGTERM to all
the rest, and SIGKILL to what remains. Ctrl-C skips to SIGKILL. A commit, a
database client and whatever cleans up only on SIGINT get that first. A kept
job is left running unless it is named.

A TARGET is PID, PID@START, :PORT, localhost:PORT, the branch that one agent is
on, thread:ID under a shared daemon, leftovers:PID for what one gone agent left,
or container:NAME.

--where narrows those, or alone picks from all agents and leftovers. It takes a
running agent only with agent, abandoned, busy, waiting or idle, and another
user's only with user:.

` + filterHelp + `

Exit 0 when done, 1 with survivors or nothing by that name, 2 on bad usage or a
failure, 3 when a guard refuses.`,
		Example: `  agtree stop 41200
  agtree stop fix-login
  agtree stop --dry-run :3000
  agtree stop --yes --leftovers
  agtree stop 41200 --where live`,
		ValidArgsFunction: completeTargets,
		RunE:              f.run,
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.request.PIDFiles, "pidfile", nil, "stop the process that this `FILE` names (repeatable)")
	flags.BoolVar(&f.request.Leftovers, "leftovers", false, "stop what your ended agents left running")
	flags.BoolVar(&f.request.Suspects, "suspects", false, "also stop suspects, which may be the agent's or your own")
	flags.BoolVarP(&f.dryRun, "dry-run", "n", false, "show the plan, and send no signal")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&f.force, "force", false, "go straight to SIGKILL, also for what is still saving")
	completeFiles(cmd, "pidfile")
	whereFlag(cmd, &f.request.Where)
	jsonFlag(cmd, &f.asJSON)
	hostFlag(cmd)
	f.timing = timingFlags(cmd)
	return cmd
}

func (f *stopFlags) run(cmd *cobra.Command, args []string) error {
	f.request.Targets, f.request.SkipGone = args, true
	if len(args)+len(f.request.PIDFiles) == 0 && !f.request.Leftovers && f.request.Where == "" {
		return usage(cmd, "name what to stop: a TARGET, --pidfile, --leftovers or --where")
	}
	s, options, err := openToStop(cmd, f.timing)
	if err != nil {
		return err
	}
	defer s.Close()
	plan, silences, err := s.plan(cmd.Context(), f.request)
	willAsk := !f.yes && !f.dryRun
	hasOneTarget := len(args)+len(f.request.PIDFiles) == 1
	if offer, offered := errors.AsType[*view.Offer](err); offered && hasOneTarget && willAsk && isTerminal(os.Stdin) {
		_ = printLines(offer.Fact + ":")
		f.request.Targets, f.request.PIDFiles = []string{offer.Target}, nil
		plan, silences, err = s.plan(cmd.Context(), f.request)
	}
	if err != nil {
		return err
	}

	options.Force = f.force
	for _, silence := range silences {
		warn(silence)
	}
	report := plan.Report
	switch {
	case f.dryRun:
	case plan.IsEmpty():
		report = new(*report)
		report.Outcome = view.Stopped
	case !f.yes && !isTerminal(os.Stdin):
		const format = "there is no terminal to ask on: add --yes to stop %s (%s), or --dry-run to see the plan"
		return usage(cmd, format, plan.Title, plan.Summary())
	case !f.yes && !ask(plan):
		return errDeclined
	default:
		if report, err = s.carryOut(cmd, plan, options); err != nil {
			return err
		}
	}

	for i := 0; f.asJSON && i < len(silences); i++ {
		report.Notes = append(report.Notes, silences[i].Error())
	}
	if f.asJSON {
		err = printJSON(reportJSON{view.Schema, report})
	} else {
		if willAsk {
			report = withoutCautions(report, plan.Report.Cautions)
		}
		err = printReport(os.Stdout, report, headline(plan, report))
	}
	if err != nil {
		return err
	}
	return exitOfStop(report, silences)
}

// openToStop reserves what a stop needs, and opens a session. The options are for a plan whose cautions the command prints.
func openToStop(cmd *cobra.Command, overlay timingOverlay) (*session, view.StopOptions, error) {
	reserve.Hold(stopCalls)
	reserve.Shelter()
	s, err := openSession(cmd, engine.Options{})
	if err != nil {
		return nil, view.StopOptions{}, err
	}
	timing, err := overlay(s.config)
	if err != nil {
		s.Close()
		return nil, view.StopOptions{}, err
	}
	options := view.StopOptions{AcceptCautions: true, Cause: "command", Timing: &timing}
	if s.fleet != nil && !slices.ContainsFunc([]string{"grace", "kill-grace", "budget"}, cmd.Flags().Changed) {
		options.Timing = nil // each host goes by its own config
	}
	return s, options, nil
}

func exitOfStop(report *view.Report, silences []error) error {
	if report.Outcome == view.Survivors {
		return exit(exitNotDone)
	}
	if len(silences) > 0 {
		return exit(exitFailure)
	}
	return nil
}

// withoutCautions leaves out those that have been read already.
func withoutCautions(r *view.Report, read []string) *view.Report {
	r = new(*r)
	r.Cautions = slices.DeleteFunc(slices.Clone(r.Cautions), func(caution string) bool { return slices.Contains(read, caution) })
	return r
}

// plan also says which hosts did not answer.
func (s *session) plan(ctx context.Context, r view.Request) (plan *view.Plan, silences []error, err error) {
	if s.fleet != nil {
		return s.fleet.Plan(ctx, r)
	}
	plan, err = s.Plan(ctx, r)
	return plan, nil, err
}

// Stop goes to the hosts of the plan.
func (s *session) Stop(ctx context.Context, plan *view.Plan, o view.StopOptions) (*view.Report, error) {
	if s.fleet != nil {
		return s.fleet.Stop(ctx, plan, o)
	}
	return s.Engine.Stop(ctx, plan, o)
}

func ask(plan *view.Plan) bool {
	_ = printReport(os.Stderr, plan.Report, "")
	return confirm(fmt.Sprintf("Stop %s (%s)?", text.Clean(plan.Title), plan.Summary()))
}

// confirm puts a question to the user, for which the default is no.
func confirm(question string) bool {
	fmt.Fprint(os.Stderr, question+" [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return isYes(answer)
}

func isYes(answer string) bool {
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// carryOut runs the ladder to its end, whatever signal we get meanwhile.
func (s *session) carryOut(cmd *cobra.Command, plan *view.Plan, o view.StopOptions) (*view.Report, error) {
	if !reserve.HasThreads() { // catching a signal takes three
		reserve.IgnoreInterruptions(unix.SIGHUP, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
		return s.Stop(cmd.Context(), plan, o)
	}
	var drawing sync.WaitGroup
	defer drawing.Wait() // last, so that a signal can end the wait for a terminal that takes no output
	hurried, cancel := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	defer cancel()
	reserve.IgnoreInterruptions(unix.SIGHUP)
	o.Hurry = hurried.Done()
	if !isTerminal(os.Stderr) {
		return s.Stop(cmd.Context(), plan, o)
	}
	var latest atomic.Pointer[view.Progress]
	o.Progress = func(p view.Progress) { latest.Store(&p) }
	ended := make(chan struct{})
	drawing.Go(func() { drawProgress(&latest, ended) })
	defer close(ended)
	return s.Stop(cmd.Context(), plan, o)
}

func drawProgress(latest *atomic.Pointer[view.Progress], ended <-chan struct{}) {
	defer fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	for {
		select {
		case <-ended:
			return
		case <-time.After(100 * time.Millisecond):
			if p := latest.Load(); p != nil {
				fmt.Fprintf(os.Stderr, "\rStopping: %s %s; Ctrl-C forces%s", p.Rung, p.Describe(time.Now()), ansi.EraseLineRight)
			}
		}
	}
}
