package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

// mostRepeats bounds the entries of `ls --json` that are there only because an agent lists its nested agents' processes too.
const mostRepeats = 100_000

// asksForJSON goes by the words too, since a bad flag ends the parsing of those after it.
func asksForJSON(cmd *cobra.Command, args []string) bool {
	if flag := cmd.Flags().Lookup("json"); flag != nil && flag.Changed {
		return flag.Value.String() == "true"
	}
	isJSON := func(arg string) bool { return arg == "--json" || strings.HasPrefix(arg, "--json=") }
	return !slices.ContainsFunc(cmd.Flags().Args(), isJSON) && slices.ContainsFunc(args, isJSON) // those of run's command are not ours
}

// printFailure keeps the shape of a report for stop and clean.
func printFailure(cmd *cobra.Command, err error) error {
	type cause struct {
		Kind    string `json:"kind"`
		Message string `json:"message"`
	}
	failure := struct {
		reportJSON
		Error cause `json:"error"`
	}{reportJSON: reportJSON{Schema: view.Schema}}
	failure.Error.Kind, _ = classify(err)
	failure.Error.Message = view.Cause(err)
	if cmd.Name() == "stop" || cmd.Name() == "clean" {
		failure.Report = view.Refusal(err)
	}
	return printJSON(failure)
}

func printJSON(value any) error {
	encoded, err := text.JSON(value, "", "  ")
	if err == nil {
		_, err = os.Stdout.Write(append(encoded, '\n'))
	}
	return err
}

// printListingJSON writes one agent at a time, so that the whole is never in memory.
func printListingJSON(l *view.Listing) error {
	repeats := 0
	for _, a := range l.Agents {
		if a.Nested {
			repeats += 1 + len(a.Processes)
		}
	}
	if repeats > mostRepeats {
		return fmt.Errorf("agents are nested so deeply that the JSON, in which each lists all below it, would repeat %d processes, "+
			"and the limit is %d; `agtree ls` shows them all, and --pid narrows it", repeats, mostRepeats)
	}
	rest := *l
	rest.Agents = []*view.Agent{}
	frame, err := text.JSON(rest, "", "  ")
	if err != nil {
		return err
	}
	const opening, indent = "\n  \"agents\": [", "    "
	head, tail, _ := bytes.Cut(frame, []byte(opening))
	out := bufio.NewWriter(os.Stdout)
	_, _ = out.Write(append(slices.Clip(head), opening...))
	for i, a := range l.Agents {
		encoded, err := text.JSON(a, indent, "  ")
		if err != nil {
			return err
		}
		after := ","
		if i == len(l.Agents)-1 {
			after = "\n  "
		}
		_, _ = fmt.Fprintf(out, "\n%s%s%s", indent, encoded, after)
	}
	_, _ = fmt.Fprintf(out, "%s\n", tail)
	return out.Flush()
}

// reportJSON is a report that stands alone, and so has a schema.
type reportJSON struct {
	Schema int `json:"schema"`
	*view.Report
}
