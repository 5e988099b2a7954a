package ui

import (
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

// problemsOf returns those that a row shows: its job's, those of all that it stands for, or all of an agent's.
func (t *table) problemsOf(r *row) (problems []*view.Problem) {
	switch {
	case r.ghost || r.kind == headingRow:
		return nil
	case r.kind == agentRow:
		return t.problems.OfAgent(r.agent.ID)
	case r.kind == processRow:
		return t.problems.OfJob(r.process.ID)
	}
	met := map[*view.Problem]bool{}
	for _, member := range r.below {
		for _, p := range t.problemsOf(member) {
			if !met[p] {
				met[p] = true
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// problemParagraphs say in the detail what is wrong with a row.
func (m *console) problemParagraphs(r *row) (paragraphs []paragraph) {
	const most = 3
	problems := view.WithoutOwnWords(m.table.problemsOf(r))
	for _, p := range problems[:min(len(problems), most)] {
		paragraphs = append(paragraphs, paragraph{span: span{m.theme.tone(view.Bad), p.Summary}})
	}
	if len(problems) > most {
		paragraphs = append(paragraphs, paragraph{span: span{m.theme.faint, "and " + text.Count(len(problems)-most, "more problem")}})
	}
	return paragraphs
}
