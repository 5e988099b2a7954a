package engine

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/dev/stage"
	"github.com/agtree/agtree/dev/stage/scene"
	"github.com/agtree/agtree/engine/present"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

func TestAStopWaitsForMemoryOnlyIfItsFilterAsks(t *testing.T) {
	for written, waits := range map[string]bool{"": false, "agent cpu:90": false, "agent mem:2G": true, "leftover !mem:2G": true} {
		where, err := filter.Parse(written)
		if budget := effortFor(where).Memory; err != nil || budget.Time+budget.Overtime > time.Second != waits {
			t.Errorf("%q: %+v, %v", written, budget, err)
		}
	}
}

func TestAnEstimateOfMemoryMatchesNothing(t *testing.T) {
	stage.Run(t, func(s *stage.Stage) {
		defer s.Empty()
		s.Start(scene.Proc{Name: "claude", Marks: true, Children: []scene.Proc{{Name: "slow"}, {Name: "quick"}}})
		e := mustOpen(s, Options{})
		defer e.Close()
		for written, want := range map[string][2]int{"agent mem:1K": {3, 0}, "agent !mem:9G": {3, 0}, "mem:1K": {2, 1}} {
			asked := view.Request{Where: written}
			seen, _, err := e.prepare(context.Background(), asked, "")
			s.Must(err)
			for i, measured := range []bool{true, false} {
				seen.Forest.Node(s.PID("slow")).Measured = measured
				r, err := narrow(actions.Request{}, asked, "", seen.Look, func() *view.Listing { return e.listing(&present.Presenter{}, seen, view.Query{}, withoutProblems) })
				s.Must(err)
				p, err := plan(seen.Look, r, 0)
				s.Must(err)
				if says := strings.Contains(strings.Join(p.Report.Notes, ""), "could not be read in time"); p.Running != want[i] || says == measured {
					s.Fatalf("%q, with all measured %v: it takes %d, and notes %q", written, measured, p.Running, p.Report.Notes)
				}
			}
		}
	})
}
