package history

import (
	"slices"
	"time"

	"github.com/agtree/agtree/view"
)

// Jitter is how far two readings of one time can be apart, since times are converted between clocks.
const Jitter = 20 * time.Millisecond

// longestStop is how long before an agent's end a stop of it can still be the cause.
const longestStop = 2 * time.Minute

// withoutRepeats returns events oldest first, and each only once. One is recorded again while it lasts, and by a recorder that takes over.
func withoutRepeats(recorded []*view.HistoryEvent) []*view.HistoryEvent {
	type subject struct {
		kind    view.HistoryKind
		id      view.ID
		problem string
	}
	slices.SortStableFunc(recorded, func(a, b *view.HistoryEvent) int { return a.Time.Compare(b.Time.Time) })
	events, latest := []*view.HistoryEvent{}, map[subject]*view.HistoryEvent{}
	for _, e := range recorded {
		about := subject{e.Kind, e.ID, e.Problem}
		if earlier := latest[about]; earlier != nil && isRepeat(e, earlier) {
			merge(earlier, e)
			continue
		}
		latest[about] = e
		events = append(events, e)
	}
	return events
}

// isRepeat is given two events of one kind, about one process.
func isRepeat(e, earlier *view.HistoryEvent) bool {
	switch e.Kind {
	case view.HistoryStop:
		return false
	case view.HistoryJob:
		return true
	}
	// A recorder that takes over cannot know when a problem or a wait began.
	goesOn := earlier.Unfinished && e.Time.Sub(earlier.End()) < RewriteEvery
	return goesOn || e.Time.Sub(earlier.Time.Time) <= Jitter
}

// merge keeps the earlier start, the most that either has counted, and the rest of the one that has seen more.
func merge(into, repeat *view.HistoryEvent) {
	first := *into
	hasSeenMore := repeat.End().After(first.End()) || !repeat.Unfinished || repeat.LeftRunning
	if first.Unfinished && hasSeenMore {
		*into = *repeat
		into.Time, into.Millis = first.Time, repeat.End().Sub(first.Time.Time).Milliseconds()
	}
	into.Peak, into.CPU = max(first.Peak, repeat.Peak), max(first.CPU, repeat.CPU)
}

// explainEnding says who has stopped an agent, which only the agtree that did it has recorded.
func explainEnding(s *view.Span) {
	last := slices.IndexFunc(s.Events, func(e *view.HistoryEvent) bool { return e.Kind == view.HistoryEnded })
	if last < 0 {
		return
	}
	ended := s.Events[last]
	for _, stop := range s.Events {
		if before := ended.Time.Sub(stop.Time.Time); s.IsStopOfAgent(stop) && before >= 0 && before < longestStop {
			ended.Ending, ended.Cause = view.EndedByStop, stop.Cause
			ended.ByAgent, ended.Reason = stop.ByAgent, stop.Reason
		}
	}
}
