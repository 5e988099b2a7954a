package cli

import (
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/view"
)

func limitCommand() *cobra.Command {
	c := view.Control{Action: view.Limit}
	var memory, cpu, tasks string
	cmd := controlCommand(&c, func(cmd *cobra.Command, args []string) (err error) {
		c.Targets = args
		if len(args) == 0 {
			return usage(cmd, "name the agent to limit, by its pid")
		}
		if c.Ceilings, _, err = config.ParseCeilings(memory, cpu, tasks); err != nil {
			return usage(cmd, "%v", err)
		}
		if c.Lift == (c.Ceilings != view.Ceilings{}) {
			return usage(cmd, "give --mem, --cpu or --tasks, or else --off alone")
		}
		return nil
	})
	cmd.Use, cmd.Short = "limit TARGET... [--mem SIZE] [--cpu PERCENT] [--tasks N] | --off", "Cap a running agent's memory, CPU or tasks"
	cmd.Long = "Put a running agent's tree under ceilings that the kernel holds, in a scope of\nsystemd. A ceiling that is not named stays as it was. At the one on memory, the\nkernel kills the largest process."
	cmd.ValidArgsFunction = completeAgents
	cmd.Example = "  agtree limit 41200 --mem 4G --cpu 200% --tasks 500\n  agtree limit 41200 --off"
	cmd.Flags().StringVar(&memory, "mem", "", "the most memory, as a `SIZE` such as 4G")
	cmd.Flags().StringVar(&cpu, "cpu", "", "the most CPU, in `PERCENT` of one core")
	cmd.Flags().StringVar(&tasks, "tasks", "", "at most `N` processes and threads")
	cmd.Flags().BoolVar(&c.Lift, "off", false, "lift every ceiling")
	return cmd
}
