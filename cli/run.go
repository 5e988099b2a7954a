package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions/supervisor"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/text"
)

func runCommand() *cobra.Command {
	var c supervisor.Containment
	var maxMem string
	cmd := &cobra.Command{
		Use:   "run [flags] -- CMD...",
		Short: "Run a command, and stop what it leaves behind",
		Long: `Run CMD as usual, but as its ancestor, so that nothing can leave its tree. When
CMD ends, a limit is passed, or agtree is signalled or even killed, whatever
remains is stopped as by "agtree stop". So a shared program, such as a tmux or
a database, is left running here too.

The exit status is CMD's; 123 for --fail-on-leak, 124 after --deadline, 125
after --max-procs or --max-mem, 126 and 127 as in a shell.`,
		Example: "  alias claude='agtree run -- claude'\n  agtree run --deadline 30m --max-mem 8G -- codex exec 'fix the tests'",
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	durationFlag(cmd, &c.Deadline, "deadline", 0, "stop it all after this long")
	flags.IntVar(&c.MaxProcs, "max-procs", 0, "stop it all if it has more processes than this")
	flags.StringVar(&maxMem, "max-mem", "", "stop it all if its memory passes this `SIZE`, such as 8G")
	flags.BoolVar(&c.FailOnLeak, "fail-on-leak", false, "exit 123 if CMD succeeds but leaves something running")
	flags.StringVar(&c.PIDFile, "pidfile", "", "keep agtree's pid in this `FILE` while it runs")
	flags.StringVar(&c.ReportFile, "report", "", "write how it ended and what it used to this `FILE`, as JSON")
	completeFiles(cmd, "pidfile", "report")
	cmd.ValidArgsFunction = completeCommand
	timing := timingFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return usage(cmd, "name a command to run, as in: agtree run -- claude")
		case (flags.Changed("deadline") && c.Deadline <= 0) || (flags.Changed("max-procs") && c.MaxProcs <= 0):
			return usage(cmd, "a limit must be above zero; leave the flag out for none")
		}
		settings, err := config.Load()
		if err != nil {
			return err
		}
		if c.Timing, err = timing(settings); err != nil {
			return err
		}
		if flags.Changed("max-mem") {
			const smallestProgram = 1 << 20
			if c.MaxMem, err = text.ParseSize(maxMem); errors.Is(err, text.ErrNoUnit) && c.MaxMem >= smallestProgram {
				warn(fmt.Errorf("--max-mem is taken as %s: %w", text.Size(c.MaxMem), err))
			} else if err != nil {
				return usage(cmd, "--max-mem: %v", err)
			}
		}
		c.Command = args
		c.Config = append([]byte{}, settings.Text...)
		c.Timing = c.Timing.Fitted()
		code, err := engine.Run(c)
		if err != nil {
			return err
		}
		return exit(code)
	}
	return cmd
}
