package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

const schema = 1

func jsonFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print JSON")
}

// printJSON also escapes the controls that JSON lets through but a terminal obeys.
func printJSON(value any) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	safe := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r > '~' && r <= 0xffff && unicode.In(r, unicode.Cc, unicode.Cf) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	_, err := os.Stdout.Write(safe)
	return err
}

type listJSON struct {
	Schema     int           `json:"schema"`
	Complete   bool          `json:"complete"`
	Restricted string        `json:"restricted,omitempty"`
	Agents     []agentJSON   `json:"agents"`
	Leftovers  []groupJSON   `json:"leftovers"`
	Suspects   []groupJSON   `json:"suspects"`
	Others     []processJSON `json:"others,omitzero"`
}

// verdictJSON is the part of an agent that `probe` prints too.
type verdictJSON struct {
	ID         proctable.ID     `json:"id,omitzero"`
	PID        int              `json:"pid"`
	Kind       string           `json:"kind,omitempty"`
	Verdict    model.Verdict    `json:"verdict"`
	Reason     string           `json:"reason"`
	TurnStart  string           `json:"turn_start,omitempty"`
	TurnSource model.TurnSource `json:"turn_source,omitempty"`
	Status     string           `json:"status,omitempty"`
}

type agentJSON struct {
	verdictJSON
	Command    string        `json:"command"`
	Cwd        string        `json:"cwd"`
	Parent     proctable.ID  `json:"parent,omitzero"`
	Daemon     proctable.ID  `json:"daemon,omitzero"`
	Contained  bool          `json:"contained"`
	Shared     bool          `json:"shared"`
	RSS        int64         `json:"rss_bytes"`
	TotalBytes int64         `json:"total_rss_bytes"`
	Ports      []int         `json:"ports"`
	Threads    []threadJSON  `json:"threads,omitempty"`
	Processes  []processJSON `json:"processes"`
}

type threadJSON struct {
	ID         string           `json:"id"`
	Verdict    model.Verdict    `json:"verdict"`
	TurnStart  string           `json:"turn_start"`
	TurnSource model.TurnSource `json:"turn_source"`
	Status     string           `json:"status,omitempty"`
}

// groupJSON is what remains of an agent that is gone, or that cannot be told.
type groupJSON struct {
	Kind       string        `json:"kind"`
	ID         proctable.ID  `json:"id,omitzero"`
	PID        int           `json:"pid,omitempty"`
	Cwd        string        `json:"cwd,omitempty"`
	TotalBytes int64         `json:"total_rss_bytes"`
	Processes  []processJSON `json:"processes"`
}

type processJSON struct {
	ID       proctable.ID `json:"id"`
	PID      int          `json:"pid"`
	PPID     int          `json:"ppid"`
	PGID     int          `json:"pgid"`
	SID      int          `json:"sid"`
	Command  string       `json:"command"`
	Mark     string       `json:"mark,omitempty"`
	Evidence string       `json:"evidence,omitempty"`
	Spared   bool         `json:"spared"`
	Detached bool         `json:"detached"`
	Thread   string       `json:"thread,omitempty"`
	Started  string       `json:"started"`
	CPU      float64      `json:"cpu_seconds"`
	RSS      int64        `json:"rss_bytes"`
	Ports    []int        `json:"ports"`
}

type reportJSON struct {
	Schema int `json:"schema"`
	*actions.Report
}

func stamp(clock proctable.Clock, at time.Duration) string {
	// Rounded, since the two clocks are read a moment apart.
	return clock.ToWall(at).UTC().Round(time.Millisecond).Format("2006-01-02T15:04:05.000Z")
}

func verdictOf(clock proctable.Clock, a *model.Agent) verdictJSON {
	return verdictJSON{a.ID, a.ID.PID, a.Kind, a.Verdict, a.Reason, stamp(clock, a.Turn.Start), a.Turn.Source, a.Says}
}

func (l listing) json() listJSON {
	out := listJSON{
		Schema: schema, Complete: l.Restricted == "", Restricted: l.Restricted,
		Agents: []agentJSON{}, Leftovers: []groupJSON{}, Suspects: []groupJSON{},
	}
	for _, a := range l.Agents {
		outer := a
		for outer != nil && !slices.Contains(l.agents, outer) {
			outer = outer.Parent
		}
		if outer != nil {
			out.Agents = append(out.Agents, l.agent(a))
		}
	}
	for _, a := range l.agents {
		if a.Gone {
			out.Leftovers = append(out.Leftovers, l.group(a))
		} else if a.Core == nil {
			out.Suspects = append(out.Suspects, l.group(a))
		}
	}
	if l.all {
		out.Others = []processJSON{}
		for n := range l.All() {
			if n.Agent == nil && !n.Kernel {
				out.Others = append(out.Others, l.process(n))
			}
		}
	}
	return out
}

func (l listing) agent(a *model.Agent) agentJSON {
	members := l.group(a)
	out := agentJSON{
		verdictJSON: verdictOf(l.Clock, a), Command: a.Core.Command(), Cwd: a.Cwd, Contained: a.Keeper != nil, Shared: a.Shared,
		RSS: a.Core.RSS, TotalBytes: members.TotalBytes, Ports: l.portsOf(a.Core), Processes: members.Processes,
	}
	if a.Parent != nil {
		out.Parent = a.Parent.ID
	}
	if a.Daemon != nil {
		out.Daemon = a.Daemon.ID
	}
	for _, t := range a.Threads {
		out.Threads = append(out.Threads, threadJSON{t.ID, t.Verdict, stamp(l.Clock, t.Turn.Start), t.Turn.Source, t.Says})
	}
	return out
}

func (l listing) group(a *model.Agent) groupJSON {
	out := groupJSON{Kind: a.Kind, PID: a.ID.PID, Cwd: a.Cwd, Processes: []processJSON{}}
	if a.ID.Start != 0 {
		out.ID = a.ID
	}
	for n := range a.Members() {
		if out.TotalBytes += n.RSS; n != a.Core {
			out.Processes = append(out.Processes, l.process(n))
		}
	}
	return out
}

func (l listing) process(n *model.Node) processJSON {
	out := processJSON{
		ID: n.ID, PID: n.PID, PPID: n.PPID, PGID: n.PGID, SID: n.SID, Command: n.Command(), Mark: n.Mark.String(),
		Evidence: n.Evidence.String(), Spared: n.Spared != nil, Detached: n.Detached, Thread: n.Thread,
		Started: stamp(l.Clock, n.Started), CPU: n.CPU.Seconds(), RSS: n.RSS, Ports: l.portsOf(n),
	}
	if out.Evidence == "" && n.Mark == model.MarkLauncher {
		out.Evidence = "launcher"
	}
	return out
}

// portsOf is null where ports are unavailable, and [] where there are none.
func (l listing) portsOf(n *model.Node) []int {
	if l.ports == nil {
		return nil
	}
	return append([]int{}, l.ports[n.ID]...)
}
