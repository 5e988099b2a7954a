package cli

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func pauseCommand() *cobra.Command {
	return treeCommand(view.Pause, "Pause an agent's work, or any tree, until it is resumed",
		"It leaves alone what a stop would, and an agent's own process while that is\nits terminal's foreground job.")
}

func resumeCommand() *cobra.Command {
	return treeCommand(view.Resume, "Let what is paused go on", "It continues every paused process that a stop would take.")
}

func treeCommand(action view.Action, short, more string) *cobra.Command {
	c := view.Control{Action: action}
	cmd := controlCommand(&c, func(cmd *cobra.Command, args []string) error {
		c.Targets = args
		if len(args)+len(c.PIDFiles) == 0 && !c.Leftovers && c.Where == "" {
			return usage(cmd, "name what to %s: a TARGET, --pidfile, --leftovers or --where", action)
		}
		return nil
	})
	cmd.Use = string(action) + " TARGET... | --pidfile FILE | --leftovers | --where FILTER"
	cmd.Short = short
	cmd.Long = short + ".\n" + more + "\n\n" + filterPointer
	cmd.Example = fmt.Sprintf("  agtree %s 41200\n  agtree %[1]s --where 'live dir:.'", action)
	cmd.Flags().StringArrayVar(&c.PIDFiles, "pidfile", nil, "take the process that this `FILE` names (repeatable)")
	completeFiles(cmd, "pidfile")
	cmd.Flags().BoolVar(&c.Leftovers, "leftovers", false, "take what your ended agents left running")
	cmd.Flags().BoolVar(&c.Suspects, "suspects", false, "also take suspects, which may be the agent's or your own")
	whereFlag(cmd, &c.Where)
	return cmd
}

func signalCommand() *cobra.Command {
	c := view.Control{Action: view.Signal}
	cmd := controlCommand(&c, func(cmd *cobra.Command, args []string) error {
		if len(args) != 2 {
			return usage(cmd, "signal takes the NAME of a signal, and then one TARGET")
		}
		c.Signal, c.Targets = args[0], args[1:]
		return nil
	})
	cmd.Use = "signal NAME TARGET"
	cmd.Short = "Send one signal to one process"
	cmd.Example = "  agtree signal HUP :8080"
	cmd.ValidArgsFunction = completeAfter("HUP", "INT", "QUIT", "KILL", "USR1", "USR2", "TERM", "CONT", "STOP")
	return cmd
}

func reniceCommand() *cobra.Command {
	c := view.Control{Action: view.Renice}
	cmd := controlCommand(&c, func(cmd *cobra.Command, args []string) (err error) {
		if len(args) < 2 {
			return usage(cmd, "renice takes a STEP, such as +10, and then a TARGET")
		}
		step := strings.TrimSpace(args[0])
		if c.Nice, err = strconv.Atoi(step); err != nil || !strings.ContainsAny(step[:1], "+-") {
			return usage(cmd, "%q is not a step; write +10 to be nicer by ten, or -1", step)
		}
		c.Targets = args[1:]
		return nil
	})
	cmd.Use = "renice STEP TARGET..."
	cmd.Short = "Lower or raise the priority of a tree"
	cmd.Example = "  agtree renice +10 41200"
	cmd.Long = "Add STEP to the niceness of an agent's tree, of a part of it, or of one process\nof no agent. Only root may go down."
	cmd.ValidArgsFunction = completeAfter("+1", "+5", "+10", "+19")
	return cmd
}

// controlCommand has all that the commands which do not ask first have in common.
func controlCommand(c *view.Control, takeArgs cobra.PositionalArgs) *cobra.Command {
	var dryRun, readOnly, asJSON bool
	cmd := &cobra.Command{Args: takeArgs, ValidArgsFunction: completeTargets}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "show what it would take, and change nothing")
	cmd.Flags().BoolVar(&readOnly, "readonly", false, "refuse, as a read-only console does")
	_ = cmd.Flags().MarkHidden("readonly") // for an alias that has it
	jsonFlag(cmd, &asJSON)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		s, err := openSession(cmd, engine.Options{ReadOnly: readOnly})
		if err != nil {
			return err
		}
		defer s.Close()
		c.SkipGone, c.Cause = true, "command"
		report, err := s.Control(cmd.Context(), *c, dryRun)
		switch {
		case err != nil:
			return err
		case asJSON:
			err = printJSON(reportJSON{view.Schema, report})
		case dryRun:
			err = printReport(os.Stdout, report, fmt.Sprintf("Would %s %s: %s.", c.Action, report.Target, text.Count(report.Count(view.Planned), "process")))
		default:
			err = printReport(os.Stdout, report, report.Target+": "+report.Summary()+".")
		}
		if err == nil && report.Outcome == view.Failed {
			return exit(exitNotDone)
		}
		return err
	}
	return cmd
}
