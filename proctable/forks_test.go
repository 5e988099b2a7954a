package proctable

import (
	"slices"
	"testing"
	"time"
)

// A relative has its sizes in megabytes, and its parent by its place from 1.
type relative struct {
	parent            int
	rss               int64
	share, whole, own int64
}

func TestSharedPagesAreCountedOnce(t *testing.T) {
	const unread, megabyte = -1, 1 << 20
	for name, c := range map[string]struct {
		family []relative
		// outside is how many, from the first, are not measured; afresh makes the others seem to have left once read.
		outside int
		afresh  bool
		want    []int64
	}{
		"at rest, each has its share":     {family: []relative{{0, 600, 300, 600, 0}, {1, 600, 300, 600, 0}}, want: []int64{300, 300}},
		"forks came after the listing":    {family: []relative{{0, 600, 75, 600, 1}}, want: []int64{600}},
		"a fork left after it was read":   {family: []relative{{0, 600, 600, 600, 600}, {1, 600, 300, 600, 2}}, afresh: true, want: []int64{600, 2}},
		"forks that were not read":        {family: []relative{{0, 600, 200, 600, 1}, {1, 600, unread, 0, 0}, {1, 650, unread, 0, 0}}, want: []int64{600, 0, 50}},
		"none was read":                   {family: []relative{{0, 600, unread, 0, 0}, {1, 600, unread, 0, 0}}, want: []int64{600, 0}},
		"the parent left before its turn": {family: []relative{{0, 600, 0, 0, 0}, {1, 600, 300, 600, 1}, {1, 600, unread, 0, 0}}, want: []int64{0, 600, 0}},
		"a worker forks":                  {family: []relative{{0, 10, 10, 10, 10}, {1, 600, 70, 600, 1}, {2, 600, 70, 600, 1}}, want: []int64{10, 590, 1}},
		"the parent has freed them":       {family: []relative{{0, 10, 10, 10, 10}, {1, 600, 300, 600, 1}, {1, 600, 300, 600, 1}}, want: []int64{10, 300, 300}},
		"the same, with one unread":       {family: []relative{{0, 10, 10, 10, 10}, {1, 600, 300, 600, 1}, {1, 600, unread, 0, 0}}, want: []int64{10, 590, 0}},
		"the parent has rewritten them":   {family: []relative{{0, 600, 600, 600, 600}, {1, 600, 300, 600, 1}, {1, 600, 300, 600, 1}}, want: []int64{600, 300, 300}},
		"a stranger keeps the pages":      {family: []relative{{0, 600, unread, 0, 0}, {1, 600, 300, 600, 1}}, outside: 1, want: []int64{300}},
	} {
		const beyondPIDs = 1 << 30
		sizer, subjects := &Sizer{measurements: map[ID]measurement{}}, make([]Subject, len(c.family))
		footprint := func(r relative) Footprint { return Footprint{r.share * megabyte, r.whole * megabyte, r.own * megabyte} }
		sizer.footprint = func(pid int) (Footprint, bool) { return footprint(c.family[pid-beyondPIDs]), true }
		for i, r := range c.family {
			subjects[i].Process = &Process{ID: ID{PID: beyondPIDs + i}, RSS: r.rss * megabyte, Forked: i > 0, image: 7, Details: &Details{}}
			if r.parent > 0 {
				subjects[i].Parent = subjects[r.parent-1].Process
			}
			if r.share != unread {
				sizer.measurements[subjects[i].ID] = measurement{Footprint: footprint(r), rss: subjects[i].RSS, relatives: len(c.family) - c.outside - 1, at: time.Now().Add(-time.Second)}
			}
		}
		var budget Budget
		if c.afresh {
			budget.Time = time.Minute
		}
		var got []int64
		for _, size := range sizer.Measure(subjects[c.outside:], budget, true) {
			got = append(got, size.Bytes/megabyte)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

func TestAFamilyIsAProcessAndItsForks(t *testing.T) {
	var subjects []Subject
	for i, p := range []Process{{image: 2}, {image: 1}, {image: 2, Forked: true}, {image: 1}, {image: 3, Forked: true}} {
		p.PID, p.RSS = i+1, small
		subjects = append(subjects, Subject{Process: &p})
	}
	if got, want := findFamilies(subjects), []family{{1}, {3}, {0, 2}, {4}}; !slices.EqualFunc(got, want, slices.Equal) {
		t.Error(got)
	}
}
