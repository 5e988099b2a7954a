package shortage

import (
	"slices"
	"time"

	"github.com/agtree/agtree/proctable"
)

// Command is processes that were started together, and are judged as one.
type Command struct {
	// Started is when its oldest living process did.
	Started time.Duration
	// Processes include those that have exited lately.
	Processes []Process
}

// Process is the memory that one process has had of its own. It has none before it starts and after it exits.
type Process struct {
	ID   proctable.ID
	Size Series
}

func (p Process) gainSince(t time.Duration) int64 { return p.Size.Last().Bytes - p.Size.at(t).Bytes }

func (c Command) gainSince(t time.Duration) (bytes int64) {
	for _, p := range c.Processes {
		bytes += p.gainSince(t)
	}
	return bytes
}

// Cause is the command that makes memory short.
type Cause struct {
	// Command is its index.
	Command int
	// Grown is what those of Growing have gained in the time Over, and PerSecond is their present rate.
	Grown, PerSecond int64
	Over             time.Duration
	// Growing are the processes that have a real part in the present loss.
	Growing []proctable.ID
}

// FindCause returns the command that has grown most in the last half minute, of those that make memory short now.
// Readings are the times at which all sizes were read, the oldest first.
func FindCause(p Pool, commands []Command, readings []time.Duration) (_ Cause, found bool) {
	if !p.IsShort() || len(readings) == 0 {
		return Cause{}, false
	}
	lately := beginningOfPresent(p, readings)
	loss := p.lossSince(lately)
	if !isEnoughToJudge(loss, p) {
		return Cause{}, false
	}
	var most int64
	index := 0
	for i, c := range commands {
		if blame := c.blame(p, readings); blame > most {
			most, index = blame, i
		}
	}
	if most == 0 || !explainsFall(most, p) {
		return Cause{}, false
	}
	c := commands[index]
	cause := c.describe(p.now(), c.countedSince(p, readings), lately)
	cause.Command = index
	return cause, len(cause.Growing) > 0
}

// blame is how much a command has grown, if it accounts for a third of the present loss.
// A steady leak that accounts for a third of the fall counts too, so that a brief burst beside it is not taken for the cause.
func (c Command) blame(p Pool, readings []time.Duration) int64 {
	lately, since := beginningOfPresent(p, readings), c.countedSince(p, readings)
	grown := c.gainSince(since)
	if c.gainSince(lately) >= p.lossSince(lately).bytes/3 {
		return grown
	}
	leak := change{c.gainSince(p.now() - leakSpan), leakSpan}
	leaked := min(grown, int64(float64(leak.perSecond())*(p.now()-since).Seconds()))
	if leaked < p.fall().bytes/3 {
		return 0
	}
	return leaked
}

// beginningOfPresent returns the reading from which on a loss is the present one.
func beginningOfPresent(p Pool, readings []time.Duration) time.Duration {
	span := present
	if p.isAboutToEnd() {
		span = instant
	}
	for _, at := range slices.Backward(readings) {
		if at <= p.now()-span {
			return at
		}
	}
	return readings[0]
}

// isEnoughToJudge is false for a loss that is less than a second of the slowest shortage, and so may be noise.
func isEnoughToJudge(loss change, p Pool) bool { return loss.bytes > p.Left()/60 }

// explainsFall also takes growth that is large in itself, and more than is left. Some of the fall may be over,
// as when an editor has just opened.
func explainsFall(grown int64, p Pool) bool {
	return grown >= p.fall().bytes/3 || grown >= max(p.Left(), p.Total/scarceShare)
}

// countedSince is half a minute ago at the earliest. Of an older command, only what was seen counts: its young
// processes may have taken the place of others.
func (c Command) countedSince(p Pool, readings []time.Duration) time.Duration {
	earliest := p.now() - Window
	if c.Started >= earliest {
		return c.Started
	}
	return max(earliest, readings[0])
}

// describe has the figures of the processes that have lately gained at least a tenth as much as the one that has gained most.
func (c Command) describe(now, since, lately time.Duration) (cause Cause) {
	var most, gain int64
	for _, p := range c.Processes {
		most = max(most, p.gainSince(lately))
	}
	for _, p := range c.Processes {
		if most == 0 || p.gainSince(lately) < most/10 {
			continue
		}
		cause.Growing = append(cause.Growing, p.ID)
		cause.Grown += p.gainSince(since)
		cause.Over = max(cause.Over, now-max(since, p.Size[0].At))
		gain += p.gainSince(lately)
	}
	cause.PerSecond = change{gain, now - lately}.perSecond()
	return cause
}
