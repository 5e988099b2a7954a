package cli

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// completeAgents offers the running agents as targets.
func completeAgents(cmd *cobra.Command, given []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, a := range runningAgents(cmd) {
		if pid := strconv.Itoa(a.PID); !slices.Contains(given, pid) {
			about := text.Join(" ", a.Title, homePath(a.Cwd), a.Branch, string(a.Verdict))
			offers = append(offers, cobra.CompletionWithDesc(pid, text.Clean(about)))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func runningAgents(cmd *cobra.Command) []*view.Agent {
	e, err := engine.Open(cmd.Context(), engine.Options{})
	if err != nil {
		return nil
	}
	defer e.Close()
	listing, err := e.Look(cmd.Context(), view.Query{})
	if err != nil {
		return nil
	}
	return listing.Agents
}
