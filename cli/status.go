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
		Use:   "status",
		Short: "Print one short line for tmux or a prompt",
		Long: `Print how many agents wait for you, are done, are live or are abandoned, and how
much paused work, leftovers and other problems there are. With none of those it
prints nothing.`,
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
					"schema": view.Schema, "agents": t.Agents, "waiting": t.Waiting, "done": t.Done, "paused": t.Paused,
					"live": t.Live, "abandoned": t.Abandoned, "leftovers": t.Leftovers, "problems": t.Problems,
				})
			}
			if line := statusLine(l); line != "" {
				_, err = fmt.Println(line)
			}
			return err
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// statusLine counts no problem twice.
func statusLine(l *view.Listing) string {
	t := l.Totals
	var parts []string
	add := func(count int, words string) {
		if count > 0 {
			parts = append(parts, words)
		}
	}
	add(t.Waiting, strconv.Itoa(t.Waiting)+" waiting")
	add(t.Done, strconv.Itoa(t.Done)+" done")
	add(t.Live, strconv.Itoa(t.Live)+" live")
	add(t.Paused, strconv.Itoa(t.Paused)+" paused")
	add(t.Abandoned, strconv.Itoa(t.Abandoned)+" abandoned")
	add(t.Leftovers, text.Count(t.Leftovers, "leftover"))
	others, noun := len(view.WithoutOwnWords(l.Problems)), "problem"
	if others < t.Problems {
		noun = "other problem"
	}
	add(others, text.Count(others, noun))
	return strings.Join(parts, ", ")
}
