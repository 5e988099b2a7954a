package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

var goals = []string{string(view.UntilIdle), string(view.UntilWaiting), string(view.UntilSettled), string(view.UntilGone)}

type waitFlags struct {
	awaited view.Awaited
	until   []string
	timeout time.Duration
	asJSON  bool
}

func waitCommand() *cobra.Command {
	var f waitFlags
	cmd := &cobra.Command{
		Use:   "wait PID | BRANCH | --where FILTER",
		Short: "Wait until an agent is idle, waiting, settled or gone",
		Long: `Wait until an agent, or any pid, reaches one of some states, and print that one.

  idle, waiting  it says so of itself
  settled        nothing from this turn runs, or it left nothing at its exit
  gone           it has exited

Just after a prompt, an agent may still say that it is idle. With --next it must
first have gone to work. With --where, any agent that matches will do, and its
pid is printed after the state.

Exit 0 when one is reached, 1 on the timeout, and 3 if it exits and none can be.`,
		Example: `  agtree wait 41200 --until idle,waiting,gone --timeout 30m
  agtree wait fix-login --next
  agtree wait --where 'dir:~/shop' --until waiting`,
		ValidArgsFunction: completeAgentsAndBranches,
		RunE:              f.run,
	}
	cmd.Flags().StringSliceVar(&f.until, "until", []string{"idle", "waiting", "gone"}, "the `STATES` to wait for, with commas")
	_ = cmd.RegisterFlagCompletionFunc("until", completeList(goals))
	cmd.Flags().BoolVar(&f.awaited.Next, "next", false, "if it is not at work now, first wait until it has been")
	whereFlag(cmd, &f.awaited.Where)
	durationFlag(cmd, &f.timeout, "timeout", 0, "give up after this long")
	jsonFlag(cmd, &f.asJSON)
	return cmd
}

func (f *waitFlags) check(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 1 && f.awaited.Where == "":
		f.awaited.Target = args[0]
	case len(args) > 0 || f.awaited.Where == "":
		return usage(cmd, "name what to wait for: one PID, one BRANCH, or --where")
	}
	for _, word := range f.until {
		word = strings.ToLower(strings.TrimSpace(word))
		if !slices.Contains(goals, word) {
			return usage(cmd, "--until takes %s, not %q", strings.Join(goals, ", "), word)
		}
		f.awaited.Goals = append(f.awaited.Goals, view.Goal(word))
	}
	if len(f.until) == 0 || f.timeout < 0 {
		return usage(cmd, "--until needs a state, and --timeout cannot be negative")
	}
	return nil
}

func (f *waitFlags) run(cmd *cobra.Command, args []string) error {
	if err := f.check(cmd, args); err != nil {
		return err
	}
	s, err := openSession(cmd, engine.Options{})
	if err != nil {
		return err
	}
	defer s.Close()
	ctx := cmd.Context()
	if cmd.Flags().Changed("timeout") {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	reached, err := s.WaitFor(ctx, f.awaited)
	states := strings.Join(f.until, " or ")
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%w: %s %s after %s%s", errTimeout, f.shortfall(), states, f.timeout, s.silence(cmd.Context(), f.awaited))
	case errors.Is(err, view.ErrNotFound): // whose exit code means a timeout here
		return errors.New(view.Cause(err))
	case err != nil && reached.Goal != "":
		return view.Refuse("%v, so it will never be %s", err, states)
	case err != nil:
		return err
	}
	return f.print(reached)
}

func (f *waitFlags) shortfall() string {
	switch {
	case f.awaited.Where != "" && f.awaited.Next:
		return "no agent that matches has gone to work and then been"
	case f.awaited.Where != "":
		return "no agent that matches is"
	case f.awaited.Next:
		return "it has not gone to work and then been"
	}
	return "it is not"
}

func (f *waitFlags) print(reached view.Reached) error {
	if f.asJSON {
		return printJSON(struct {
			Schema int `json:"schema"`
			view.Reached
		}{view.Schema, reached})
	}
	line := string(reached.Goal)
	if f.awaited.Where != "" {
		line += " " + strconv.Itoa(reached.PID)
	}
	_, err := fmt.Println(line)
	return err
}

// silence is a hint for one who has waited for a status, from an agent that tells none.
func (s *session) silence(ctx context.Context, awaited view.Awaited) string {
	if !slices.Contains(awaited.Goals, view.UntilIdle) && !slices.Contains(awaited.Goals, view.UntilWaiting) {
		return ""
	}
	if j, err := s.Probe(ctx, awaited.Target, view.ProbeOptions{}); err != nil || j.Status != "" {
		return ""
	}
	return "; it does not say whether it is busy, which a hook can mend: see `agtree hook install --help`"
}
