package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
)

func keepCommand() *cobra.Command {
	var off bool
	cmd := &cobra.Command{
		Use:     "keep PID...",
		Short:   "Tell rules and stops to leave a process alone",
		Long:    "Tell rules and stops to leave a process alone for as long as it runs, with the job\nthat it is part of. A stop still takes it by its pid, its port or the word kept.",
		Example: "  agtree keep 41377\n  agtree ls --where kept", ValidArgsFunction: completeProcesses,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usage(cmd, "name what to keep, by its PID")
			}
			e, err := engine.Open(cmd.Context(), engine.Options{Config: []byte{}, Warn: warn}) // a watcher goes on under a broken config
			if err != nil {
				return err
			}
			defer e.Close()
			var failures []error
			for _, written := range args {
				id, err := e.Keep(cmd.Context(), written, !off)
				switch {
				case err != nil:
					failures = append(failures, err)
				case off:
					_ = printLines(fmt.Sprintf("Pid %d is no longer kept.", id.PID))
				default:
					_ = printLines(fmt.Sprintf("Rules and stops will leave pid %d alone, unless you name it.", id.PID))
				}
			}
			return errors.Join(failures...)
		},
	}
	cmd.Flags().BoolVar(&off, "off", false, "take that back")
	return cmd
}
