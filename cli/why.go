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
		Use:     "why PID|:PORT|BRANCH|container:NAME",
		Short:   "Say whose a process or a port is, and what it waits for",
		Example: "  agtree why :3000\n  agtree why 41377",
		Args:    oneArg("PID, :PORT or BRANCH"), ValidArgsFunction: completeTargets,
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

// fields are the lines that `agtree why` prints, each with a label.
type fields struct{ strings.Builder }

// add leaves out a field that has no value.
func (f *fields) add(label, value string) {
	if value != "" {
		_, _ = fmt.Fprintf(f, "%-9s %s\n", label, text.Clean(value))
	}
}

func (f *fields) addList(label string, most int, lines []string) {
	for _, line := range lines[:min(len(lines), most)] {
		f.add(label, fmt.Sprintf("%.300s", homePath(line)))
		label = ""
	}
	if len(lines) > most {
		f.add("", fmt.Sprintf("and %d more, in --json", len(lines)-most))
	}
}

func printWhy(why *view.Why) error {
	var f fields
	f.addWhatItIs(why)
	f.addWhoseItIs(why)
	f.addWhatItDoes(why)
	f.addWhatItHolds(why)
	f.add("free it", why.FreeWith)
	f.add("note", why.Note)
	_, err := os.Stdout.WriteString(f.String())
	return err
}

func (f *fields) addWhatItIs(why *view.Why) {
	f.add("host", why.Host)
	if c := why.Container; c != nil {
		f.add("container", text.Join("  ", fmt.Sprintf("%.12s", c.ID), c.Name, c.Image, text.Ports(c.Ports), text.Size(c.Memory)))
	} else {
		command := fmt.Sprintf("%.200s", text.WithoutVendorPaths(why.Command))
		f.add("process", text.Join("  ", why.ID.String(), command, text.Ports(why.Ports)))
	}
	described := map[view.ID]string{}
	for _, other := range why.OtherHolders {
		if p := other.Process; p != nil {
			described[p.ID] = fmt.Sprintf("%.120s  (agent: %s)", text.WithoutVendorPaths(p.Command), owner(other.Agent))
		}
	}
	for _, other := range why.Others {
		f.add("also", text.Join("  ", other.String(), described[other]))
	}
	f.add("udp", text.Ports(why.UDPPorts))
	if len(why.InnerPorts) > 0 {
		f.add("listens", "on "+text.Ports(why.InnerPorts)+" in a network of its own, which cannot be reached from here")
	}
	var problems []string
	for _, p := range why.Problems {
		problems = append(problems, p.Summary)
	}
	f.addList("problem", 5, problems)
	f.add("started", text.Age(time.Since(why.Started.Time))+" ago, by "+cmp.Or(why.User, "an unknown user"))
	f.add("folder", homePath(why.Folder))
}

func (f *fields) addWhoseItIs(why *view.Why) {
	f.add("agent", owner(why.Agent))
	f.add("branch", why.AgentBranch)
	f.add("pane", why.Pane)
	f.add("evidence", text.Join(": ", why.Evidence, why.Reason))
	if top := why.Through; top != nil {
		f.add("through", fmt.Sprintf("%.60s, pid %d; %s: %s", top.Command, top.PID, top.Evidence, top.Reason))
	}
	if j := why.Judgement; j != nil {
		f.add("verdict", string(j.Verdict)+": "+j.Reason)
		f.add("says", text.Join(": ", j.Status, j.WaitingFor))
	} else {
		f.add("mark", text.Join(": ", string(why.Mark), why.Reaper))
	}
	if why.Paused {
		f.add("state", "paused")
	}
	f.add("thread", text.Join(" in ", why.Thread, homePath(why.ThreadCwd)))
	if why.Console != nil {
		f.add("console", owner(why.Console))
	}
}

func (f *fields) addWhatItDoes(why *view.Why) {
	if len(why.InUseBy) > 0 {
		f.add("in use", "by "+text.Some(why.InUseBy))
	}
	if why.SparedAs != "" {
		f.add("spared", "as "+why.SparedAs+"; it stops only when it is named")
	}
	if why.Waits != nil {
		f.add("waits for", why.Waits.For)
	} else if why.State == "R" {
		f.add("waits for", "nothing; it is running")
	}
	for _, next := range why.Chain {
		f.add("", next.Describe())
	}
	f.add("unread", why.Unread)
	if quiet := time.Since(why.QuietSince.Time); !why.QuietSince.IsZero() && quiet >= time.Second {
		f.add("quiet", "for "+text.Age(quiet)+" at least")
	}
	f.add("not quiet", why.NotQuiet)
	for _, left := range why.LeftAlone {
		f.add("rule", left.Rule+" leaves it alone: "+left.Reason)
	}
}

func (f *fields) addWhatItHolds(why *view.Why) {
	f.addList("connected", 5, why.Connections)
	f.addList("files", 5, why.FilesWithSizes(os.Getenv("HOME")))
	if why.PTYs > 0 {
		f.add("ptys", strconv.Itoa(why.PTYs))
	}
	if why.Watches > 0 {
		f.add("watches", strconv.Itoa(why.Watches)+", by inotify")
	}
	const outputLines = 8
	f.addList("output", outputLines, why.Output[max(0, len(why.Output)-outputLines):])
	if len(why.Variables) > 0 {
		f.add("variables", ansi.Truncate(strings.Join(why.Variables, " "), 300, "..."))
	}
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
