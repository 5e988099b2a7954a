package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/cli/remote"
	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// listFlags say what `agtree ls` shows, and how.
type listFlags struct {
	all, flat, asJSON, onlyIDs bool
	where, order               string
}

func lsCommand() *cobra.Command {
	var f listFlags
	var pids []string
	cmd := &cobra.Command{
		Use:     "ls",
		Short:   "List agents, what they run, and what they left behind",
		Long:    "List agents, their processes and leftovers, once.\n\n" + filterHelp,
		Example: "  agtree ls --where waiting\n  agtree ls --all --flat --sort cpu | head\n  agtree ls -q --where 'leftover older:1h'",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if f.onlyIDs && (f.asJSON || len(hostsOf(cmd)) > 1) {
				return usage(cmd, "-q prints the ids of one machine, so it goes with neither --json nor a second --host")
			}
			debug.SetGCPercent(400) // it is soon over, and keeps most of what it makes
			s, err := openSession(cmd, engine.Options{Roots: pids})
			if err != nil {
				return err
			}
			defer s.Close()
			s.config.ASCII = s.config.ASCII || !speaksUTF8()
			return s.list(cmd, f)
		},
	}
	cmd.Flags().BoolVar(&f.all, "all", false, "list all processes, not only agents'")
	cmd.Flags().BoolVar(&f.flat, "flat", false, "list processes by their own numbers, not as trees")
	cmd.Flags().BoolVarP(&f.onlyIDs, "quiet", "q", false, "print only the id of each match, one to a line")
	cmd.Flags().StringVar(&f.order, "sort", "", "sort by this `ORDER`: "+strings.Join(orderNames(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("sort", cobra.FixedCompletions(orderNames(), cobra.ShellCompDirectiveNoFileComp))
	whereFlag(cmd, &f.where)
	jsonFlag(cmd, &f.asJSON)
	pidFlag(cmd, &pids)
	hostFlag(cmd)
	return cmd
}

func orderNames() (names []string) {
	for _, order := range filter.Orders {
		names = append(names, string(order))
	}
	return names
}

func (s *session) list(cmd *cobra.Command, f listFlags) error {
	order := filter.Order(strings.Replace(strings.ToLower(cmp.Or(f.order, "age")), "memory", "mem", 1))
	if !slices.Contains(filter.Orders, order) {
		return usage(cmd, "--sort takes one of %s, not %q", strings.Join(orderNames(), ", "), f.order)
	}
	where, err := filter.Parse(f.where)
	if err != nil {
		return err
	}
	isForPerson := !f.asJSON && !f.onlyIDs
	whole, err := s.lookWhere(cmd.Context(), view.Query{All: f.all, Sample: isForPerson || order == filter.ByCPU}, f.where)
	if err != nil {
		return err
	}
	for _, h := range whole.Hosts {
		if !h.Answers {
			warn(fmt.Errorf("host %s did not answer: %s", h.Name, h.Reason))
		}
	}
	if whole.Restricted != "" {
		warn(fmt.Errorf("the list is restricted: %s", whole.Restricted))
	}
	for _, note := range whole.Notes {
		warn(errors.New(note))
	}
	if whole.Unreaped != nil {
		warn(errors.New(whole.Unreaped.Reason))
	}
	warnOfShortage(whole)
	l := new(*whole)
	if f.order != "" {
		l.Agents = slices.SortedStableFunc(slices.Values(l.Agents), func(a, b *view.Agent) int { return order.Compare(rankOf(a), rankOf(b)) })
	}
	if s.fleet != nil && !isForPerson {
		remote.Bare(l)
	}
	switch isEmpty := len(l.Agents)+len(l.Leftovers)+len(l.Suspects)+len(l.Others) == 0; {
	case f.onlyIDs:
		return printIDs(l, where, order)
	case f.asJSON:
		return printListingJSON(l)
	case isEmpty && !where.IsEmpty():
		fmt.Fprintln(os.Stderr, "Nothing matches.")
	case isEmpty:
		fmt.Fprintln(os.Stderr, "No agent is running, and none left anything behind. Try `agtree demo`, or `agtree ls --all`.")
	default:
		defer pointAtProblems(l)
		return printListing(l, order, f.flat, s.config.ASCII)
	}
	return nil
}

// warnOfShortage comes before the list, since a runaway cannot wait.
func warnOfShortage(l *view.Listing) {
	runaway := l.Runaway()
	switch {
	case runaway != nil && len(l.Hosts) == 0:
		warn(fmt.Errorf("memory is short: %s; `agtree stop %d` stops it", runaway.Summary, runaway.Tops[0].PID))
	case l.Shortage != nil:
		warn(errors.New(text.Join(", on ", l.Shortage.Summary, l.Shortage.Host)))
	}
}

func pointAtProblems(l *view.Listing) {
	if len(l.Problems) > 0 {
		fmt.Fprintln(os.Stderr, text.Count(len(l.Problems), "problem")+"; `agtree clean` says what is wrong.")
	}
}

func (s *session) lookWhere(ctx context.Context, q view.Query, where string) (*view.Listing, error) {
	if s.fleet != nil {
		return s.fleet.Look(ctx, q, where)
	}
	return s.LookWhere(ctx, q, where)
}

func rankOf(a *view.Agent) filter.Rank {
	use := filter.Use{Memory: a.TotalMemory, Load: a.TotalLoad, Time: a.Core.CPU + filter.UseOf(a.Processes...).Time}
	return filter.Rank{ID: a.ID, Use: &use, Agent: a}
}
