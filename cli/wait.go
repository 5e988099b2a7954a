package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

var goals = []string{string(view.UntilIdle), string(view.UntilWaiting), string(view.UntilSettled), string(view.UntilGone)}

func waitCommand() *cobra.Command {
	var until []string
	var timeout time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "wait PID",
		Short: "Wait until an agent is idle, waiting, settled or gone",
		Long: `Wait until an agent, or any pid, reaches one of some states, and print that one.

  idle, waiting  it says so of itself
  settled        nothing from this turn runs, or it left nothing at its exit
  gone           it has exited

Exit 0 when one is reached, 1 on the timeout, and 3 if it exits and none can be.`,
		Example: "  agtree wait 41200 --until idle,waiting,gone --timeout 30m",
		Args:    oneArg("PID"), ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			var wanted []view.Goal
			for _, word := range until {
				word = strings.ToLower(strings.TrimSpace(word))
				if !slices.Contains(goals, word) {
					return usage(cmd, "--until takes %s, not %q", strings.Join(goals, ", "), word)
				}
				wanted = append(wanted, view.Goal(word))
			}
			if len(wanted) == 0 || timeout < 0 {
				return usage(cmd, "--until needs a state, and --timeout cannot be negative")
			}
			s, err := openSession(cmd, engine.Options{})
			if err != nil {
				return err
			}
			defer s.Close()
			ctx := cmd.Context()
			if cmd.Flags().Changed("timeout") {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, timeout)
				defer cancel()
			}
			reached, err := s.Wait(ctx, args[0], wanted)
			switch {
			case errors.Is(err, context.DeadlineExceeded):
				return fmt.Errorf("%w: it is not %s after %s%s", errTimeout, strings.Join(until, " or "), timeout, s.silence(cmd.Context(), args[0], wanted))
			case err != nil && reached != "":
				return view.Refuse("%v, so it will never be %s", err, strings.Join(until, " or "))
			case err != nil:
				return err
			case asJSON:
				return printJSON(map[string]any{"schema": view.Schema, "reached": reached})
			}
			_, err = fmt.Println(reached)
			return err
		},
	}
	cmd.Flags().StringSliceVar(&until, "until", []string{"idle", "waiting", "gone"}, "the `STATES` to wait for, with commas")
	_ = cmd.RegisterFlagCompletionFunc("until", completeList(goals))
	durationFlag(cmd, &timeout, "timeout", 0, "give up after this long")
	jsonFlag(cmd, &asJSON)
	return cmd
}

// silence is a hint for one who has waited for a status, from an agent that tells none.
func (s *session) silence(ctx context.Context, target string, wanted []view.Goal) string {
	if !slices.Contains(wanted, view.UntilIdle) && !slices.Contains(wanted, view.UntilWaiting) {
		return ""
	}
	if j, err := s.Probe(ctx, target, view.ProbeOptions{}); err != nil || j.Status != "" {
		return ""
	}
	return "; it does not say whether it is busy, which a hook can mend: see `agtree hook install --help`"
}
