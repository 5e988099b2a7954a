package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/internal/watch"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const probeEvery = 100 * time.Millisecond

func probeCommand() *cobra.Command {
	var since string
	var wait time.Duration
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "probe PID",
		Short: "Say whether a process's work is live, settled or unknown",
		Long: `Print the verdict for an agent, or for any pid, as the first word:

  settled  nothing that started in this turn still runs   exit 0
  live     something does                                 exit 1
  unknown  it cannot be told                              exit 3`,
		Example: "  agtree probe 41200 --wait 5m && echo done",
		Args:    oneArg("PID"), ValidArgsFunction: completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openSession(warn)
			if err != nil {
				return err
			}
			if wait < 0 {
				return usage(cmd, "--wait cannot be negative")
			}
			if cmd.Flags().Changed("since") {
				if err := s.setSince(since); err != nil {
					return err
				}
			}
			result, err := s.probe(args[0], wait)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(struct {
					Schema int `json:"schema"`
					verdictJSON
				}{schema, result})
			} else {
				_, err = fmt.Println(result.Verdict, "-", text.Clean(result.Reason))
			}
			if err != nil {
				return err
			}
			return map[model.Verdict]exit{model.Settled: exitDone, model.Live: exitLive, model.Unknown: exitUnknown}[result.Verdict]
		},
	}
	cmd.Flags().StringVar(&since, "since", "", "the turn's start: a `TIME` as RFC 3339, Unix seconds, or a duration ago such as 5m")
	cmd.Flags().DurationVar(&wait, "wait", 0, "while it is live, wait up to this long")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func (s *session) setSince(written string) error {
	clock := proctable.Now()
	at, err := parseSince(written, clock.Wall)
	if err != nil {
		return err
	}
	if at.After(clock.Wall) {
		warn(errors.New("--since is in the future, so nothing can have started after it"))
	}
	s.Since = new(clock.ToBoot(at))
	return nil
}

func parseSince(written string, now time.Time) (time.Time, error) {
	const tooLate = 1e11 // as seconds, the year 5138
	written = strings.TrimSpace(written)
	if at, err := time.Parse(time.RFC3339, strings.Replace(written, " ", "T", 1)); err == nil {
		return at, nil
	}
	if seconds, err := strconv.ParseFloat(written, 64); err == nil && seconds >= tooLate {
		return now, fmt.Errorf("--since %s is too large for Unix seconds; is it in milliseconds?", written)
	} else if err == nil && seconds >= 0 {
		return time.UnixMicro(int64(seconds * 1e6)), nil
	}
	if ago, err := time.ParseDuration(strings.TrimSpace(strings.TrimSuffix(written, "ago"))); err == nil {
		return now.Add(-ago.Abs()), nil
	}
	return now, fmt.Errorf("--since %q is not a time; write 2026-01-02T15:04:05Z, Unix seconds, or a duration ago such as 5m", written)
}

// probe looks until the verdict is anything but live, or the wait is over.
func (s *session) probe(written string, wait time.Duration) (verdictJSON, error) {
	digits, _, _ := strings.Cut(strings.TrimSpace(written), "@")
	pid, _ := strconv.Atoi(digits)
	unknown := func(reason string) (verdictJSON, error) {
		return verdictJSON{PID: pid, Verdict: model.Unknown, Reason: reason}, nil
	}
	if err := s.addRoots([]string{written}); errors.Is(err, actions.ErrRefused) || errors.Is(err, actions.ErrNotFound) {
		return unknown(actions.Cause(err))
	} else if err != nil {
		return verdictJSON{}, err
	}

	watcher, deadline := watch.New(s.Options), time.Now().Add(wait)
	defer watcher.Save()
	for {
		began := time.Now()
		forest, err := watcher.Look()
		if err != nil {
			return unknown(err.Error())
		} else if forest.Foreign {
			return unknown("/proc belongs to another PID namespace")
		}
		root := forest.Lookup(s.Roots[0])
		if root == nil {
			return unknown(fmt.Sprintf("pid %d has exited", pid))
		}
		if a := root.Names(); a.Verdict != model.Live || !time.Now().Before(deadline) {
			return verdictOf(forest.Clock, a), nil
		}
		time.Sleep(min(max(probeEvery, 4*time.Since(began)), time.Until(deadline)))
	}
}
