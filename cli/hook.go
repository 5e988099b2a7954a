package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli/hook"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
)

func hookCommands() *cobra.Command {
	cmd := &cobra.Command{
		Use:   hookCommand,
		Short: "Keep an agent from killing what is not its own, and follow its turns",
		Long: `"agtree hook install" makes an agent run this command. It records the start or
end of a turn, or a prompt for permission, for the nearest agent above it, and
tags that agent. It denies a kill, pkill, killall or fuser -k that would hit
anything but the agent's own work. It tells the agent what was stopped, and who
has a port that is in use.

The event is --event, or else hook_event_name in the JSON on stdin. It prints
only an answer that the agent understands, and always exits 0.`,
		Example: "  agtree hook install claude\n  agtree hook --event start",
		// Main has run the hook itself, before any flag could be refused.
		Run: func(*cobra.Command, []string) {},
	}
	cmd.Flags().String("event", "", "one of "+strings.Join(agents.Events, ", "))
	_ = cmd.RegisterFlagCompletionFunc("event", cobra.FixedCompletions(agents.Events, cobra.ShellCompDirectiveNoFileComp))
	cmd.AddCommand(
		editCommand("install", "Add agtree's hooks to an agent's settings", "Installed agtree's hooks in", "are already in", planInstall),
		editCommand("uninstall", "Take agtree's hooks out of an agent's settings", "Removed agtree's hooks from", "are not in", hook.Uninstall),
	)
	return cmd
}

func editCommand(name, short, did, unchanged string, plan func(kind string) (hook.Edits, error)) *cobra.Command {
	var dryRun bool
	kinds := strings.Join(hook.Kinds(), ", ")
	cmd := &cobra.Command{
		Use: name + " AGENT", Short: short, Long: short + ", and keep the rest of the file as it is.\n\nAGENT is one of " + kinds + ".",
		Example: fmt.Sprintf("  agtree hook %s --dry-run gemini\n  agtree hook %[1]s gemini", name),
		Args:    oneArg("AGENT, from " + kinds), ValidArgs: hook.Kinds(),
		RunE: func(_ *cobra.Command, args []string) error {
			edits, err := plan(args[0])
			switch {
			case err != nil:
				return err
			case !edits.Changes():
				fmt.Fprintf(os.Stderr, "Nothing to do: agtree's hooks %s %s.\n", unchanged, edits.Paths())
			case dryRun:
				err = printEdits(edits)
			default:
				if err = edits.Apply(); err == nil {
					fmt.Fprintln(os.Stderr, strings.TrimSpace(did+" "+edits.Paths()+". Restart the agent for it to notice. "+edits[0].Advice))
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&dryRun, "dry-run", "n", false, "print the file as it would be, and change nothing")
	return cmd
}

func printEdits(edits hook.Edits) error {
	for _, edit := range edits {
		switch {
		case !edit.Changes():
		case edit.After == "":
			fmt.Fprintf(os.Stderr, "Would delete %s.\n", edit.Path)
		default:
			fmt.Fprintf(os.Stderr, "Would write %s as:\n", edit.Path)
			if _, err := fmt.Print(edit.After); err != nil {
				return err
			}
		}
	}
	return nil
}

func planInstall(kind string) (hook.Edits, error) {
	program, err := ownPath()
	if err != nil {
		return nil, err
	}
	return hook.Install(kind, program)
}

// commandName is how an agent can run this agtree from its shell.
func commandName() string {
	program, err := ownPath()
	if onPath, _ := exec.LookPath("agtree"); err != nil || program == onPath {
		return "agtree"
	}
	return text.ShellWord(program)
}

// ownPath names this binary in full, since the PATH of an agent or a service may lack it.
// The name on our PATH is preferred: a package manager keeps that across upgrades.
func ownPath() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	if onPath, err := exec.LookPath("agtree"); err == nil && filepath.IsAbs(onPath) {
		self, selfErr := os.Stat(program)
		if other, err := os.Stat(onPath); err == nil && selfErr == nil && os.SameFile(self, other) {
			return onPath, nil
		}
	}
	return program, nil
}
