package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
	"github.com/agtree/agtree/view/timeline"
)

type historyFlags struct {
	since, until, where string
	all, asJSON         bool
}

func historyCommand() *cobra.Command {
	var f historyFlags
	cmd := &cobra.Command{
		Use:   "history",
		Short: "Tell what each agent did while you were away",
		Long: `Tell what a watcher or a console has recorded, agent by agent: its prompts, jobs,
waits for you, problems, stops and ending, with its memory and CPU. The highest
peak is first. To fit one screen it sums up and leaves out what matters least.

--where takes text, a pid, a port, kind:, dir:, branch:, mem:, is:, agent,
waiting and leftover.`,
		Example: "  agtree history --since 14h --until 6h\n  agtree history --all --where branch:fix-login",
		Args:    noArgs,
		RunE:    f.run,
	}
	cmd.Flags().StringVar(&f.since, "since", "24h", "from this `TIME`: RFC 3339, Unix seconds, or a duration ago")
	cmd.Flags().StringVar(&f.until, "until", "0s", "up to this `TIME`")
	cmd.Flags().BoolVar(&f.all, "all", false, "show every job, and every other event")
	whereFlag(cmd, &f.where)
	cmd.Flag("where").Usage = "only what matches this `FILTER`, such as 'kind:claude dir:.'"
	jsonFlag(cmd, &f.asJSON)
	return cmd
}

func (f *historyFlags) run(cmd *cobra.Command, _ []string) error {
	from, fromErr := parseTime("since", f.since, time.Now())
	to, toErr := parseTime("until", f.until, time.Now())
	where, whereErr := filter.Parse(f.where)
	if err := cmp.Or(fromErr, toErr, whereErr, where.CheckForHistory()); err != nil {
		return err
	}
	if to.Before(from) {
		return usage(cmd, "--until is before --since; a duration is how long ago")
	}
	if now := time.Now(); to.After(now) {
		to = now
	}
	e, err := engine.Open(cmd.Context(), engine.Options{Config: []byte{}, Warn: warn})
	if err != nil {
		return err
	}
	defer e.Close()
	recorded, err := e.History(cmd.Context(), from, to)
	if err != nil {
		return err
	}
	switch spans := where.Spans(recorded); {
	case f.asJSON:
		return printJSON(struct {
			Schema int          `json:"schema"`
			Agents []*view.Span `json:"agents"`
		}{view.Schema, spans})
	case len(recorded) == 0:
		return printLines(view.NothingRecorded)
	case len(spans) == 0:
		return printLines("Nothing matches.")
	default:
		return printHistory(spans, timeline.Retell(spans, to, f.room()))
	}
}

// room is how many lines the agents get. That is never so few that a small window hides the story.
func (f *historyFlags) room() int {
	const least, headAndFoot = 40, 4
	if f.all {
		return timeline.Everything
	}
	_, height, _ := term.GetSize(os.Stdout.Fd())
	return max(height, least) - headAndFoot
}

func titleOfSpan(s *view.Span) string {
	agent := s.Owner
	agent.Gone = false
	if s.Gone {
		agent.Title = "leftovers of " + agent.Title
	}
	return text.Join("  ", owner(&agent), s.Branch)
}

func printHistory(spans []*view.Span, t *timeline.Timeline) error {
	const steps = 30
	levels := text.Levels(!speaksUTF8())
	out := bufio.NewWriter(os.Stdout)
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(out, text.Clean(fmt.Sprintf(format, args...))) }
	from, to := view.Extent(spans)
	line("%s", view.DescribeExtent(spans))
	for _, s := range t.Stories {
		title := titleOfSpan(s.Span)
		line("")
		if t.HasCurves {
			memory, load := s.Curves(from, to, steps)
			line("%s", title)
			line("  memory %s  %s", text.Curve(memory, levels), s.DescribePeak())
			line("  CPU    %s  %s", text.Curve(load, levels), text.Join("; ", s.DescribeCPU(), s.Tally()))
		} else {
			line("%s  peak %s, CPU %s", title, text.Size(s.Peak), text.Join("; ", s.DescribeCPU(), s.Tally()))
		}
		for _, entry := range s.Entries {
			line("  %s  %s", t.Clock(entry.Time), entry.Text)
		}
	}
	if t.Omission != "" {
		line("")
		line("`agtree history --all` shows %s.", t.Omission)
	}
	return out.Flush()
}
