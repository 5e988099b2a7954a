package cli

import (
	"bufio"
	"fmt"
	"os"
	"slices"

	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// printIDs prints a target for each match, and none for what a listing only shows above or below one.
// It leaves out this command and its pipeline, whose arguments match any text that is searched for.
func printIDs(l *view.Listing, where filter.Filter, order filter.Order) error {
	matches := slices.DeleteFunc(where.Matching(l), func(s *filter.Subject) bool { return l.Asker.Needs(s.Process) && !s.IsAgent() })
	slices.SortStableFunc(matches, func(a, b *filter.Subject) int { return order.Compare(rankOfSubject(a), rankOfSubject(b)) })
	out := bufio.NewWriter(os.Stdout)
	for _, s := range matches {
		if s.Container != nil {
			_, _ = fmt.Fprintln(out, view.ContainerPrefix+s.Container.ID)
		} else {
			_, _ = fmt.Fprintln(out, s.ID)
		}
	}
	return out.Flush()
}

func rankOfSubject(s *filter.Subject) filter.Rank {
	if s.IsAgent() {
		return rankOf(s.Agent)
	}
	return filter.Rank{ID: s.ID, Use: new(filter.UseOf(s.Process))}
}
