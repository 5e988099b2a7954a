package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAGroupAndExamplesThatParse(t *testing.T) {
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		if cmd.Parent() != nil && cmd.Parent().Parent() == nil && cmd.GroupID == "" {
			t.Errorf("%s is in no group", cmd.CommandPath())
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example of itself", cmd.CommandPath())
		}
		for _, example := range regexp.MustCompile(`agtree( [^\s|&>)]+)*`).FindAllString(cmd.Example, -1) {
			meant, args, err := Root().Find(strings.Fields(example)[1:])
			if err == nil {
				err = meant.ParseFlags(strings.Fields(strings.ReplaceAll(strings.Join(args, " "), "'", "")))
			}
			if err != nil {
				t.Errorf("%q: %v", example, err)
			}
		}
		for _, child := range cmd.Commands() {
			if !child.IsAdditionalHelpTopicCommand() {
				check(child)
			}
		}
	}
	check(Root())
}
