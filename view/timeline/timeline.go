// Package timeline retells recorded history in as many lines as there is room for.
//
// Its one rule: what it leaves out is what matters least, and it says how much that is.
package timeline

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// Everything is the room in which nothing is left out or summed up.
const Everything = math.MaxInt32

// These are how many lines a story takes before its entries: a gap and a title, and also two curves.
const briefHead, fullHead = 2, 4

// Timeline is some spans, retold.
type Timeline struct {
	// Stories are in the order of their spans.
	Stories []*Story
	// HasCurves means that there is room to draw each story's memory and CPU.
	HasCurves bool
	// Omission says what is left out, if anything is.
	Omission string
	// layout is that of the entries' times.
	layout string
}

// Story is one span, with the entries to show, oldest first.
type Story struct {
	*view.Span
	Entries []Entry
	isShown bool
}

// Entry is one line of a story. It stands for one event, or for several that are alike.
type Entry struct {
	Time time.Time
	Text string
	Tone view.Tone

	importance importance
	lasted     time.Duration
}

// Retell fits the spans of the time until some moment into a number of lines.
func Retell(spans []*view.Span, until time.Time, room int) *Timeline {
	t := &Timeline{HasCurves: fullHead*len(spans) <= room/2}
	head := briefHead
	if t.HasCurves {
		head = fullHead
	}
	return t.retell(spans, until, room, head)
}

// Entries is Retell for one span, whose title is shown elsewhere.
func Entries(span *view.Span, until time.Time, room int) *Timeline {
	return new(Timeline).retell([]*view.Span{span}, until, room, 0)
}

func (t *Timeline) retell(spans []*view.Span, until time.Time, room, head int) *Timeline {
	lines := 0
	for _, s := range spans {
		lines += head + len(s.Events)
	}
	t.layout = layoutFor(spans, room)
	for _, s := range spans {
		entries := entriesOf(s, lines > room, t.Clock)
		if isLostFromSight(s, until) {
			lastSeen := Entry{Time: s.To.Time, Text: "last seen; no ending was recorded", Tone: view.Faint, importance: outline}
			entries = append(entries, lastSeen)
		}
		t.Stories = append(t.Stories, &Story{Span: s, Entries: entries})
	}
	t.keepWhatMatters(room, head)
	return t
}

// isLostFromSight is for an agent whose records break off, as they do when nothing records.
func isLostFromSight(s *view.Span, until time.Time) bool {
	const longestWithoutRecord = 2 * time.Minute
	hasEnded := slices.ContainsFunc(s.Events, func(e *view.HistoryEvent) bool { return e.Kind == view.HistoryEnded })
	return !s.Gone && !hasEnded && until.Sub(s.To.Time) > longestWithoutRecord
}

// Clock writes the time of an entry.
func (t *Timeline) Clock(at time.Time) string { return at.Local().Format(t.layout) }

func layoutFor(spans []*view.Span, room int) string {
	layout := "15:04"
	if room == Everything {
		layout = time.TimeOnly
	}
	from, to := view.Extent(spans)
	for _, s := range spans {
		if len(s.Events) > 0 && s.Events[0].Time.Before(from) {
			from = s.Events[0].Time.Time
		}
	}
	if to.Sub(from) >= 24*time.Hour {
		return "Jan _2 " + layout
	}
	return layout
}

// keepWhatMatters gives up to half of the room to the heads of the first stories, and the rest to the most important entries of any.
func (t *Timeline) keepWhatMatters(room, head int) {
	type candidate struct {
		Entry
		story *Story
	}
	var candidates []candidate
	for i, s := range t.Stories {
		s.isShown = i == 0 || (i+1)*head <= room/2
		for _, entry := range s.Entries {
			candidates = append(candidates, candidate{entry, s})
		}
		s.Entries = nil
	}
	room -= head * t.countShown()
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.importance, a.importance), cmp.Compare(b.lasted, a.lasted))
	})
	omitted := 0
	for _, c := range candidates {
		cost := 1
		if !c.story.isShown {
			cost += head
		}
		if cost > room {
			omitted++
			continue
		}
		room -= cost
		c.story.isShown, c.story.Entries = true, append(c.story.Entries, c.Entry)
	}
	for _, s := range t.Stories {
		if !s.isShown && head <= room {
			s.isShown, room = true, room-head
		}
		slices.SortStableFunc(s.Entries, func(a, b Entry) int { return a.Time.Compare(b.Time) })
	}
	t.Omission = text.Join(" and ", countIfAny(len(t.Stories)-t.countShown(), "more agent"), countIfAny(omitted, "more line"))
	t.Stories = slices.DeleteFunc(t.Stories, func(s *Story) bool { return !s.isShown })
}

func (t *Timeline) countShown() (shown int) {
	for _, s := range t.Stories {
		if s.isShown {
			shown++
		}
	}
	return shown
}

// Tally counts a story's prompts and jobs, whether or not they are shown.
func (s *Story) Tally() string {
	counts := map[view.HistoryKind]int{}
	for _, e := range s.Events {
		counts[e.Kind]++
	}
	tally := text.Join(", ", countIfAny(counts[view.HistoryPrompt], "prompt"), countIfAny(counts[view.HistoryJob]+s.OmittedJobs, "job"))
	if s.OmittedJobs > 0 {
		return tally + ", of which " + text.Count(s.OmittedJobs, "job") + " came too fast to record"
	}
	return tally
}

func countIfAny(n int, noun string) string {
	if n == 0 {
		return ""
	}
	return text.Count(n, noun)
}
