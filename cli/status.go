package cli

import (
	"fmt"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func statusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Print one short line for tmux or a prompt",
		Long:    "Print how many agents wait, are live or are abandoned, and how many leftovers there\nare. With none of those it prints nothing.",
		Example: "  tmux set -g status-right '#(agtree status)'",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			debug.SetGCPercent(-1) // it is over before that would pay
			s, err := openSession(cmd, engine.Options{Warn: func(error) {}})
			if err != nil {
				return err
			}
			l, err := s.Look(cmd.Context(), view.Query{Hasty: true})
			if err != nil {
				return err
			}
			t := l.Totals
			if asJSON {
				return printJSON(map[string]int{
					"schema": view.Schema, "agents": t.Agents, "waiting": t.Waiting,
					"live": t.Live, "abandoned": t.Abandoned, "leftovers": t.Leftovers,
				})
			}
			some := func(n int, words string) string {
				if n == 0 {
					return ""
				}
				return strconv.Itoa(n) + " " + words
			}
			_, leftovers, _ := strings.Cut(text.Count(t.Leftovers, "leftover"), " ")
			if line := text.Join(", ", some(t.Waiting, "waiting"), some(t.Live, "live"), some(t.Abandoned, "abandoned"), some(t.Leftovers, leftovers)); line != "" {
				_, err = fmt.Println(line)
			}
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}
