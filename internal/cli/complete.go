package cli

import (
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/internal/watch"
)

// completeAgents offers the running agents as targets.
func completeAgents(_ *cobra.Command, given []string, _ string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	s, err := openSession(func(error) {})
	if err != nil {
		return nil, directive
	}
	forest, err := watch.New(s.Options).Look()
	if err != nil {
		return nil, directive
	}
	for _, a := range forest.Agents {
		if pid := strconv.Itoa(a.ID.PID); !slices.Contains(given, pid) {
			about := text.Join(" ", a.Title(), text.Path(a.Cwd, os.Getenv("HOME")), string(a.Verdict))
			offers = append(offers, cobra.CompletionWithDesc(pid, text.Clean(about)))
		}
	}
	return offers, directive
}
