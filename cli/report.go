package cli

import (
	"bufio"
	"fmt"
	"io"

	"github.com/charmbracelet/x/ansi"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func headline(plan *view.Plan, r *view.Report) string {
	switch {
	case plan.IsEmpty() && len(r.Notes)+len(r.Processes)+len(r.Containers) > 0:
		return "Nothing is stopped."
	case plan.IsEmpty():
		return "There is nothing to stop."
	case r.Outcome == view.DryRun:
		return "Would stop " + plan.Title + ": " + plan.Summary() + "."
	case r.Outcome == view.Survivors:
		return "Survivors of " + r.Target + ": " + r.Summary() + "."
	case r.Proven:
		return "Stopped " + r.Target + ": " + r.Summary() + "; none is left."
	case len(r.Doubts) > 0 || r.EnginesUnasked:
		return "Stopped " + r.Target + ": " + r.Summary() + "; not everything could be seen."
	}
	return "Stopped " + r.Target + ": " + r.Summary() + "; no other process found."
}

// printReport writes a line for each process, and then what the reader must know.
func printReport(w io.Writer, r *view.Report, summary string) error {
	const commandWidth = 60
	out := bufio.NewWriter(w)
	rows, _ := r.Rows(0)
	for _, row := range rows {
		about := ansi.Truncate(text.Clean(row.Command), commandWidth, "...")
		if r.Host == "" && row.Host != "" {
			about += "  on " + row.Host
		}
		if row.Detail != "" {
			about += "  (" + row.Detail + ")"
		}
		_, _ = fmt.Fprintln(out, text.Clean(fmt.Sprintf("%-8s %7s  %s", row.Fate, row.PID, about)))
	}
	if summary != "" {
		_, _ = fmt.Fprintln(out, text.Clean(summary))
	}
	for _, note := range r.Notes {
		_, _ = fmt.Fprintf(out, "Note: %s.\n", text.Clean(note))
	}
	for _, caution := range r.Cautions {
		_, _ = fmt.Fprintf(out, "Careful: %s.\n", text.Clean(caution))
	}
	if r.Count(view.Suspect)+r.CountContainers(view.Suspect) > 0 {
		_, _ = fmt.Fprintln(out, "Note: suspects may be your own work; `agtree why PID` explains one, and --suspects stops them too.")
	}
	return out.Flush()
}
