package rows

import (
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// Marker is the state of a row. It has a glyph and a word, so that colour never tells it alone.
type Marker struct {
	Glyph, Word string
	Style       draw.Style
}

// Span returns the glyph and the word.
func (m Marker) Span() draw.Span { return m.Style.Of(m.Glyph + " " + m.Word) }

// MarkerNamed returns the marker that has a word.
func MarkerNamed(t *draw.Theme, word string) Marker {
	switch word {
	case "live":
		return Marker{t.IsLive, word, t.Live}
	case "settled":
		return Marker{t.IsSettled, word, t.Settled}
	case "unknown":
		return Marker{t.IsUnknown, word, t.Muted}
	case "zombie":
		return Marker{t.IsZombie, word, t.Zombie}
	case "service":
		return Marker{t.IsService, word, t.Muted}
	case "leftover":
		return Marker{t.IsLeftover, word, t.Problem}
	case "suspect":
		return Marker{t.IsSuspect, word, t.Caution}
	case "spared":
		return Marker{t.IsSpared, word, t.Settled}
	case "paused":
		return Marker{t.IsPaused, word, t.Caution}
	case "stopping":
		return Marker{t.IsStopping, word, t.Caution}
	case "asks":
		return Marker{t.Asks, word, t.AttentionBadge}
	case "done":
		return Marker{t.IsDone, word, t.Attention}
	}
	return Marker{" ", word, t.Muted}
}

// MarkerOf returns that of a row.
func MarkerOf(s *state.State, r *Row) Marker {
	t, p := s.Theme, r.Process
	switch {
	case r.IsGhost:
		return markerOfGhost(s, r)
	case s.IsStale(r.Host()):
		return MarkerNamed(t, "unknown")
	case r.Kind == Thread:
		return MarkerNamed(t, string(r.Thread.Verdict))
	case p == nil:
		return MarkerNamed(t, "")
	case p.Zombie():
		return MarkerNamed(t, "zombie")
	}
	if rung, isStopping := s.Stops.Rung(p.ID); isStopping {
		marker := MarkerNamed(t, "stopping")
		if r.Kind != Agent && (rung == view.Term || rung == view.Kill) {
			marker.Word = rung.String()
		}
		return marker
	}
	switch {
	case p.Paused:
		return MarkerNamed(t, "paused")
	case r.IsAgent():
		return MarkerNamed(t, string(r.Agent.Verdict))
	case p.Spared && r.IsMember():
		return MarkerNamed(t, "spared")
	case p.Suspect():
		return MarkerNamed(t, "suspect")
	}
	return MarkerNamed(t, string(p.Mark))
}

func markerOfGhost(s *state.State, r *Row) Marker {
	switch t := s.Theme; {
	case r.Process != nil && s.IsStopping(r.Process.ID):
		return MarkerNamed(t, "stopping")
	case r.Process == nil || s.Detail != nil:
		return Marker{t.Dot, "gone", t.Muted}
	default:
		return Marker{t.IsDone, "exited", t.Muted}
	}
}

// IsAgent reports whether a row of any kind stands for a running agent.
func (r *Row) IsAgent() bool { return r.Agent != nil && r.Process != nil && r.Process.ID == r.Agent.ID }

// SayingOf returns what the agent or the thread of a row says, unless that cannot hold now.
func SayingOf(s *state.State, r *Row) view.Saying {
	switch {
	case r.IsGhost || s.IsStale(r.Host()):
	case r.Kind == Thread:
		return r.Thread.Saying
	case r.IsAgent() && !r.Agent.Paused && !s.IsStopping(r.Agent.ID):
		return r.Agent.Saying
	}
	return view.Saying{}
}

// StatusOf returns what a row's agent or thread is doing, and for how long.
func StatusOf(s *state.State, r *Row) draw.Span {
	t, saying := s.Theme, SayingOf(s, r)
	marker := MarkerNamed(t, saying.Status)
	switch {
	case r.IsAgent() && r.Agent.Abandoned && !r.IsGhost:
		return t.Problem.Of(" " + t.IsWrong + " abandoned")
	case saying.Status == "":
		return draw.Span{}
	case saying.Status == view.Waiting:
		marker = MarkerNamed(t, "asks")
	case saying.Status == view.Busy:
		marker.Style = t.Plain
	case r.IsAgent() && r.Agent.Done:
		marker = MarkerNamed(t, "done")
	}
	return marker.Style.Of(" " + text.Join(" ", marker.Glyph, marker.Word, CoarseAge(s, saying.StatusSince)) + " ")
}

// CoarseAge is how long ago something was, in its largest unit. It is "" for a time that is unknown.
func CoarseAge(s *state.State, at view.Time) string {
	if at.IsZero() {
		return ""
	}
	age := text.Age(s.Listing.Time.Sub(at.Time))
	return age[:strings.IndexAny(age, "smhd")+1]
}

// Request returns what an agent asks for, on one line on which its own line breaks show.
func Request(t *draw.Theme, saying view.Saying) string {
	return strings.ReplaceAll(strings.TrimSpace(saying.WaitingFor), "\n", " "+t.NewLine+" ")
}
