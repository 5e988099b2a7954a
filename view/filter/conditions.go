package filter

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/view"
)

// These are what the words ask of a subject.

func isMarked(mark view.Mark) subjectTest { return func(s *Subject) bool { return s.Mark == mark } }

// isJudged goes by an agent's verdict, and by any other process's mark.
func isJudged(verdict view.Verdict) subjectTest {
	return func(s *Subject) bool {
		if s.IsAgent() {
			return s.Agent.Verdict == verdict
		}
		return string(s.Mark) == string(verdict)
	}
}

func says(status string) subjectTest {
	return func(s *Subject) bool { return s.Agent != nil && s.Agent.Status == status }
}

func (m matcher) isMine(_ term, s *Subject) bool {
	return s.Mine && (s.Mark != view.MarkService || m.Names(service))
}

func (matcher) isOfKind(t term, s *Subject) bool {
	return fits(t.value, s.kind()) || fits(t.value, strings.TrimSuffix(s.kind(), "-daemon"))
}

func (m matcher) isInFolder(t term, s *Subject) bool {
	return holdsFolder(t.folder.on(m.listing, s.Host), s.Cwd)
}

func (m matcher) isOnHost(t term, s *Subject) bool {
	return fits(t.value, cmp.Or(s.Host, m.listing.Host, view.Local))
}

func (m matcher) hasPort(t term, s *Subject) bool {
	return slices.ContainsFunc(s.Ports, func(port int) bool {
		if m.purpose == Typing {
			return strings.HasPrefix(strconv.Itoa(port), t.value)
		}
		return strconv.Itoa(port) == t.value
	})
}

func ageOf(l *view.Listing, s *Subject) float64 { return l.Time.Sub(s.Started.Time).Seconds() }

func quietTimeOf(l *view.Listing, s *Subject) float64 {
	if s.QuietSince.IsZero() {
		return 0
	}
	return max(l.Time.Sub(s.QuietSince.Time).Seconds(), 0)
}

func memoryOf(_ *view.Listing, s *Subject) float64 {
	if s.IsAgent() {
		return float64(s.Agent.TotalMemory)
	}
	return float64(s.Memory)
}

func percentOf(_ *view.Listing, s *Subject) float64 {
	if s.IsAgent() {
		return 100 * float64(s.Agent.TotalLoad)
	}
	return 100 * float64(s.Load)
}
