package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view/filter"
)

var filterHelp = "A filter is words that must all match; !word negates one:\n\n" + filter.Help()

// filterPointer stands for that list where it would bury a command's own help.
const filterPointer = `"agtree ls --help" lists the words of a filter.`

// words is a flag whose every use adds to it, as the words of a filter add up.
type words string

func (w *words) Type() string   { return "string" }
func (w *words) String() string { return string(*w) }

func (w *words) Set(more string) error {
	parsed, err := filter.Parse(more)
	if err == nil && parsed.IsEmpty() {
		return errors.New("it has no word") // as from an unset variable, which must not widen a stop
	}
	*w = words(text.Join(" ", string(*w), more))
	return err
}

func whereFlag(cmd *cobra.Command, where *string) {
	cmd.Flags().Var((*words)(where), "where", "only what matches this `FILTER`, such as 'older:1h dir:.'")
	_ = cmd.RegisterFlagCompletionFunc("where", completeFilter)
}

// completeFilter completes the last word, a field's from what is running.
func completeFilter(cmd *cobra.Command, _ []string, typed string) (offers []cobra.Completion, _ cobra.ShellCompDirective) {
	start := strings.LastIndexAny(typed, " !") + 1
	candidates := filter.Words()
	if strings.Contains(typed[start:], ":") {
		candidates = filter.ProblemWords()
		for _, a := range lookForCompletion(cmd).Agents {
			for field, value := range map[string]string{"kind:": a.Kind, "user:": a.User, "branch:": a.Branch, "dir:": a.Cwd} {
				if value != "" && text.ShellWord(value) == value {
					candidates = append(candidates, field+value)
				}
			}
		}
	}
	slices.Sort(candidates)
	for _, word := range slices.Compact(candidates) {
		if strings.HasPrefix(word, typed[start:]) {
			offers = append(offers, typed[:start]+word)
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
