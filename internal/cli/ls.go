package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/view"
)

func lsCommand() *cobra.Command {
	var all, asJSON bool
	var pids []string
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List agents, their processes and leftovers, once",
		Args:  noArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := openSession(cmd, engine.Options{Roots: pids})
			if err != nil {
				return err
			}
			defer s.Close()
			s.config.ASCII = s.config.ASCII || !speaksUTF8()
			return s.list(cmd, all, asJSON)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list all processes, not only agents'")
	jsonFlag(cmd, &asJSON)
	pidFlag(cmd, &pids)
	return cmd
}

func (s *session) list(cmd *cobra.Command, all, asJSON bool) error {
	l, err := s.Look(cmd.Context(), view.Query{All: all})
	if err != nil {
		return err
	}
	if l.Restricted != "" {
		warn(fmt.Errorf("the list is restricted: %s", l.Restricted))
	}
	if asJSON {
		return printListingJSON(l)
	}
	if len(l.Agents)+len(l.Leftovers)+len(l.Suspects) == 0 && !all {
		fmt.Fprintln(os.Stderr, "No agent is running, and none left anything behind. Try `agtree demo`, or `agtree ls --all`.")
		return nil
	}
	return printListing(l, s.config.ASCII)
}
