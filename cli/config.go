package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine/config"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config",
		Short:   "Print a commented default config, or add a rule to yours",
		Long:    "Print a config with every setting at its default, commented out. Yours is\n~/.config/agtree/config.toml, or under $XDG_CONFIG_HOME.",
		Example: "  agtree config | less\n  agtree config add old-leftovers",
		Args:    noArgs,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(config.Default())
			return err
		},
	}
	cmd.AddCommand(addRuleCommand())
	return cmd
}

func addRuleCommand() *cobra.Command {
	var names []string
	long := "Add one of these rules to the end of your config:\n"
	for _, e := range config.Examples {
		names = append(names, e.Name)
		long += fmt.Sprintf("\n  %s\n    %s", e.Name, e.About)
	}
	return &cobra.Command{
		Use: "add RULE", Short: "Add one of the usual rules to your config", Long: long, Example: "  agtree config add old-leftovers",
		Args: oneArg("RULE, from " + strings.Join(names, ", ")), ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			i := slices.Index(names, args[0])
			if i < 0 {
				return usage(cmd, "there is no usual rule %q; choose from %s", args[0], strings.Join(names, ", "))
			}
			return addRule(config.Examples[i])
		},
	}
}

func addRule(rule config.Example) error {
	c, err := config.Load()
	if err != nil {
		return err
	}
	if rule.IsIn(c) {
		return printLines("Nothing to do: " + config.Path() + " has a rule of that name.")
	}
	if err := rule.Add(); err != nil {
		return err
	}
	return printLines("Added to " + config.Path() + ", for `agtree watch` to apply:\n\n" + rule.Text())
}
