package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func probeCommand() *cobra.Command {
	var since string
	var o view.ProbeOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "probe PID",
		Short: "Say whether an agent's work since its last prompt still runs",
		Long: `Print the verdict for an agent, or for any pid, as the first word:

  settled  nothing that started in this turn still runs   exit 0
  live     something does                                 exit 1
  unknown  it cannot be told                              exit 3`,
		Example: "  agtree probe 41200 --wait 5m && echo done",
		Args:    oneArg("PID"), ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openSession(cmd, engine.Options{})
			if err != nil {
				return err
			}
			defer s.Close()
			if o.Wait < 0 {
				return usage(cmd, "--wait cannot be negative")
			}
			if cmd.Flags().Changed("since") {
				if o.Since, err = parseTime("since", since, time.Now()); err != nil {
					return err
				}
				if o.Since.After(time.Now()) {
					warn(errors.New("--since is in the future, so nothing can have started after it"))
				} else if o.Since.Year() < 2000 && o.Since.Unix() > 0 {
					warn(fmt.Errorf("--since %s is in %d; a bare number is Unix seconds, and a time ago needs its unit, as in 5m", since, o.Since.Year()))
				}
			}
			result, err := s.Probe(cmd.Context(), args[0], o)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(struct {
					Schema int `json:"schema"`
					view.Judgement
				}{view.Schema, result})
			} else {
				_, err = fmt.Println(result.Verdict, "-", text.Clean(result.Reason))
			}
			if err != nil {
				return err
			}
			return map[view.Verdict]exit{view.Settled: exitDone, view.Live: exitLive, view.Unknown: exitUnknown}[result.Verdict]
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "the turn's start: a `TIME` as RFC 3339, Unix seconds, or a duration ago such as 5m")
	durationFlag(cmd, &o.Wait, "wait", 0, "while it is live, wait up to this long")
	jsonFlag(cmd, &asJSON)
	return cmd
}
