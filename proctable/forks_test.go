package proctable

import (
	"slices"
	"testing"
	"time"
)

// A relative has its sizes in megabytes, and its parent by its place from 1.
type relative struct {
	parent     int
	rss        int64
	whole, own int64
}

func TestSharedPagesAreCountedOnce(t *testing.T) {
	const unread, megabyte = -1, 1 << 20
	for name, c := range map[string]struct {
		family []relative
		// outside is how many, from the first, are not measured.
		outside int
		want    []int64
	}{
		"at rest, the parent has them":    {family: []relative{{0, 600, 600, 0}, {1, 600, 600, 0}}, want: []int64{600, 0}},
		"forks came after the listing":    {family: []relative{{0, 600, 600, 1}}, want: []int64{600}},
		"forks that were not read":        {family: []relative{{0, 600, 600, 1}, {1, 600, unread, 0}, {1, 650, unread, 0}}, want: []int64{600, 0, 50}},
		"none was read":                   {family: []relative{{0, 600, unread, 0}, {1, 600, unread, 0}}, want: []int64{600, 0}},
		"the parent left before its turn": {family: []relative{{0, 600, 0, 0}, {1, 600, 600, 1}, {1, 600, unread, 0}}, want: []int64{0, 600, 0}},
		"a worker forks":                  {family: []relative{{0, 10, 10, 10}, {1, 600, 600, 1}, {2, 600, 600, 1}}, want: []int64{10, 590, 1}},
		"the eldest orphan has them":      {family: []relative{{0, 600, 600, 1}, {0, 600, 600, 1}, {0, 600, unread, 0}}, want: []int64{600, 1, 0}},
		"a stranger keeps the pages":      {family: []relative{{0, 600, unread, 0}, {1, 600, 600, 1}}, outside: 1, want: []int64{1}},
	} {
		const beyondPIDs = 1 << 30
		sizer, subjects := &Sizer{measurements: map[ID]measurement{}}, make([]Subject, len(c.family))
		footprint := func(r relative) Footprint { return Footprint{r.whole * megabyte, r.own * megabyte} }
		for i, r := range c.family {
			subjects[i].Process = &Process{ID: ID{PID: beyondPIDs + i}, RSS: r.rss * megabyte, Forked: i > 0, image: 7, Details: &Details{}}
			if r.parent > 0 {
				subjects[i].Parent = subjects[r.parent-1].Process
			}
			if r.whole != unread {
				sizer.measurements[subjects[i].ID] = measurement{Footprint: footprint(r), rss: subjects[i].RSS, at: time.Now().Add(-time.Second)}
			}
		}
		var got []int64
		for _, size := range sizer.Measure(subjects[c.outside:], Budget{}, true) {
			got = append(got, size.Bytes/megabyte)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}
