package proctable

import "sync"

// countSharedPagesOnce is the one rule for forks: a fork counts what it owns, or what it has over the process
// that it shares its pages with, whichever is more. No birth or death of a fork changes the sum of such sizes.
func countSharedPagesOnce(subjects []Subject, footprintOf func(*Process) Footprint, sizes []Size) {
	eldest := sync.OnceValue(func() map[uint64]*Process { return eldestOfEachImage(subjects, footprintOf) })
	for i, s := range subjects {
		if !s.Forked {
			continue
		}
		origin := s.Parent
		if origin == nil || origin.image != s.image || footprintOf(origin).Whole == 0 {
			origin = eldest()[s.image] // its parent has exited, or become another program
		}
		if origin != nil && origin.ID != s.ID {
			own := footprintOf(s.Process)
			sizes[i].Bytes = max(own.Own, own.Whole-footprintOf(origin).Whole)
		}
	}
}

func eldestOfEachImage(subjects []Subject, footprintOf func(*Process) Footprint) map[uint64]*Process {
	eldest := map[uint64]*Process{}
	for _, s := range subjects {
		known := eldest[s.image]
		if (known == nil || s.Before(known.ID)) && footprintOf(s.Process).Whole > 0 {
			eldest[s.image] = s.Process
		}
	}
	return eldest
}
