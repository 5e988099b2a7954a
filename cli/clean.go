package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// cleanTitle names the stop in its report and in the log.
const cleanTitle = "the ticked problems"

type cleanFlags struct {
	where               string
	dryRun, yes, asJSON bool
	timing              timingOverlay
}

func cleanCommand() *cobra.Command {
	var f cleanFlags
	cmd := &cobra.Command{
		Use:   "clean",
		Short: "Say what is wrong, and stop just that",
		Long: `Watch for a second, and list the problems, the largest first. Those that are
safe to stop are ticked: leftovers, and old jobs in a removed folder, that
provably serve nobody. Tick others by their numbers, and confirm once.

` + filterPointer + `

Exit 0 when done, 1 with survivors or if you answer no, 2 on bad usage or a
failure, 3 when a guard refuses.`,
		Example: "  agtree clean\n  agtree clean --yes\n  agtree clean --dry-run --where dir:.",
		Args:    noArgs,
		RunE:    f.run,
	}
	cmd.Flags().BoolVarP(&f.dryRun, "dry-run", "n", false, "only list the problems")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "stop the safe ones, and do not ask")
	whereFlag(cmd, &f.where)
	jsonFlag(cmd, &f.asJSON)
	hostFlag(cmd)
	f.timing = timingFlags(cmd)
	return cmd
}

// cleaning is one run of `agtree clean`.
type cleaning struct {
	*session
	cleanFlags
	cmd      *cobra.Command
	findings *view.Findings
	list     checklist
}

func (f *cleanFlags) run(cmd *cobra.Command, _ []string) error {
	s, options, err := openToStop(cmd, f.timing)
	if err != nil {
		return err
	}
	defer s.Close()
	findings, silences, err := s.problems(cmd.Context(), f.where)
	if err != nil {
		return err
	}
	for _, silence := range silences {
		warn(silence)
		findings.Notes = append(findings.Notes, silence.Error())
	}
	c := &cleaning{session: s, cleanFlags: *f, cmd: cmd, findings: findings, list: newChecklist(findings.Problems)}
	options.Cause = "clean"
	report, err := c.clean(options)
	if err == nil && f.asJSON {
		err = c.printJSON(report)
	}
	if err != nil {
		return err
	}
	return exitOfStop(report, silences)
}

func (s *session) problems(ctx context.Context, where string) (_ *view.Findings, silences []error, _ error) {
	if s.fleet != nil {
		return s.fleet.Problems(ctx, where)
	}
	findings, err := s.Problems(ctx, where)
	return findings, nil, err
}

// clean returns the report of what it did, or of what it would do.
func (c *cleaning) clean(options view.StopOptions) (*view.Report, error) {
	asks := !c.yes && !c.dryRun && len(c.list) > 0 && isTerminal(os.Stdin)
	if asks {
		return c.askAndStop(options)
	}
	c.say(c.overview())
	if c.dryRun && !c.asJSON {
		return view.EmptyReport(view.DryRun), nil
	}
	plan, err := c.plan()
	switch {
	case err != nil:
		return nil, err
	case c.dryRun:
		return plan.Report, nil
	case plan.IsEmpty():
		c.say(c.whyNothingIsStopped())
		return view.EmptyReport(view.Stopped), nil
	case !c.yes:
		return nil, usage(c.cmd, "there is no terminal to ask on: add --yes to stop what is ticked (%s)", plan.Summary())
	}
	return c.stop(plan, options)
}

// overview is the list, with what could not be seen.
func (c *cleaning) overview() (lines []string) {
	lines = c.list.lines()
	switch {
	case len(lines) > 0:
	case c.where != "":
		lines = []string{"No problem matches."}
	default:
		lines = []string{"No problem was found."}
	}
	for _, note := range c.findings.Notes {
		lines = append(lines, "Note: "+note+".")
	}
	return lines
}

func (c *cleaning) whyNothingIsStopped() []string {
	if len(c.list) == 0 {
		return nil
	}
	return []string{"Nothing is safe to stop unasked. On a terminal, `agtree clean` lets you choose."}
}

// say prints for a person, unless the output is JSON.
func (c *cleaning) say(lines []string) {
	if c.asJSON {
		return
	}
	out := bufio.NewWriter(os.Stdout)
	for _, line := range lines {
		_, _ = fmt.Fprintln(out, text.Clean(line))
	}
	_ = out.Flush() // a reader that has gone must not keep a stop from its end
}

// askAndStop shows the list again after each change, with the plan for what is then ticked.
func (c *cleaning) askAndStop(options view.StopOptions) (*view.Report, error) {
	answers := bufio.NewReader(os.Stdin)
	for {
		_ = printLines(strings.Join(c.overview(), "\n"))
		plan, err := c.plan()
		if err != nil {
			return nil, err
		}
		isAgreed, err := c.ask(answers, plan)
		if err != nil {
			return nil, err
		}
		if !isAgreed {
			continue
		}
		if err := c.checkStillSafe(); err != nil {
			return nil, err
		}
		return c.stop(plan, options)
	}
}

