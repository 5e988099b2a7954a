package stops

import (
	"fmt"
	"slices"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/view"
)

const (
	barWidth, mostResults = 10, 2
	// How long a result stays on screen. The log keeps it.
	successLife, failureLife = 12 * time.Second, time.Minute
)

type result struct {
	*view.Report
	until time.Time
}

func (m *Model) addResult(r *view.Report) {
	life := failureLife
	if r.Outcome == view.Stopped || r.Outcome == view.Applied {
		life = successLife
	}
	m.results = append(m.results[max(0, len(m.results)-mostResults+1):], result{r, m.State.Now().Add(life)})
}

// DismissResults takes them off the screen.
func (m *Model) DismissResults() { m.results = nil }

// PendingLines returns the countdown, or the question with its cautions.
func (m *Model) PendingLines(width int) []string {
	const answer = "? y/n"
	t, o := m.State.Theme, m.pending
	if o == nil {
		return nil
	}
	asking, doing := o.verbs()
	l := t.Line(width).Cell(1)
	if !m.isAsking {
		left := max(m.due.Sub(m.State.Now()), 0)
		clock := append(t.Meter(barWidth, t.Caution, float64(left)/float64(Countdown)), t.Strong.Of(fmt.Sprintf(" %.1fs", left.Seconds())))
		l.Within(l.Room()-t.Width(clock...)-len(" in "), (t.Caution + t.Strong).Of(doing+" "+o.Plan.Title))
		return []string{l.Add("", " in ").Spans(clock...).String()}
	}
	question := asking + " " + o.Plan.Title
	if o.Control.Action != view.Signal && o.Control.Action != view.Renice { // which may reach less than the plan's whole tree
		question += " (" + o.Plan.Summary() + ")"
	}
	l.Within(l.Room()-len(answer), (t.Caution+t.Strong).Of(question)).Add(t.Strong, answer)
	return append([]string{l.String()}, t.Typeset(CautionParagraphs(t, o), width, 1)...)
}

// CautionParagraphs returns one for each caution of an order.
func CautionParagraphs(t *draw.Theme, o *Order) (paragraphs []draw.Paragraph) {
	for _, caution := range o.Cautions() {
		paragraphs = append(paragraphs, t.Caution.Says("Careful: "+caution+"."))
	}
	return paragraphs
}

// ProgressLines returns the ladder of each stop under way, and then the recent results, the latest first.
func (m *Model) ProgressLines(width int) (lines []string) {
	t := m.State.Theme
	for _, r := range slices.Backward(m.running) {
		lines = append(lines, m.ladder(r, width))
	}
	for _, r := range slices.Backward(m.results) {
		if m.State.Now().After(r.until) {
			continue
		}
		l := t.Line(width).Cell(1)
		DrawResult(t, l, r.Report)
		lines = append(lines, l.String())
		for _, note := range r.Notes {
			lines = append(lines, t.Typeset([]draw.Paragraph{t.Muted.Says(note)}, width, 2)...)
		}
	}
	return lines
}

func (m *Model) ladder(r *running, width int) string {
	const barFrom, allRungsFrom, leastTitle = 120, 72, 8
	t, p := m.State.Theme, *r.progress.Load()
	now, current := m.State.Now(), t.Caution+t.Strong
	var rungs []draw.Span
	if p.Rung == 0 {
		rungs = []draw.Span{current.Of("  " + t.IsStopping + " sent; its host has yet to answer")}
	}
	for rung := view.Cancel; p.Rung != 0 && rung <= view.Kill; rung++ {
		switch {
		case rung == p.Rung:
			rungs = append(rungs, current.Of("  "+t.IsStopping+" "+rung.String()+" "))
			if width >= barFrom {
				rungs = append(rungs, t.Meter(barWidth, t.Caution, float64(p.Elapsed(now))/float64(max(p.Allowed, 1)))...)
				rungs = append(rungs, t.Plain.Of(" "))
			}
			rungs = append(rungs, t.Plain.Of(p.Describe(now)))
		case width < allRungsFrom:
		case rung < p.Rung:
			rungs = append(rungs, t.Success.Of("  "+t.IsDone+" "+rung.String()))
		default:
			rungs = append(rungs, t.Muted.Of("  "+t.Dot+" "+rung.String()))
		}
	}
	l := t.Line(width).Cell(1)
	return l.Within(max(l.Room()-t.Width(rungs...), leastTitle), t.Strong.Of("Stopping "+r.title)).Spans(rungs...).String()
}

// DrawResult adds how a change has ended.
func DrawResult(t *draw.Theme, l *draw.Line, r *view.Report) {
	outcome, account := t.Problem.Of(t.Failed+" Survivors of "+r.Target), r.Summary()
	switch r.Outcome {
	case view.Stopped:
		outcome = t.Success.Of(t.IsDone + " Stopped " + r.Target)
	case view.Applied:
		outcome = t.Success.Of(t.IsDone + " " + r.Target)
	case view.Failed:
		outcome = t.Problem.Of(t.Failed + " " + r.Target)
	case view.Unfinished:
		outcome, account = t.Caution.Of(t.IsStopping+" Unfinished "+r.Target), r.Account()
	}
	l.Within(max(l.Room()-t.Cells(account)-2, l.Room()/2), outcome).Add(t.Plain, ": "+account)
}

// EntryLines returns the first processes of a report, with the fate of each.
func EntryLines(t *draw.Theme, r *view.Report, width, most int) (lines []string) {
	entries, omitted := r.Rows(most)
	for _, e := range entries {
		l := t.Line(width).Add(t.Tone(e.Tone), fmt.Sprintf("   %-8s", e.Fate)).Add(t.Muted, fmt.Sprintf("%7s  ", e.PID))
		l.Within(width/2, t.Plain.Of(e.Command)).Add(t.Muted, "  "+text.Join(" ", e.Signals, e.Detail))
		lines = append(lines, l.String())
	}
	if omitted > 0 {
		lines = append(lines, t.Line(width).Add(t.Muted, fmt.Sprintf("   and %d more", omitted)).String())
	}
	return lines
}
