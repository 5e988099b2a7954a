package engine

import (
	"testing"
	"time"

	"github.com/agtree/agtree/filter"
)

func TestAStopWaitsForMemoryOnlyIfItsFilterAsks(t *testing.T) {
	for written, waits := range map[string]bool{"": false, "agent cpu:90": false, "agent mem:2G": true, "leftover !mem:2G": true} {
		where, err := filter.Parse(written)
		if budget := careFor(where).Weigh; err != nil || budget.Time+budget.Overtime > time.Second != waits {
			t.Errorf("%q: %+v, %v", written, budget, err)
		}
	}
}
