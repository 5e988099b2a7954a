package cli

import (
	"cmp"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/catalog"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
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

func (o *offers) addBranches(l *view.Listing) {
	for _, a := range l.Agents {
		if !a.Shared && actions.IsBranch(a.Branch) {
			o.add(a.Branch, a.Title, homePath(a.Cwd))
		}
	}
}

// completeAgents offers the running agents.
func completeAgents(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o := offers{given: given}
	o.addAgents(lookForCompletion(cmd))
	return o.all, inOrder
}

func completeAgentsAndBranches(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o, l := offers{given: given}, lookForCompletion(cmd)
	o.addAgents(l)
	o.addBranches(l)
	return o.all, inOrder
}

// completeTargets offers their ports and containers too, and what gone ones left.
func completeTargets(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o, l := offers{given: given}, lookForCompletion(cmd)
	o.addAgents(l)
	o.addBranches(l)
	for _, g := range l.Leftovers {
		if g.PID != 0 && cmd.Name() != "why" && cmd.Name() != "signal" {
			o.add(view.LeftoversPrefix+strconv.Itoa(g.PID), g.Title, homePath(g.Cwd))
		}
	}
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

// completeProcesses offers the agents, and every process of theirs.
func completeProcesses(cmd *cobra.Command, given []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	o, l := offers{given: given}, lookForCompletion(cmd)
	o.addAgents(l)
	for s := range filter.Subjects(l) {
		if s.Container == nil {
			o.add(strconv.Itoa(s.PID), s.Program, text.Ports(s.Ports))
		}
	}
	return o.all, inOrder
}

// completeCommand offers the agents that are installed, or else files.
func completeCommand(_ *cobra.Command, given []string, typed string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
	for _, kind := range catalog.New(nil, nil).Kinds {
		if len(given) == 0 && strings.HasPrefix(kind.Name, typed) {
			if _, err := exec.LookPath(kind.Name); err == nil {
				found = append(found, kind.Name)
			}
		}
	}
	return found, cobra.ShellCompDirectiveDefault
}

// completeList completes the last of some words with commas between them.
func completeList(words []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (found []cobra.Completion, _ cobra.ShellCompDirective) {
		before := typed[:strings.LastIndex(typed, ",")+1]
		for _, word := range words {
			if !slices.Contains(strings.Split(before, ","), word) {
				found = append(found, before+word)
			}
		}
		return found, inOrder
	}
}

func completeFiles(cmd *cobra.Command, flags ...string) {
	for _, flag := range flags {
		_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault))
	}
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
