package ui

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

type historyMsg []*view.Span

func (m *console) fetchHistory() tea.Msg {
	spans, err := m.Engine.History(m.ctx, time.Now().Add(-24*time.Hour), time.Now())
	if err != nil {
		return noticeMsg("Cannot read the history: " + err.Error())
	}
	return historyMsg(append([]*view.Span{}, spans...))
}

func (m *console) historyLines(width int) (lines []string) {
	const mostShown = 200
	t, spans := m.theme, m.page.spans
	if len(spans) == 0 {
		if spans == nil {
			return nil
		}
		return m.typeset([]paragraph{{span: span{t.faint, view.NothingRecorded}}}, width, 0)
	}
	from, to := view.Extent(spans)
	steps := max(width/3, 1)
	lines = append(lines, t.line(width).add(t.faint, view.DescribeExtent(spans)).String())
	for _, s := range spans[:min(len(spans), mostShown)] {
		memory, load := s.Curves(from, to, steps)
		title := t.line(width).add(t.title, s.Title).add(t.plain, "  "+text.Path(s.Cwd, m.home)).add(t.calm, "  "+s.Branch)
		if s.Gone {
			title.add(t.warn, "  leftovers")
		}
		peak := t.line(width).add(t.faint, "  memory ").add(t.accent, text.Curve(memory, t.spark)).add(t.plain, "  "+s.DescribePeak())
		used := t.line(width).add(t.faint, "  CPU    ").add(t.good, text.Curve(load, t.spark)).add(t.plain, "  "+s.DescribeCPU())
		lines = append(lines, "", title.String(), peak.String(), used.String())
	}
	return lines
}
