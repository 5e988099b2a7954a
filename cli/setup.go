package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli/setup"
	"github.com/agtree/agtree/internal/text"
)

func setupCommand() *cobra.Command {
	var dryRun, yes, remove bool
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Install the hooks, the watcher and the usual rules; it asks first",
		Long: `Show what would change, ask once, and then set up all of these:

  hooks      for each agent that is installed. They follow its turns, and deny
             a kill that would hit anything but its own work
  rules      stop what ended agents left, once it has been idle for half an
             hour; stop a job that is about to use up all memory; tell you when
             an agent waits for you
  a watcher  "agtree watch" as a systemd or launchd service, which applies them

A second run changes nothing. Run it again after an upgrade, or when you have
installed another agent. If one part cannot be done, it does the rest and exits 2.`,
		Example: "  agtree setup\n  agtree setup --dry-run\n  agtree setup --remove",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			plan, err := planSetup(cmd.Context(), remove)
			if err != nil {
				return err
			}
			if err := printSetup(plan, remove); err != nil {
				return err
			}
			if dryRun || len(plan.Steps) == 0 {
				return errors.Join(plan.Failures...)
			}
			if !yes && !isTerminal(os.Stdin) {
				return usage(cmd, "there is no terminal to ask on, so nothing was changed; add --yes")
			}
			if !yes && !confirm("Make "+text.Count(len(plan.Steps), "change")+"?") {
				_ = printLines("Nothing was changed.")
				return exit(exitNotDone)
			}
			return applySetup(cmd.Context(), plan)
		},
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "show what would change, and change nothing")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&remove, "remove", false, "take out the hooks, the watcher, and those rules unless you have changed them")
	return cmd
}

func planSetup(ctx context.Context, remove bool) (*setup.Plan, error) {
	if remove {
		return setup.Remove(), nil
	}
	program, err := ownPath()
	if err != nil {
		return nil, err
	}
	return setup.Install(ctx, program)
}

func printSetup(plan *setup.Plan, remove bool) error {
	var lines []string
	switch {
	case len(plan.Steps) > 0:
		lines = append(lines, "Changes to make:")
	case len(plan.Failures) > 0:
	case remove:
		lines = append(lines, "Nothing to remove.")
	default:
		lines = append(lines, "Nothing to do: agtree is set up.")
	}
	for _, step := range plan.Steps {
		lines = append(lines, "  - "+step.What)
		if step.Detail != "" {
			lines = append(lines, "      "+step.Detail)
		}
	}
	for _, line := range append(lines, plan.Notes...) {
		if _, err := fmt.Println(text.Clean(withTilde(line))); err != nil {
			return err
		}
	}
	return nil
}

// withTilde shortens each path in a sentence that is under the user's home.
func withTilde(sentence string) string {
	home := strings.TrimSuffix(os.Getenv("HOME"), "/")
	if home == "" {
		return sentence
	}
	return strings.ReplaceAll(sentence, " "+home+"/", " ~/")
}

// applySetup goes on after a step that fails.
func applySetup(ctx context.Context, plan *setup.Plan) error {
	failures := slices.Clone(plan.Failures)
	var made int
	var advice []string
	for _, step := range plan.Steps {
		if err := step.Apply(ctx); err != nil {
			failures = append(failures, err)
			continue
		}
		made++
		if step.Advice != "" {
			advice = append(advice, step.Advice)
		}
	}
	said := slices.Insert(advice, 0, "Made "+text.Count(made, "change")+".")
	return errors.Join(append(failures, printLines(strings.Join(said, "\n")))...)
}
