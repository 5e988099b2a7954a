package rows

import (
	"cmp"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/keymap"
	"github.com/agtree/agtree/ui/internal/draw"
	"github.com/agtree/agtree/ui/internal/state"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/columns"
	"github.com/agtree/agtree/view/filter"
)

// ServicesLabel is that of the run of all services that have no work below them, whatever their commands.
const ServicesLabel = "services"

// IsServices reports whether a row is that run.
func (r *Row) IsServices() bool {
	return r.Kind == Run && r.Label == ServicesLabel && r.Process.Mark == view.MarkService
}

// RunLabel is the command that a run's members share, with its numbers if they share those too.
func (r *Row) RunLabel() string {
	if len(r.Below) > 0 && r.Below[0].Process.Command == r.Below[len(r.Below)-1].Process.Command {
		return r.Process.Command
	}
	return r.Label
}

// Command returns that of a process for a row, from which some cells have been scrolled away.
func Command(t *draw.Theme, p *view.Process, skipped int) string {
	const mostShown = 1024
	return t.Skip(text.WithoutVendorPaths(p.Command[:min(len(p.Command), skipped+mostShown)]), skipped)
}

// CommandStyle makes a new process stand out, and one that does no work recede.
func CommandStyle(s *state.State, p *view.Process) draw.Style {
	switch {
	case p.Zombie() || p.Mark == view.MarkService:
		return s.Theme.Muted
	case s.Age(p) < columns.NewFor:
		return s.Theme.Strong + s.Theme.Live
	}
	return s.Theme.Plain
}

// Faded returns spans as a row shows them: in grey if it is a ghost, no match, or out of date.
func Faded(s *state.State, r *Row, spans ...draw.Span) []draw.Span {
	if r.IsGhost || r.IsContext || s.IsStale(r.Host()) {
		return draw.Restyled(s.Theme.Muted, spans...)
	}
	return spans
}

// TotalInWords counts as a plan does: what runs, and zombies apart.
func TotalInWords(total filter.Use) string {
	zombies := ""
	if total.Zombies > 0 {
		zombies = text.Count(int(total.Zombies), "zombie")
	}
	return text.Join(", ", text.Count(int(total.Running), "process"), total.Size(), zombies)
}

// Place returns an agent's title with its project and branch, or with its folder.
func Place(s *state.State, title, cwd string, checkout view.Checkout) []draw.Span {
	t := s.Theme
	if checkout.Branch == "" {
		return []draw.Span{t.Title.Of(title), t.Plain.Of("  " + text.Path(cwd, s.Home))}
	}
	return []draw.Span{t.Title.Of(title), t.Plain.Of("  " + checkout.Project), t.Branch.Of(" " + t.GitBranch + checkout.Branch)}
}

// ProblemsOf returns those that a row shows: its job's, those of all that it stands for, or all of an agent's.
func ProblemsOf(s *state.State, r *Row) (problems []*view.Problem) {
	switch {
	case r.IsGhost:
		return nil
	case r.Kind == Problem || r.Kind == Group || r.Kind == Port:
		return r.Problems
	case r.Kind == Agent:
		return s.Problems.OfAgent(r.Agent.ID)
	case r.Kind != Run && r.Process != nil:
		return s.Problems.OfJob(r.Process.ID)
	}
	met := map[*view.Problem]bool{}
	for _, member := range r.Below {
		for _, p := range ProblemsOf(s, member) {
			if !met[p] {
				met[p] = true
				problems = append(problems, p)
			}
		}
	}
	return problems
}

// ProblemTags returns a few words for each problem that a row's marker does not tell of.
func ProblemTags(t *draw.Theme, problems []*view.Problem) (tags []draw.Span) {
	for _, tag := range view.ProblemTags(problems) {
		tags = append(tags, t.Problem.Of("  "+t.IsWrong+" "+tag.Short))
	}
	return tags
}

