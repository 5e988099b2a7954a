package diagnose

import (
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/problems"
)

// Runaway returns the problem of the trees that cause a shortage, or nil if a look has none of them. It reads nothing.
func Runaway(look *Look, tops []proctable.ID, shortage *view.Shortage) *view.Problem {
	j := &job{jobs: &Jobs{Look: look}}
	for _, id := range tops {
		if n := look.Lookup(id); n != nil && n.Agent != nil {
			j.agent = n.Agent
			j.addTree(n)
		}
	}
	if len(j.tops) == 0 {
		return nil
	}
	j.Job = &problems.Job{Role: problems.Runaway, Shortage: shortage, Details: j}
	return problems.Find([]problems.Job{*j.Job}, problems.Limits{})[0].Problem
}
