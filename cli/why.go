package cli

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
)

func whyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "why PID|:PORT|container:NAME",
		Short:   "Say whose a process or a port is, and what it waits for",
		Example: "  agtree why :3000\n  agtree why 41377",
		Args:    oneArg("PID or :PORT"), ValidArgsFunction: completeTargets,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := openSession(cmd, engine.Options{})
			if err != nil {
				return err
			}
			defer s.Close()
			if s.fleet != nil {
				return s.whyOnHosts(cmd, args[0], asJSON)
			}
			why, err := s.Why(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(why)
			}
			return printWhy(why)
		},
	}
	jsonFlag(cmd, &asJSON)
	hostFlag(cmd)
	return cmd
}

// whyOnHosts prints the answer of each host that has the target or, as JSON, of the first.
func (s *session) whyOnHosts(cmd *cobra.Command, target string, asJSON bool) error {
	found, silences, err := s.fleet.Why(cmd.Context(), target)
	for _, silence := range silences {
		warn(silence)
	}
	if err == nil && asJSON {
		for _, other := range found[1:] {
			found[0].Note = text.Join("; ", found[0].Note, "host "+other.Host+" has one too")
		}
		return printJSON(found[0])
	}
	for i := 0; i < len(found) && err == nil; i++ {
		if i > 0 {
			fmt.Println()
		}
		err = printWhy(found[i])
	}
	return err
}

func printWhy(why *view.Why) error {
	var out strings.Builder
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-9s %s\n", label, text.Clean(value))
		}
	}
	field("host", why.Host)
	if c := why.Container; c != nil {
		field("container", text.Join("  ", fmt.Sprintf("%.12s", c.ID), c.Name, c.Image, text.Ports(c.Ports), text.Size(c.Memory)))
	} else {
		field("process", text.Join("  ", why.ID.String(), fmt.Sprintf("%.200s", text.WithoutVendorPaths(why.Command)), text.Ports(why.Ports)))
	}
	described := map[view.ID]string{}
	for _, other := range why.OtherHolders {
		if p := other.Process; p != nil {
			described[p.ID] = fmt.Sprintf("%.120s  (agent: %s)", text.WithoutVendorPaths(p.Command), owner(other.Agent))
		}
	}
	for _, other := range why.Others {
		field("also", text.Join("  ", other.String(), described[other]))
	}
	field("started", text.Age(time.Since(why.Started.Time))+" ago, by "+cmp.Or(why.User, "an unknown user"))
	field("folder", homePath(why.Folder))
	field("agent", owner(why.Agent))
	field("evidence", text.Join(": ", why.Evidence, why.Reason))
	if top := why.Through; top != nil {
		field("through", fmt.Sprintf("%.60s, pid %d; %s: %s", top.Command, top.PID, top.Evidence, top.Reason))
	}
	if j := why.Judgement; j != nil {
		field("verdict", string(j.Verdict)+": "+j.Reason)
		field("says", text.Join(": ", j.Status, j.WaitingFor))
	} else {
		field("mark", text.Join(": ", string(why.Mark), why.Reaper))
	}
	if why.Paused {
		field("state", "paused")
	}
	field("thread", text.Join(" in ", why.Thread, homePath(why.ThreadCwd)))
	if why.Console != nil {
		field("console", owner(why.Console))
	}
	if len(why.InUseBy) > 0 {
		field("in use", "by "+text.Some(why.InUseBy))
	}
	if why.SparedAs != "" {
		field("spared", "as "+why.SparedAs+"; it stops only when it is named")
	}
	if why.Waits != nil {
		field("waits for", why.Waits.For)
	} else if why.State == "R" {
		field("waits for", "nothing; it is running")
	}
	field("unread", why.Unread)
	if quiet := time.Since(why.QuietSince.Time); !why.QuietSince.IsZero() && quiet >= time.Second {
		field("quiet", "for "+text.Age(quiet)+" at least")
	}
	field("not quiet", why.NotQuiet)
	for _, left := range why.LeftAlone {
		field("rule", left.Rule+" leaves it alone: "+left.Reason)
	}
	list := func(label string, most int, lines []string) {
		for _, line := range lines[:min(len(lines), most)] {
			field(label, fmt.Sprintf("%.200s", homePath(line)))
			label = ""
		}
		if len(lines) > most {
			field("", fmt.Sprintf("and %d more, in --json", len(lines)-most))
		}
	}
	list("connected", 5, why.Connections)
	list("files", 5, why.Files)
	list("output", len(why.Output), why.Output)
	if len(why.Variables) > 0 {
		field("variables", ansi.Truncate(strings.Join(why.Variables, " "), 300, "..."))
	}
	field("free it", why.FreeWith)
	field("note", why.Note)
	_, err := os.Stdout.WriteString(out.String())
	return err
}

func owner(a *view.Owner) string {
	if a == nil {
		return "none"
	}
	words := a.Title
	if a.PID != 0 {
		words += " " + strconv.Itoa(a.PID)
	}
	if a.Cwd != "" {
		words += " in " + homePath(a.Cwd)
	}
	if a.Gone {
		return words + ", which is gone"
	}
	if a.Several {
		return "perhaps one of several: " + words
	}
	return words
}
