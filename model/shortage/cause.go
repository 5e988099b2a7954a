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
	// Grown is what it has gained in the time Over, and PerSecond is its present rate.
	Grown, PerSecond int64
	Over             time.Duration
	// Growing are the processes that have a real part in the present loss.
	Growing []proctable.ID
}

// FindCause returns the command that has grown most in the last half minute, of those that account for
// a third of the present loss. Readings are the times at which all sizes were read, the oldest first.
func FindCause(p Pool, commands []Command, readings []time.Duration) (cause Cause, found bool) {
	if !p.IsShort() || len(readings) == 0 {
		return cause, false
	}
	lately := beginningOfPresent(p, readings)
	loss := p.lossSince(lately)
	if !isEnoughToJudge(loss, p) {
		return cause, false
	}
	for i, c := range commands {
		gain := change{c.gainSince(lately), loss.over}
		if gain.bytes < loss.bytes/3 {
			continue
		}
		since := c.countedSince(p, readings)
		if grown := c.gainSince(since); grown > cause.Grown {
			cause = Cause{Command: i, Grown: grown, Over: p.now() - since, PerSecond: gain.perSecond()}
		}
	}
	if cause.Grown == 0 || !explainsFall(cause.Grown, p) {
		return Cause{}, false
	}
	cause.Growing = commands[cause.Command].growing(lately)
	return cause, true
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

// explainsFall also takes growth that would use up the rest if it happened again. Some of the fall may be over,
// as when an editor has just opened.
func explainsFall(grown int64, p Pool) bool { return grown >= p.fall().bytes/3 || grown >= p.Left() }

// countedSince is half a minute ago at the earliest. Of an older command, only what was seen counts: its young
// processes may have taken the place of others.
func (c Command) countedSince(p Pool, readings []time.Duration) time.Duration {
	earliest := p.now() - Window
	if c.Started >= earliest {
		return c.Started
	}
	return max(earliest, readings[0])
}

// growing returns the processes that have gained at least a tenth as much as the one that has gained most.
func (c Command) growing(since time.Duration) (ids []proctable.ID) {
	var most int64
	for _, p := range c.Processes {
		most = max(most, p.gainSince(since))
	}
	for _, p := range c.Processes {
		if p.gainSince(since) >= most/10 {
			ids = append(ids, p.ID)
		}
	}
	return ids
}
