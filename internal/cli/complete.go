package cli

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/filter"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

const inOrder = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder

// offers are completions, without those that the line has already.
type offers struct {
	given []string
	all   []cobra.Completion
}

func (o *offers) add(word string, about ...string) {
	if !slices.Contains(o.given, word) && text.Clean(word) == word && !strings.Contains(word, " ") {
		o.all, o.given = append(o.all, cobra.CompletionWithDesc(word, text.Clean(text.Join(" ", about...)))), append(o.given, word)
	}
}

func (o *offers) addAgents(l *view.Listing) {
	for _, a := range l.Agents {
		o.add(strconv.Itoa(a.PID), a.Title, homePath(a.Cwd), a.Branch, string(a.Verdict))
	}
}

// completeAgents offers the running agents.
func completeAgents(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o := offers{given: given}
	o.addAgents(lookForCompletion(cmd))
	return o.all, inOrder
}

// completeTargets offers their ports and containers too.
func completeTargets(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o, l := offers{given: given}, lookForCompletion(cmd)
	o.addAgents(l)
	for s := range filter.Subjects(l) {
		for i := 0; i < len(s.Ports) && !s.IsAgent(); i++ {
			o.add(text.Ports(s.Ports[i:i+1]), s.Program)
		}
		if c := s.Container; c != nil && (cmd.Name() == "stop" || cmd.Name() == "why") {
			o.add(view.ContainerPrefix+c.Name, c.Image)
		}
	}
	return o.all, inOrder
}

// completeAfter offers some words first, and targets after those.
func completeAfter(first ...string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, given []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(given) == 0 {
			return first, inOrder
		}
		return completeTargets(cmd, given, typed)
	}
}

// lookForCompletion sees nothing if it fails, since a shell has no place for an error.
func lookForCompletion(cmd *cobra.Command) *view.Listing {
	e, err := engine.Open(cmd.Context(), engine.Options{})
	if err != nil {
		return &view.Listing{}
	}
	defer e.Close()
	listing, _ := e.Look(cmd.Context(), view.Query{})
	return cmp.Or(listing, &view.Listing{})
}
