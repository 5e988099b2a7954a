package proctable

import (
	"cmp"
	"slices"
	"time"
)

// A family is a large process and its forks, eldest first, by their places among the subjects.
type family []int

// findFamilies also tells each subject how many relatives it has.
func findFamilies(subjects []Subject) (all []family) {
	var large []int
	for i, s := range subjects {
		if s.RSS >= small {
			large = append(large, i)
		}
	}
	slices.SortFunc(large, func(i, j int) int {
		a, b := subjects[i], subjects[j]
		return cmp.Or(cmp.Compare(a.image, b.image), cmp.Compare(a.Start, b.Start), cmp.Compare(a.PID, b.PID))
	})
	for len(large) > 0 {
		n := 1
		for n < len(large) && subjects[large[n]].Forked && subjects[large[n]].image == subjects[large[0]].image {
			n++
		}
		for _, i := range large[:n] {
			subjects[i].relatives = n - 1
		}
		all, large = append(all, large[:n]), large[n:]
	}
	return all
}

// mendSizes replaces a family's shares by estimates, unless they add up. They do only if no fork came or went while
// they were read: one that comes takes a share that nobody counts, and one that goes leaves its share to be counted again.
func (s *Sizer) mendSizes(f family, subjects []Subject, sizes []Size) {
	estimates := s.estimate(f, subjects)
	var sumOfShares, least int64
	for place, i := range f {
		sumOfShares += sizes[i].Bytes
		least += estimates[place]
	}
	noneHasCome := sumOfShares > least || isNear(sumOfShares, least)
	if noneHasCome && s.wasReadWhole(f, subjects, sizes) {
		return
	}
	for place, i := range f {
		sizes[i].IsEstimate = sizes[i].IsEstimate || !isNear(sizes[i].Bytes, estimates[place])
		sizes[i].Bytes = estimates[place]
	}
}

// estimate is the one rule for forks: each counts what it owns, or what it has over the largest of its elders,
// whichever is more. That can be too little, but no birth or death makes it count shared pages twice.
func (s *Sizer) estimate(f family, subjects []Subject) []int64 {
	var largestElder int64
	if eldest := subjects[f[0]]; eldest.Forked && eldest.Parent != nil && eldest.Parent.image == eldest.image {
		largestElder = s.footprintOf(eldest.Parent).Whole
	}
	estimates := make([]int64, len(f))
	for place, i := range f {
		footprint := s.footprintOf(subjects[i].Process)
		estimates[place] = max(footprint.Own, footprint.Whole-largestElder)
		largestElder = max(largestElder, footprint.Whole)
	}
	return estimates
}

// wasReadWhole reports whether each of a family has a reading that holds, and none has left since it was listed.
func (s *Sizer) wasReadWhole(f family, subjects []Subject, sizes []Size) bool {
	for _, i := range f {
		if !s.measurements[subjects[i].ID].holdsFor(subjects[i], time.Time{}) {
			return false
		}
	}
	hasLeft := func(i int) bool { return sizes[i].IsRead && !subjects[i].keepsImage() }
	return len(f) == 1 || !slices.ContainsFunc(f, hasLeft)
}

// keepsImage reports whether it has neither exec'd nor begun to exit since it was listed.
func (p *Process) keepsImage() bool {
	now, err := Read(p.PID)
	return err == nil && now.ID == p.ID && now.image == p.image
}
