package shortage

import (
	"slices"
	"time"
)

// Sample is an amount of memory at one time, on the boot clock.
type Sample struct {
	At    time.Duration
	Bytes int64
}

// Series are samples, the oldest first. Each holds until the next.
type Series []Sample

// With returns the series with one more sample. Of those before the last half minute it keeps only the latest.
func (s Series) With(next Sample) Series {
	return append(s[s.index(next.At-Window):], next)
}

// Last returns the newest sample, or the zero one.
func (s Series) Last() Sample {
	if len(s) == 0 {
		return Sample{}
	}
	return s[len(s)-1]
}

// at returns the sample that held at a time. For a time before them all, it is the first.
func (s Series) at(t time.Duration) Sample {
	if len(s) == 0 {
		return Sample{}
	}
	return s[s.index(t)]
}

func (s Series) index(t time.Duration) int {
	next := slices.IndexFunc(s, func(sample Sample) bool { return sample.At > t })
	if next < 0 {
		next = len(s)
	}
	return max(next-1, 0)
}

// change is how much an amount has moved, and in what time.
type change struct {
	bytes int64
	over  time.Duration
}

// perSecond is 0 for a change that took no time.
func (c change) perSecond() int64 {
	if c.over <= 0 {
		return 0
	}
	return int64(float64(c.bytes) / c.over.Seconds())
}

// usesUp reports whether a loss, if it went on, would take all of an amount within a time.
func (c change) usesUp(amount int64, within time.Duration) bool {
	return c.bytes > 0 && float64(c.perSecond())*within.Seconds() > float64(amount)
}
