package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/config"
)

func configCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "config",
		Short:   "Print a commented default config",
		Example: "  mkdir -p ~/.config/agtree && agtree config > ~/.config/agtree/config.toml",
		Args:    noArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			_, err := fmt.Print(config.Default())
			return err
		},
	}
}
