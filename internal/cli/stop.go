package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/config"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/internal/watch"
)

type stopFlags struct {
	request                    actions.Request
	pidFile                    string
	dryRun, yes, force, asJSON bool
	timing                     func(*config.Config) (actions.Timing, error)
}

func stopCommand() *cobra.Command {
	var f stopFlags
	cmd := &cobra.Command{
		Use:   "stop TARGET... | --pidfile FILE | --leftovers",
		Short: "Stop an agent, a subtree or leftovers, and verify it",
		Long: `Show the plan, ask, and then stop a tree: SIGTERM to its head, SIGTERM to every
member, and SIGKILL to what remains. Ctrl-C skips to SIGKILL.

A TARGET is PID, PID@START, :PORT, or thread:ID under a shared daemon.

Exit 0 when done, 1 with survivors or nothing by that name, 2 on bad usage or a
failure, 3 when a guard refuses.`,
		Example:           "  agtree stop 41200\n  agtree stop --dry-run :3000\n  agtree stop --yes --leftovers",
		ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			err := f.run(cmd, args)
			if f.asJSON && (errors.Is(err, actions.ErrRefused) || errors.Is(err, actions.ErrNotFound)) {
				_ = printJSON(reportJSON{schema, actions.Refusal(err)}) // the refusal is the error that matters
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.pidFile, "pidfile", "", "stop the process that this `FILE` names")
	flags.BoolVar(&f.request.Leftovers, "leftovers", false, "stop what your agents that are gone left behind")
	flags.BoolVar(&f.request.Suspects, "suspects", false, "stop suspects too")
	flags.BoolVarP(&f.dryRun, "dry-run", "n", false, "show the plan, and send no signal")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&f.force, "force", false, "go straight to SIGKILL")
	jsonFlag(cmd, &f.asJSON)
	f.timing = timingFlags(cmd)
	return cmd
}

func (f *stopFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.readTargets(cmd, args); err != nil {
		return err
	}
	s, err := openSession(warn)
	if err != nil {
		return err
	}
	timing, err := f.timing(s.config)
	if err != nil {
		return err
	}
	watcher := watch.New(s.Options)
	defer watcher.Save()
	l, err := lookFor(watcher, f.request.Targets)
	if err != nil {
		return err
	}
	plan, err := actions.NewPlan(l.Forest, l.ports, f.request)
	if err != nil {
		return err
	}

	var report *actions.Report
	switch {
	case f.dryRun:
		report = plan.Report()
	case len(plan.Targets) == 0:
		report = plan.Report()
		report.Outcome = actions.Stopped
	case !f.yes && !isTerminal(os.Stdin):
		return usage(cmd, "there is no terminal to ask on: add --yes to stop %s (%s), or --dry-run to see the plan", plan.Title, plan.Summary())
	case !f.yes && !ask(plan):
		fmt.Fprintln(os.Stderr, "Nothing was stopped.")
		return exit(exitNotDone)
	default:
		report = carryOut(plan, actions.Options{Timing: timing, Eyes: watcher, Record: s.Store.RecordStop, Force: f.force})
	}

	if f.asJSON {
		err = printJSON(reportJSON{schema, report})
	} else {
		err = printReport(os.Stdout, report, headline(plan, report))
	}
	if err == nil && report.Outcome == actions.Survivors {
		return exit(exitNotDone)
	}
	return err
}

func (f *stopFlags) readTargets(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && f.pidFile == "" && !f.request.Leftovers {
		return usage(cmd, "name what to stop: a TARGET, --pidfile or --leftovers")
	}
	for _, arg := range args {
		target, err := actions.ParseTarget(arg)
		if err != nil {
			return err
		}
		f.request.Targets = append(f.request.Targets, target)
	}
	if f.pidFile == "" {
		return nil
	}
	target, err := actions.ReadPIDFile(f.pidFile)
	f.request.Targets = append(f.request.Targets, target)
	return err
}

func ask(plan *actions.Plan) bool {
	_ = printReport(os.Stderr, plan.Report(), "")
	if plan.Caution != "" {
		fmt.Fprintf(os.Stderr, "Careful: %s.\n", text.Clean(plan.Caution))
	}
	fmt.Fprintf(os.Stderr, "Stop %s (%s)? [y/N] ", plan.Title, plan.Summary())
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}

// carryOut runs the ladder to its end, whatever signal we get meanwhile.
func carryOut(plan *actions.Plan, o actions.Options) *actions.Report {
	hurry := make(chan os.Signal, 1)
	signal.Notify(hurry, unix.SIGINT, unix.SIGTERM, unix.SIGQUIT)
	signal.Ignore(unix.SIGHUP, unix.SIGTSTP, unix.SIGTTOU, unix.SIGPIPE)
	stop := actions.Start(plan, o)
	go func() {
		<-hurry
		stop.Force()
	}()
	if !isTerminal(os.Stderr) {
		return stop.Wait()
	}
	defer fmt.Fprint(os.Stderr, "\r"+ansi.EraseLineRight)
	for {
		select {
		case <-stop.Done():
			return stop.Wait()
		case <-time.After(100 * time.Millisecond):
			p := stop.Progress()
			fmt.Fprintf(os.Stderr, "\rStopping: %s; Ctrl-C forces%s", p.Rung.String()+" "+p.Describe(time.Now()), ansi.EraseLineRight)
		}
	}
}

func headline(plan *actions.Plan, r *actions.Report) string {
	switch {
	case len(plan.Targets) == 0:
		return "There is nothing to stop."
	case r.Outcome == actions.DryRun:
		return "Would stop " + plan.Title + ": " + plan.Summary() + "."
	case r.Outcome == actions.Survivors:
		return "Survivors of " + r.Target + ": " + r.Summary() + "."
	}
	return "Stopped " + r.Target + ": " + r.Summary() + "; no other member found."
}

// printReport writes a line for each process, and then what the reader must know.
func printReport(w io.Writer, r *actions.Report, summary string) error {
	const commandWidth = 60
	out := bufio.NewWriter(w)
	for _, e := range r.Processes {
		command := ansi.Truncate(text.Clean(e.Command), commandWidth, "...")
		if e.Detail != "" {
			command += "  (" + text.Clean(e.Detail) + ")"
		}
		_, _ = fmt.Fprintf(out, "%-8s %7d  %s\n", e.Fate, e.PID, command)
	}
	if summary != "" {
		_, _ = fmt.Fprintln(out, text.Clean(summary))
	}
	for _, note := range r.Notes {
		_, _ = fmt.Fprintf(out, "Note: %s.\n", text.Clean(note))
	}
	if r.Count(actions.Suspect) > 0 {
		_, _ = fmt.Fprintln(out, "Note: suspects may be your own work; `agtree why PID` explains one, and --suspects stops them too.")
	}
	return out.Flush()
}
