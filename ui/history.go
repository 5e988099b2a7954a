package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/timeline"
)

// historyRoom is how many lines the page has at most.
const historyRoom = 400

// historyMsg is the spans of the last day, and what there is room to tell of them.
type historyMsg struct {
	spans []*view.Span
	told  *timeline.Timeline
}

func retell(spans []*view.Span) historyMsg {
	return historyMsg{spans, timeline.Retell(spans, time.Now(), historyRoom)}
}

func (m *console) fetchHistory() tea.Msg {
	spans, err := m.Engine.History(m.ctx, time.Now().Add(-24*time.Hour), time.Now())
	if err != nil {
		return noticeMsg("Cannot read the history: " + err.Error())
	}
	return retell(spans)
}

func (m *console) historyLines(width int) (lines []string) {
	t := m.theme
	spans, told := m.page.history.spans, m.page.history.told
	if told == nil {
		return nil
	}
	if len(spans) == 0 {
		return m.typeset([]paragraph{{span: span{t.faint, view.NothingRecorded}}}, width, 0)
	}
	from, to := view.Extent(spans)
	steps := max(width/3, 1)
	lines = append(lines, t.line(width).add(t.faint, view.DescribeExtent(spans)).String())
	for _, s := range told.Stories {
		memory, load := s.Curves(from, to, steps)
		title := t.line(width).add(t.title, s.Title).add(t.plain, "  "+text.Path(s.Cwd, m.home)).add(t.calm, "  "+s.Branch)
		if s.Gone {
			title.add(t.warn, "  leftovers")
		}
		peak := t.line(width).add(t.faint, "  memory ").add(t.accent, text.Curve(memory, t.spark)).add(t.plain, "  "+s.DescribePeak())
		used := t.line(width).add(t.faint, "  CPU    ").add(t.good, text.Curve(load, t.spark))
		used.add(t.plain, "  "+text.Join("; ", s.DescribeCPU(), s.Tally()))
		lines = append(lines, "", title.String(), peak.String(), used.String())
		for _, entry := range s.Entries {
			lines = append(lines, t.line(width).add(t.faint, "  "+told.Clock(entry.Time)+"  ").add(t.tone(entry.Tone), entry.Text).String())
		}
	}
	if told.Omission != "" {
		lines = append(lines, "", t.line(width).add(t.faint, "`agtree history --all` shows "+told.Omission+".").String())
	}
	return lines
}
