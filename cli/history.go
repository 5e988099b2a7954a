package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func historyCommand() *cobra.Command {
	var since, until string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "history",
		Short:   "Show each agent's memory and CPU over time",
		Long:    "Show what `agtree watch` has recorded: each agent's memory and CPU over time, its\nfolder, its peak, and the programs that made that. The highest peak is first.",
		Example: "  agtree history --since 14h --until 6h",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			from, fromErr := parseTime("since", since, time.Now())
			to, toErr := parseTime("until", until, time.Now())
			if err := cmp.Or(fromErr, toErr); err != nil {
				return err
			} else if to.Before(from) {
				return usage(cmd, "--until is before --since; a duration is how long ago")
			}
			e, err := engine.Open(cmd.Context(), engine.Options{Config: []byte{}, Warn: warn})
			if err != nil {
				return err
			}
			defer e.Close()
			switch spans, err := e.History(cmd.Context(), from, to); {
			case err != nil:
				return err
			case asJSON:
				return printJSON(struct {
					Schema int          `json:"schema"`
					Agents []*view.Span `json:"agents"`
				}{view.Schema, spans})
			case len(spans) == 0:
				return printLines(view.NothingRecorded)
			default:
				return printHistory(spans)
			}
		},
	}
	cmd.Flags().StringVar(&since, "since", "24h", "from this `TIME`: RFC 3339, Unix seconds, or a duration ago")
	cmd.Flags().StringVar(&until, "until", "0s", "up to this `TIME`")
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printHistory(spans []*view.Span) error {
	const steps = 40
	levels := text.Levels(!speaksUTF8())
	out := bufio.NewWriter(os.Stdout)
	line := func(format string, args ...any) { _, _ = fmt.Fprintln(out, text.Clean(fmt.Sprintf(format, args...))) }
	from, to := view.Extent(spans)
	line("%s", view.DescribeExtent(spans))
	for _, s := range spans {
		memory, load := s.Curves(from, to, steps)
		line("")
		line("%s", text.Join("  ", owner(&s.Owner), s.Branch))
		line("  memory %s  %s", text.Curve(memory, levels), s.DescribePeak())
		line("  CPU    %s  %s", text.Curve(load, levels), s.DescribeCPU())
	}
	return out.Flush()
}
