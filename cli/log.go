package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func logCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "log",
		Short:   "List past stops, pauses and signals",
		Long:    "List past stops, pauses and signals: when, who asked, and what became of each process.",
		Example: "  agtree log | tail",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			e, err := engine.Open(cmd.Context(), engine.Options{Config: []byte{}, Warn: warn}) // a broken config must not hide the log
			if err != nil {
				return err
			}
			defer e.Close()
			stops, err := e.Log(cmd.Context())
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(struct {
					Schema int            `json:"schema"`
					Stops  []*view.Report `json:"stops"`
				}{view.Schema, stops})
			}
			if len(stops) == 0 {
				fmt.Fprintln(os.Stderr, "Nothing has been stopped yet.")
			}
			return printLog(stops)
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

func printLog(stops []*view.Report) error {
	out := bufio.NewWriter(os.Stdout)
	line := func(format string, args ...any) {
		_, _ = fmt.Fprintln(out, text.Clean(strings.TrimRight(fmt.Sprintf(format, args...), " ")))
	}
	for _, r := range stops {
		summary := fmt.Sprintf("%s, in %s", r.Summary(), time.Duration(r.Millis)*time.Millisecond)
		if r.Outcome == view.Unfinished {
			summary = "it is under way, or agtree was killed during it"
		}
		line("%s  %s  %s: %s", r.Started.Local().Format(time.DateTime), r.Outcome, r.Target, summary)
		if r.Cause != "" {
			line("  By %s.", text.Join(", in ", r.Cause, homePath(r.Cwd)))
		}
		for _, e := range r.Processes {
			line("  %-8s %7d  %-24s %s", e.Fate, e.PID, e.Command, text.Join("  ", strings.Join(e.Signals, " "), e.Detail))
		}
		for _, c := range r.Containers {
			line("  %-8s %7s  %-24s %s", c.Fate, "-", c.Row().Command, c.Detail)
		}
		if r.Omitted > 0 {
			line("  and %d more", r.Omitted)
		}
		for _, note := range r.Notes {
			line("  Note: %s.", note)
		}
	}
	return out.Flush()
}
