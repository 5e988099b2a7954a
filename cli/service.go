package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli/watch/service"
	"github.com/agtree/agtree/engine/config"
	"github.com/agtree/agtree/internal/text"
)

func installCommand() *cobra.Command {
	var f watchFlags
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "install",
		Short:   "Run `agtree watch` as a service of yours, under systemd or launchd",
		Long:    "Write a systemd user unit or a launchd agent for `agtree watch`, and start it.\nIf it cannot be started yet, this says so, and still exits 0.",
		Example: "  agtree config add old-leftovers && agtree watch install",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			c, configErr := config.Load()
			program, programErr := ownPath()
			manager, _, err := service.Find()
			if err := cmp.Or(f.check(cmd), configErr, programErr, err); err != nil {
				return err
			}
			argv := []string{program, "watch"}
			if cmd.Flags().Changed("interval") {
				argv = append(argv, "--interval", f.interval.String())
			}
			if f.listen != "" {
				argv = append(argv, "--listen", f.listen)
			}
			if dryRun {
				_ = printLines("Would write " + manager.Path + " as:")
				_, err := fmt.Print(manager.Text(argv))
				return err
			}
			if err := manager.Write(argv); err != nil {
				return err
			}
			return printLines(startService(cmd, manager, len(c.Rules)))
		},
	}
	f.add(cmd)
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "print the service's file, and change nothing")
	return cmd
}

// startService returns what the user must know.
func startService(cmd *cobra.Command, manager *service.Manager, rules int) string {
	said := []string{"Wrote " + manager.Path + "."}
	if err := manager.Start(cmd.Context()); err != nil {
		return strings.Join(append(said, "It is NOT running: "+err.Error()+".", "Run this again from a login session, or run `agtree watch` by other means."), "\n")
	}
	said = append(said, "It is running, with "+text.Count(rules, "rule")+"; `"+manager.Logs+"` shows what it says.")
	if rules == 0 {
		said = append(said, "With no rule it stops nothing; `agtree config add old-leftovers` adds one.")
	}
	if caveat := service.Caveat(runtime.GOOS); caveat != "" {
		said = append(said, caveat)
	}
	return strings.Join(said, "\n")
}

func uninstallCommand() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "End that service, and remove it",
		Example: "  agtree watch uninstall",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			manager, installed, err := service.Find()
			switch {
			case err != nil:
				return err
			case !installed:
				return printLines("Nothing to do: there is no " + manager.Path + ".")
			case dryRun:
				return printLines("Would end the service, and delete " + manager.Path + ".")
			}
			stopErr, err := manager.Remove(cmd.Context())
			if stopErr != nil {
				warn(fmt.Errorf("it may still be running: %w", stopErr))
			}
			if err != nil {
				return err
			}
			return printLines("Removed " + manager.Path + ".")
		},
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "say what would be removed, and change nothing")
	return cmd
}