// checkStillSafe refuses if a job that was ticked as safe has been used while the user thought about it.
func (c *cleaning) checkStillSafe() error {
	safe := map[string]bool{}
	for _, entry := range c.list.ticked() {
		if entry.isSafe() {
			safe[entry.key] = true
		}
	}
	if len(safe) == 0 {
		return nil
	}
	now, _, err := c.problems(c.cmd.Context(), c.where)
	if err != nil {
		return err
	}
	for _, entry := range newChecklist(now.Problems) {
		if safe[entry.key] && !entry.isSafe() {
			return view.Refuse("nothing was stopped, because this has come into use: %s", entry.problems[0].Summary)
		}
	}
	return nil
}

// ask returns false if the user has changed what is ticked.
func (c *cleaning) ask(answers *bufio.Reader, plan *view.Plan) (isAgreed bool, _ error) {
	question := "Nothing is ticked. Type the numbers to tick, such as 1 3-5, or Enter to leave: "
	if !plan.IsEmpty() {
		_ = printReport(os.Stderr, &view.Report{Notes: plan.Report.Notes, Cautions: plan.Report.Cautions}, "")
		question = "Stop what is ticked (" + plan.Summary() + ")? [y/N, or numbers to tick and untick] "
	}
	for {
		fmt.Fprint(os.Stderr, question)
		line, _ := answers.ReadString('\n')
		answer := strings.ToLower(strings.TrimSpace(line))
		if isYes(answer) && !plan.IsEmpty() {
			return true, nil
		}
		if !strings.ContainsAny(answer, "0123456789") {
			return false, errDeclined
		}
		err := c.list.toggle(answer)
		if err == nil {
			return false, nil
		}
		_ = printLines(err.Error())
	}
}

// plan looks afresh. While only safe problems are ticked it plans as a rule does, and so leaves whatever has come into use since.
func (c *cleaning) plan() (plan *view.Plan, err error) {
	requests := map[string]view.Request{}
	for _, entry := range c.list.ticked() {
		problem := entry.problems[0]
		request, isKnown := requests[problem.Host]
		if !isKnown {
			request = view.Request{Where: filter.AnyProblem, Unattended: true, SkipGone: true}
		}
		if !entry.isSafe() {
			request.Where, request.Unattended = "", false
		}
		request.Targets = append(request.Targets, problem.Targets()...)
		requests[problem.Host] = request
	}
	switch {
	case len(requests) == 0:
		err = view.ErrNotFound
	case c.fleet != nil:
		plan, err = c.fleet.PlanEach(c.cmd.Context(), requests)
	default:
		plan, err = c.Plan(c.cmd.Context(), requests[""])
	}
	if errors.Is(err, view.ErrNotFound) {
		return &view.Plan{Report: view.EmptyReport(view.DryRun)}, nil
	}
	if err != nil {
		return nil, err
	}
	for _, p := range append([]*view.Plan{plan}, plan.Parts...) {
		p.Title, p.Report.Target = cleanTitle, cleanTitle
	}
	return plan, nil
}

// stop tells only of what has not ended, since the list has named the rest.
func (c *cleaning) stop(plan *view.Plan, options view.StopOptions) (*view.Report, error) {
	options.Reason = c.reason()
	report, err := c.carryOut(c.cmd, plan, options)
	if err != nil || c.asJSON {
		return report, err
	}
	shown := withoutCautions(report, plan.Report.Cautions)
	if c.yes {
		shown.Cautions = report.Cautions
	}
	shown.Processes = slices.DeleteFunc(slices.Clone(shown.Processes), func(e view.Entry) bool { return hasEnded(e.Fate) })
	shown.Containers = slices.DeleteFunc(slices.Clone(shown.Containers), func(c *view.Container) bool { return hasEnded(c.Fate) })
	if err := printReport(os.Stdout, shown, ""); err != nil {
		return nil, err
	}
	c.say([]string{whatWasFreed(report)})
	return report, nil
}

// reason names the problems that are ticked, without their commands.
func (c *cleaning) reason() string {
	var briefs []string
	for _, entry := range c.list.ticked() {
		briefs = append(briefs, entry.problems[0].Brief)
	}
	return "it was listed as " + text.Some(slices.Compact(slices.Sorted(slices.Values(briefs))))
}

func hasEnded(fate view.Fate) bool {
	return fate == view.Exited || fate == view.Killed || fate == view.Zombie
}

func whatWasFreed(r *view.Report) string {
	memory := view.Size(r.FreedBytes, r.MemEstimated) + " of memory"
	return "Stopped " + r.Ended() + ". Freed " + text.Join(", ", memory, text.Ports(r.FreedPorts), r.FreedOnDisk()) + "."
}

func (c *cleaning) printJSON(report *view.Report) error {
	for _, note := range c.findings.Notes {
		if !slices.Contains(report.Notes, note) {
			report.Notes = append(report.Notes, note)
		}
	}
	return printJSON(struct {
		reportJSON
		Problems []*view.Problem `json:"problems"`
	}{reportJSON{view.Schema, report}, c.findings.Problems})
}
