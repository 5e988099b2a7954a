package view

import "github.com/agtree/agtree/internal/text"

// Tally is a sum of memory. Estimated is how far off that could be.
type Tally struct{ Bytes, Estimated int64 }

// TallyOf returns that of one process. An estimate can be too low, by up to its RSS.
func TallyOf(bytes, rss int64, isEstimate bool) Tally {
	if isEstimate {
		return Tally{bytes, max(bytes, rss)}
	}
	return Tally{Bytes: bytes}
}

// Add counts more in.
func (t *Tally) Add(more Tally) {
	t.Bytes += more.Bytes
	t.Estimated += more.Estimated
}

// IsEstimate reports whether so much of it is estimated that the figure could be visibly off.
func (t Tally) IsEstimate() bool { return t.Estimated > t.Bytes/20 }

func (t Tally) String() string { return Size(t.Bytes, t.IsEstimate()) }

// Size writes an amount of memory, with a ~ before an estimate.
func Size(bytes int64, isEstimate bool) string {
	if isEstimate {
		return "~" + text.Size(bytes)
	}
	return text.Size(bytes)
}

// Tally returns the memory of all of some trees.
func (t Trees) Tally() (sum Tally) {
	for _, p := range t {
		sum.Add(TallyOf(p.Memory, p.RSS, p.MemEstimated))
	}
	return sum
}
