// Package shortage decides whether memory is about to run out, and what is the cause.
//
// Its one rule: a decision is a function of samples. Large is not runaway: only growth counts.
package shortage

import "time"

const (
	// Window is how far back samples count.
	Window = 30 * time.Second
	// LongestUnwatched is the most time between two samples, however much is left.
	LongestUnwatched = 5 * time.Second
	// present is the time over which the present rate is measured, and instant is that time when memory goes very fast.
	present, instant = 5 * time.Second, 300 * time.Millisecond
	// leakSpan is the time in which a command must have grown to count as one that still leaks.
	leakSpan = 2 * time.Second
	// lastMoment is the time left at which memory is short, however much there is. Any more would take builds that fit.
	lastMoment = time.Second
	// scarceShare is the part of a pool, a tenth, under which a slower fall makes it short.
	scarceShare = 10
)

// Pool is memory that can run out: the machine's, or what a cgroup's limit allows. Swap and reclaimable cache count as available.
type Pool struct {
	Total     int64
	Available Series
}

// Left is what is available now.
func (p Pool) Left() int64 { return p.Available.Last().Bytes }

func (p Pool) now() time.Duration { return p.Available.Last().At }

// lossSince returns how much less is available than at an earlier time.
func (p Pool) lossSince(t time.Duration) change {
	then := p.Available.at(t)
	return change{then.Bytes - p.Left(), p.now() - then.At}
}

func (p Pool) lossOver(span time.Duration) change { return p.lossSince(p.now() - span) }

// fall returns how much less is available than at the best moment of the last half minute, or of as much of that as was seen.
func (p Pool) fall() change {
	fall := p.lossOver(Window)
	for _, sample := range p.Available {
		fall.bytes = max(fall.bytes, sample.Bytes-p.Left())
	}
	return fall
}

// IsShort reports whether the memory will be gone in a moment, or is under a tenth and will be gone within a minute.
func (p Pool) IsShort() bool { return p.isAboutToEnd() || p.isDwindling() }

func (p Pool) isAboutToEnd() bool { return p.lossOver(instant).usesUp(p.Left(), lastMoment) }

// isDwindling asks the last half minute to agree with the present, or on a full machine each new command would be a shortage.
func (p Pool) isDwindling() bool {
	if p.Left() >= p.Total/scarceShare {
		return false
	}
	return p.lossOver(present).usesUp(p.Left(), time.Minute) && p.fall().usesUp(p.Left(), time.Minute)
}

// MayGetShort reports whether it is time to follow who grows, so that the cause is known once memory is short.
func (p Pool) MayGetShort() bool {
	if p.IsScarceAndNew() {
		return true
	}
	return p.lossOver(instant).usesUp(p.Left(), 10*lastMoment) || p.fall().usesUp(p.Left(), 2*time.Minute)
}

// IsScarceAndNew reports whether little is left, and too little has been seen to tell whether that is falling.
func (p Pool) IsScarceAndNew() bool {
	return p.Left() < p.Total/(scarceShare-2) && p.lossOver(Window).over < time.Second
}

// CheckAgainIn returns how long the pool may go unwatched, which is as long as the fastest program would take to fill it.
func (p Pool) CheckAgainIn() time.Duration {
	const soonest = 100 * time.Millisecond
	const fastestPerSecond = 6 << 30
	if p.MayGetShort() {
		return soonest
	}
	lasts := time.Duration(float64(p.Left()) / fastestPerSecond * float64(time.Second))
	return min(max(lasts, soonest), LongestUnwatched)
}
