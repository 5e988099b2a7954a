package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agtree/agtree/actions"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/internal/watch"
	"github.com/agtree/agtree/model"
	"github.com/agtree/agtree/proctable"
)

var errNoPorts = errors.New("ports are unavailable on this system; name the process by its pid")

type whyJSON struct {
	Schema int `json:"schema"`
	processJSON
	Reason string     `json:"reason"`
	Agent  *ownerJSON `json:"agent"`
	// Others are the further holders of a port.
	Others []proctable.ID `json:"others"`
}

type ownerJSON struct {
	ID   proctable.ID `json:"id,omitzero"`
	PID  int          `json:"pid,omitempty"`
	Kind string       `json:"kind"`
	Cwd  string       `json:"cwd,omitempty"`
	Gone bool         `json:"gone"`
}

func whyCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "why PID|:PORT",
		Short:   "Say whose a process or a port is, and on what evidence",
		Example: "  agtree why :3000",
		Args:    oneArg("PID or :PORT"), ValidArgsFunction: completeAgents,
		RunE: func(_ *cobra.Command, args []string) error {
			target, err := actions.ParseTarget(args[0])
			if err != nil {
				return err
			}
			s, err := openSession(warn)
			if err != nil {
				return err
			}
			watcher := watch.New(s.Options)
			defer watcher.Save()
			l, err := lookFor(watcher, []actions.Target{target})
			if err != nil {
				return err
			}
			nodes, err := target.Resolve(l.Forest, l.ports)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(l.whyJSON(nodes))
			}
			return l.printWhy(nodes)
		},
	}
	jsonFlag(cmd, &asJSON)
	return cmd
}

// lookFor takes a fresh look, with the ports of everyone if a target could be outside any agent.
func lookFor(watcher *watch.Watcher, targets []actions.Target) (l listing, err error) {
	if l.Forest, err = watcher.Look(); err != nil {
		return l, cannotRead(err)
	}
	byPort := false
	for _, t := range targets {
		nodes, _ := t.Resolve(l.Forest, nil)
		byPort = byPort || t.IsPort()
		l.all = l.all || byPort || len(nodes) > 0 && nodes[0].Agent == nil
	}
	if l.ports, err = watcher.Ports(l.Forest, l.all); err != nil && byPort {
		return l, errNoPorts
	}
	return l, nil
}

func (l listing) whyJSON(nodes []*model.Node) whyJSON {
	n := nodes[0]
	out := whyJSON{Schema: schema, processJSON: l.process(n), Reason: n.Why(), Others: []proctable.ID{}}
	if a := n.Agent; a != nil {
		out.Agent = &ownerJSON{PID: a.ID.PID, Kind: a.Kind, Cwd: a.Cwd, Gone: a.Gone}
		if a.ID.Start != 0 {
			out.Agent.ID = a.ID
		}
	}
	for _, other := range nodes[1:] {
		out.Others = append(out.Others, other.ID)
	}
	return out
}

func (l listing) printWhy(nodes []*model.Node) error {
	var out strings.Builder
	field := func(label, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%-9s %s\n", label, text.Clean(value))
		}
	}
	n := nodes[0]
	field("process", text.Join("  ", n.ID.String(), fmt.Sprintf("%.200s", n.Command()), text.Ports(l.ports[n.ID])))
	for _, other := range nodes[1:] {
		field("also", other.ID.String()+"  "+other.Program())
	}
	field("agent", owner(n.Agent))
	field("evidence", text.Join(": ", n.Evidence.String(), n.Why()))
	top := n
	for top.Evidence == model.EvidenceChild && !top.Detached && top.Names() == nil {
		top = top.Parent
	}
	if top != n && top.Detached {
		field("through", fmt.Sprintf("%s, pid %d; %s: %s", top.Program(), top.PID, top.Evidence, top.Why()))
	}
	switch a := n.Names(); {
	case a != nil:
		field("verdict", string(a.Verdict)+": "+a.Reason)
	case n.Zombie():
		field("mark", "zombie: "+n.Reaper())
	default:
		field("mark", n.Mark.String())
	}
	field("thread", n.Thread)
	if name := n.SharedAs(); name != "" {
		field("spared", "as a shared "+name+", or inside one; only its pid stops it")
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

func owner(a *model.Agent) string {
	if a == nil {
		return "none"
	}
	words := a.Title()
	if a.ID.PID != 0 {
		words += " " + strconv.Itoa(a.ID.PID)
	}
	if a.Cwd != "" {
		words += " in " + text.Path(a.Cwd, os.Getenv("HOME"))
	}
	if a.Gone {
		return words + ", which is gone"
	} else if a.Core == nil {
		return "perhaps one of several: " + words
	}
	return words
}
