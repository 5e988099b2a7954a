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
				fmt.Fprintln(os.Stderr, view.NothingStopped)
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
		account := r.Account()
		if r.Outcome != view.Unfinished {
			account += fmt.Sprint(", in ", time.Duration(r.Millis)*time.Millisecond)
		}
		line("%s  %s  %s: %s", r.Started.Local().Format(time.DateTime), r.Outcome, r.Target, account)
		if requester := r.Requester(os.Getenv("HOME")); requester != "" {
			line("  By %s.", requester)
		}
		rows, omitted := r.Rows(0)
		for _, row := range rows {
			line("  %-8s %7s  %-24s %s", row.Fate, row.PID, row.Command, text.Join("  ", row.Signals, row.Detail))
		}
		if omitted > 0 {
			line("  and %d more", omitted)
		}
		for _, note := range r.Notes {
			line("  Note: %s.", note)
		}
	}
	return out.Flush()
}