var hostName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9.:-]+$`) })

// PortLink returns a port as a link to it. Its host is a name from the listing, an address, or "" for this machine.
func PortLink(t *draw.Theme, host string, port int) draw.Span {
	number := strconv.Itoa(port)
	span := t.Port.Of(":" + number)
	host = host[strings.LastIndexByte(host, '@')+1:]
	switch {
	case host == "" || host == view.Local:
		span.Link = "http://localhost:" + number
	case hostName().MatchString(host):
		span.Link = "http://" + net.JoinHostPort(host, number)
	}
	return span
}

// PortTags returns the first few ports as links, each after a gap.
func PortTags(t *draw.Theme, host string, ports []int) (tags []draw.Span) {
	const most = 4
	for i, port := range ports[:min(len(ports), most)] {
		gap := " "
		if i == 0 {
			gap = "  "
		}
		tags = append(tags, t.Plain.Of(gap), PortLink(t, host, port))
	}
	if len(ports) > most {
		tags = append(tags, t.Port.Of(" +"+strconv.Itoa(len(ports)-most)))
	}
	return tags
}

// Cells adds the cells of some columns for a row, which uses so much.
func Cells(s *state.State, l *draw.Line, r *Row, use *filter.Use, shown []columns.Column) {
	for _, c := range shown {
		var cell draw.Span
		if hasCell(r, c) {
			words, tone := c.Cell(columns.Row{Process: r.Process, Use: use, Now: s.Listing.Time.Time})
			cell = s.Theme.Tone(tone).Of(words)
		}
		if r.Kind == Agent && c.Name == "mem" {
			cell.Style += s.Theme.Strong
		}
		l.Right(c.Width, cell.Style, cell.Text)
	}
}

func hasCell(r *Row, c columns.Column) bool {
	switch {
	case r.Process == nil:
		return !c.OfProcess && !r.IsGhost
	case r.Kind == Run && (c.Name == "pid" || c.Name == "state"):
		return false
	case r.IsGhost:
		return c.Name == "pid"
	}
	return c.OfProcess || !r.Process.Zombie()
}

// DrawHeading draws a title and some words about it, with a rule to the end of the line.
func DrawHeading(t *draw.Theme, l *draw.Line, title, about draw.Span) {
	about.Text = "  " + about.Text + " "
	l.Spans(title, about).Fill(t.Rule, t.Across, 1)
}

// Advice returns the lines of a view that has no rows. It says its own words unless a failure or the filter is the cause.
func Advice(s *state.State, width int, own ...draw.Paragraph) []string {
	t := s.Theme
	switch {
	case s.Failure != nil:
		own = []draw.Paragraph{t.Problem.Says("What is running is unknown."), t.Muted.Says("Run agtree doctor to see why.")}
	case !s.Filter.IsEmpty():
		own = []draw.Paragraph{t.Muted.Says("Nothing matches. " + s.Key(keymap.Back) + " clears the filter.")}
	}
	for _, h := range s.Listing.Hosts {
		if !h.Answers {
			own = append(own, t.Caution.Says("Host "+h.Name+" does not answer: "+h.Reason))
		}
	}
	return t.Typeset(append([]draw.Paragraph{{}}, own...), width, 0)
}

// OwnerName says in a few words whose a row is, or returns "" for a stranger.
func OwnerName(s *state.State, r *Row) []draw.Span {
	switch {
	case r.Gone != nil:
		return draw.Restyled(s.Theme.Muted, Place(s, r.Gone.Title, r.Gone.Cwd, r.Gone.Checkout)...)
	case r.Agent == nil:
		return nil
	}
	cwd, checkout := r.Agent.Cwd, r.Agent.Checkout
	if thread := r.OwnThread(); thread != nil {
		cwd, checkout = cmp.Or(thread.Cwd, cwd), thread.Checkout
	}
	return Place(s, r.Agent.Title, cwd, checkout)
}

// Guides returns the lines that join a row to its tree, of a very deep one only the last.
func Guides(t *draw.Theme, r *Row, most int) string {
	const level = 3
	if r.Parent == nil {
		return ""
	}
	fork, limb := t.Fork, t.Limb
	if r.IsLast {
		fork = t.LastFork
	}
	if (r.Process != nil && r.Process.Detached) || (r.Kind == Agent && r.Agent.Top().Detached) {
		limb = t.LooseLimb
	}
	guides, width := fork+limb+" ", level
	for above := r.Parent; above.Parent != nil && width+level <= most; above = above.Parent {
		trunk := t.Trunk
		if above.IsLast {
			trunk = " "
		}
		guides, width = trunk+"  "+guides, width+level
	}
	return guides
}
