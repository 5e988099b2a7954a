package proctable

import (
	"cmp"
	"slices"
	"time"
)

// families groups the large processes that share an image, by their place in loads. All but the first of each are forks.
func families(loads []Load) (all [][]int) {
	var large []int
	for i, l := range loads {
		if l.RSS >= small {
			large = append(large, i)
		}
	}
	slices.SortFunc(large, func(i, j int) int {
		a, b := loads[i], loads[j]
		return cmp.Or(cmp.Compare(a.image, b.image), cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID))
	})
	for len(large) > 0 {
		n := 1
		for n < len(large) && loads[large[n]].Forked && loads[large[n]].image == loads[large[0]].image {
			n++
		}
		all, large = append(all, large[:n]), large[n:]
	}
	return all
}

// reconcile mends the sizes of a family whose shares do not add up. They do only if all were read while no fork came
// or went: one that comes takes a share that nobody counts, and one that goes leaves its share to be counted again.
func (s *Scale) reconcile(family []int, loads []Load, sizes []Size) {
	firm := s.firmSizes(family, loads)
	var shares, floor int64
	isRead := true
	for at, i := range family {
		isRead = isRead && s.weights[loads[i].ID].holdsFor(loads[i], time.Time{})
		shares, floor = shares+sizes[i].Bytes, floor+firm[at]
	}
	hasLeft := func(i int) bool { return sizes[i].IsRead && !loads[i].keepsImage() }
	if isRead && (shares > floor || isNear(shares, floor)) && (len(family) == 1 || !slices.ContainsFunc(family, hasLeft)) {
		return
	}
	for at, i := range family {
		sizes[i].IsEstimate = sizes[i].IsEstimate || !isNear(sizes[i].Bytes, firm[at])
		sizes[i].Bytes = firm[at]
	}
}

// firmSizes gives each of a family its own pages, and the shared ones to the first that has the most of them. No birth or death changes that sum.
func (s *Scale) firmSizes(family []int, loads []Load) []int64 {
	firm, holder := make([]int64, len(family)), 0
	var most int64
	for at, i := range family {
		own, shared := s.split(loads[i])
		if firm[at] = own; shared > most && !isNear(shared, most) {
			holder, most = at, shared
		}
	}
	firm[holder] += most
	return firm
}

// split returns what a process owns, and what it shares beyond all that its parent could hold.
// A fork that was never read is taken to own what it has over its parent.
func (s *Scale) split(l Load) (own, shared int64) {
	var inherited int64
	if l.Parent != nil && l.Parent.image == l.image {
		if w, known := s.weights[l.Parent.ID]; !known || w.Whole > 0 { // or else it has exited
			inherited = max(l.Parent.RSS, w.Whole)
		}
	}
	switch w, known := s.weights[l.ID]; {
	case known:
		own = w.grown(w.Own, l)
		return own, max(w.grown(w.Whole, l)-own-inherited, 0)
	case inherited > 0:
		return max(l.RSS-inherited, 0), 0
	}
	return 0, l.RSS
}

// keepsImage reports whether it has neither exec'd nor begun to exit since it was listed.
func (p *Process) keepsImage() bool {
	now, err := Read(p.PID)
	return err == nil && now.ID == p.ID && now.image == p.image
}
