package detail

import (
	"strings"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/rows"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
)

// needOf says what a row's agent needs of its user. It keeps the lines of a command that it asks to run.
func needOf(s *state.State, r *rows.Row) (paragraphs []draw.Paragraph) {
	t, saying := s.Theme, rows.SayingOf(s, r)
	age := rows.CoarseAge(s, saying.StatusSince)
	switch {
	case saying.Status == view.Waiting:
		if age != "" {
			age = ", and has waited " + age
		}
		paragraphs = append(paragraphs, t.Attention.Says(t.Asks+" It asks for you"+age))
		for line := range strings.Lines(saying.WaitingFor) {
			paragraphs = append(paragraphs, t.Strong.Says(strings.TrimRight(line, "\n")))
		}
	case saying.Status == view.Idle && r.IsAgent() && r.Agent.Done:
		if age != "" {
			age = " " + age + " ago"
		}
		paragraphs = append(paragraphs, t.Attention.Says(t.IsDone+" Its turn ended"+age), t.Plain.Says("You have not typed to it since."))
	}
	return paragraphs
}

// problemsOf returns the sentences of a row's first problems. In the view of problems it says what may be done about them.
func problemsOf(s *state.State, r *rows.Row, most int) (paragraphs []draw.Paragraph) {
	t, problems := s.Theme, rows.ProblemsOf(s, r)
	if r.Kind != rows.Problem && r.Kind != rows.Group {
		problems = view.WithoutOwnWords(problems)
	}
	for _, p := range problems[:min(len(problems), most)] {
		paragraphs = append(paragraphs, t.Problem.Says(t.IsWrong+" "+p.Summary))
	}
	if len(problems) > most {
		paragraphs = append(paragraphs, t.Muted.Says("and "+text.Count(len(problems)-most, "more problem")))
	}
	if r.Kind == rows.Problem && !r.IsGhost {
		paragraphs = append(paragraphs, safetyOf(t, r.Problems[0]))
	}
	return paragraphs
}

func safetyOf(t *draw.Theme, p *view.Problem) draw.Paragraph {
	if p.Safe {
		return t.Success.Says(t.IsDone + " Safe to stop: it is quiet, and nothing uses it.")
	}
	return t.Muted.Says("Whether to stop it is your choice.")
}

// meaningOf is what agtree makes of a row.
func meaningOf(s *state.State, r *rows.Row) (meaning []draw.Paragraph) {
	if r.Kind == rows.Group {
		return nil
	}
	t, marker := s.Theme, rows.MarkerOf(s, r)
	if marker.Word != "" {
		meaning = append(meaning, marker.Style.Says(text.Join(": ", marker.Glyph+" "+marker.Word, glossOf(r, marker))))
	}
	meaning = append(meaning, t.Muted.Says(reasonOf(s, r)))
	if p := r.Process; hasEvidence(r) {
		meaning = append(meaning, t.Muted.Says(p.Reason+" (evidence: "+p.Evidence+")"))
	}
	return meaning
}

// hasEvidence is true of an agent's proven member. The reason of any other row tells all that there is.
func hasEvidence(r *rows.Row) bool {
	if r.Process == nil || r.IsGhost {
		return false
	}
	return r.IsMember() && !r.IsAgent() && !r.Process.Suspect()
}

func glossOf(r *rows.Row, marker rows.Marker) string {
	if r.IsAgent() || r.Kind == rows.Thread {
		return map[string]string{"live": "work of this turn runs", "settled": "no work of this turn runs"}[marker.Word]
	}
	return map[string]string{"live": "from this turn", "settled": "from an earlier turn"}[marker.Word]
}

// reasonOf says in plain words why a row is in its state.
func reasonOf(s *state.State, r *rows.Row) string {
	p := r.Process
	switch {
	case p != nil && !p.Zombie() && s.IsStopping(p.ID):
		return "it is being stopped; " + s.Key(keymap.Force) + " skips to SIGKILL"
	case r.IsGhost:
		return "it has gone from here; move the cursor to go on"
	case s.Failure != nil:
		return "the processes cannot be read"
	case s.IsStale(r.Host()):
		return "host " + r.Host() + " does not answer: " + s.Listing.On(r.Host()).Reason
	case r.Kind == rows.Thread:
		return "judged from " + r.Thread.Describe()
	case r.Kind == rows.Group:
		return "the stop key takes all of this group"
	case p == nil:
		return "the process that holds it is another user's, or in a container"
	case r.IsAgent() && r.Agent.Abandoned:
		return "abandoned: " + r.Agent.AbandonedWhy + "; " + r.Agent.Reason
	case r.IsAgent():
		return r.Agent.Reason
	}
	return reasonOfProcess(s, r)
}

func reasonOfProcess(s *state.State, r *rows.Row) string {
	switch p := r.Process; {
	case p.Zombie():
		return "it has exited; " + p.Reaper
	case !r.IsMember() || p.Mark == view.MarkLauncher:
		return p.Reason
	case p.Spared:
		return p.SparedAs + "; it stops only when selected"
	case p.Suspect():
		return p.Reason
	case p.Mark == view.MarkLeftover && r.Gone != nil:
		return text.Join(" ", "it still runs, but its agent is gone:", r.Gone.Title, text.Path(r.Gone.Cwd, s.Home))
	case p.Mark == view.MarkService:
		return "a server on the agent's stdio, such as MCP; it never counts as work"
	case p.Mark == view.MarkLive:
		return "started after " + r.Turn().Describe()
	case p.Asker:
		return "this agtree, or what runs it; it never counts as work"
	}
	return "started before " + r.Turn().Describe()
}

// Summary returns the one line that stands for the pane where there is no room for that.
func (m *Model) Summary(r *rows.Row, width int) string {
	s, t := m.state, m.state.Theme
	l := t.Line(width).Cell(1)
	if r == nil || r.Kind == rows.Story {
		return l.String()
	}
	problems, marker := view.WithoutOwnWords(rows.ProblemsOf(s, r)), rows.MarkerOf(s, r)
	if len(problems) > 0 && r.Kind != rows.Problem && r.Kind != rows.Group {
		return l.Add(t.Problem, t.IsWrong+" "+problems[0].Summary).String()
	}
	if marker.Word != "" {
		l.Add(marker.Style, marker.Word+": ")
	}
	if waits := waitsFor(s); waits != "" && r.Process != nil && r.Worker().NotablyQuiet(s.Listing.Time.Time) > 0 {
		return l.Add(t.Muted, "waits "+waits).String()
	}
	return l.Add(t.Muted, reasonOf(s, r)).String()
}
