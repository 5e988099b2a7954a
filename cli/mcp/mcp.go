// Package mcp lets an agent see and stop its own processes, as tools of the Model Context Protocol.
//
// Its one rule: it acts only on what is proven to be the calling agent's, and never on that agent itself.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/view"
	"github.com/agtree/agtree/view/filter"
)

// mostLines and mostCommand keep an answer short enough for a model.
const mostLines, mostCommand = 30, 80

type (
	listInput struct {
		Where string `json:"where,omitempty" jsonschema:"optional filter; words must all match: text in the command, :3000, live (started this turn), mem:1G, older:10m, !word"`
	}
	whyInput struct {
		Target string `json:"target" jsonschema:"a pid, or a port as :3000"`
	}
	stopInput struct {
		Where  string `json:"where" jsonschema:"what to stop, each with its children: :3000, a pid, text in the command, live (started this turn), or mine for all"`
		DryRun bool   `json:"dry_run,omitempty" jsonschema:"only say what would be stopped"`
	}
)

// Run serves on stdin and stdout until the first or the context ends, and then waits for any stop that has begun.
func Run(ctx context.Context, version string) error {
	server := sdk.NewServer(&sdk.Implementation{Name: "agtree", Version: version}, &sdk.ServerOptions{
		Instructions: "Use these instead of ps, lsof, kill and pkill. They only ever stop what you started.",
	})
	var busy sync.RWMutex
	defer busy.Lock()
	reads := &sdk.ToolAnnotations{ReadOnlyHint: true, DestructiveHint: new(false), IdempotentHint: true, OpenWorldHint: new(false)}
	sdk.AddTool(server, &sdk.Tool{Name: "processes", Annotations: reads, Description: "List the processes and containers that you started, detached ones too, with ports and memory."}, tool(&busy, processes))
	sdk.AddTool(server, &sdk.Tool{Name: "why", Annotations: reads, Description: "Say whose a process or a port is and, if it is yours, what it waits for."}, tool(&busy, why))
	sdk.AddTool(server, &sdk.Tool{
		Name: "stop", Annotations: &sdk.ToolAnnotations{DestructiveHint: new(true), OpenWorldHint: new(false)},
		Description: "Stop processes that you started, with their children, and verify it. It never takes you, your MCP servers, or anybody else's work.",
	}, tool(&busy, stop))
	if err := server.Run(ctx, &sdk.StdioTransport{}); ctx.Err() == nil && !errors.Is(err, io.EOF) && (err == nil || !strings.HasSuffix(err.Error(), "EOF")) {
		return err
	}
	return nil
}

// tool opens an engine for each call, so that nothing runs between them.
func tool[In any](busy *sync.RWMutex, do func(context.Context, *engine.Engine, In) ([]string, error)) sdk.ToolHandlerFor[In, any] {
	return func(ctx context.Context, _ *sdk.CallToolRequest, input In) (*sdk.CallToolResult, any, error) {
		busy.RLock()
		defer busy.RUnlock()
		e, err := engine.Open(ctx, engine.Options{})
		if err != nil {
			return nil, nil, err
		}
		defer e.Close()
		lines, err := do(ctx, e, input)
		if err != nil {
			lines = append(lines, view.Cause(err))
		}
		if len(lines) > mostLines {
			lines = append(lines[:mostLines-2:mostLines-2], fmt.Sprintf("and %d more lines", len(lines)-mostLines+1), lines[len(lines)-1])
		}
		for i, line := range lines {
			lines[i] = fmt.Sprintf("%.400s", text.Clean(line))
		}
		return &sdk.CallToolResult{IsError: err != nil, Content: []sdk.Content{&sdk.TextContent{Text: strings.Join(lines, "\n")}}}, nil, nil
	}
}

// look returns the subjects that a filter shows of the caller's own.
func look(ctx context.Context, e *engine.Engine, written string) (_ *view.Listing, own []*filter.Subject, err error) {
	where, err := filter.Parse("mine " + written)
	if err != nil {
		return nil, nil, err
	}
	l, err := e.Look(ctx, view.Query{Sample: where.NeedsLoad()})
	if err == nil {
		err = where.Check(l)
	}
	if err != nil {
		return nil, nil, err
	}
	withholdArguments(l)
	matches := where.Matches(l, filter.Acting)
	for s := range filter.Subjects(l) {
		if matches[s.ID] && s.Mine && !s.Asker && !s.Zombie() {
			own = append(own, s)
		}
	}
	return l, own, nil
}

// withholdArguments leaves them only to work that is proven to be an agent's. It comes before any
// filter, which could otherwise be used to guess them. Those of a service, and of what that starts, often hold a token.
func withholdArguments(l *view.Listing) {
	inService := map[*filter.Subject]bool{}
	for s := range filter.Subjects(l) {
		inService[s] = s.Mark == view.MarkService || inService[s.Parent]
		if s.Spared || s.Suspect() || inService[s] {
			s.Command = s.Program
		}
	}
}

func describe(p *view.Process) string {
	state := string(p.Mark)
	if p.Spared || p.Suspect() {
		state = "may be the user's, so stop leaves it"
	}
	return text.Join("  ", p.ShownPID(), short(p.Command), text.Ports(p.Ports), view.Size(p.Memory, p.MemEstimated), text.Age(time.Since(p.Started.Time)), state)
}

func short(command string) string {
	return fmt.Sprintf("%.*s", mostCommand, text.WithoutVendorPaths(command))
}

func processes(ctx context.Context, e *engine.Engine, in listInput) (lines []string, _ error) {
	_, own, err := look(ctx, e, in.Where)
	if err != nil {
		return nil, err
	}
	for _, s := range own {
		lines = append(lines, describe(s.Process))
		if s.IsAgent() {
			lines[len(lines)-1] += "  (an agent: stop takes it only with the word agent)"
		}
	}
	return append(lines, fmt.Sprintf("%d of yours match.", len(own))), nil
}

// why tells of somebody else's process only its program and its owner, since arguments and output may be secret.
func why(ctx context.Context, e *engine.Engine, in whyInput) ([]string, error) {
	l, own, err := look(ctx, e, "")
	if err != nil {
		return nil, err
	}
	w, err := e.Why(ctx, in.Target)
	if err != nil {
		return nil, err
	}
	for _, s := range own {
		if s.ID != w.ID || w.Spared || w.Suspect() {
			continue
		}
		if w.Waits == nil {
			return []string{describe(s.Process), "It is yours: " + w.Reason + "."}, nil
		}
		return []string{describe(s.Process), "It is yours: " + w.Reason + ".", "It waits for " + w.Waits.For + "."}, nil
	}
	if w.ID == l.Asker.Agent {
		return []string{w.Label() + " is you."}, nil
	}
	owner := "belongs to no agent"
	if w.Agent != nil {
		owner = fmt.Sprintf("is in the tree of %s %d", w.Agent.Title, w.Agent.PID)
	}
	return []string{fmt.Sprintf("%s %s, and is not yours to stop. Leave it running, or ask the user.", text.Join(" on ", w.Label(), text.Ports(w.Ports)), owner)}, nil
}

func stop(ctx context.Context, e *engine.Engine, in stopInput) (lines []string, _ error) {
	switch where, err := filter.Parse(in.Where); {
	case err != nil:
		return nil, err
	case where.IsEmpty():
		return nil, errors.New("say in where what to stop, such as :3000, or mine for all that you started")
	case where.Names("suspect", "spared", "user", "service"):
		return nil, errors.New("suspects, shared programs, services and other users' processes are for the user to stop")
	}
	plan, err := e.Plan(ctx, view.Request{Where: "mine " + in.Where, SkipGone: true})
	switch {
	case err != nil:
		return nil, err
	case plan.IsEmpty() && len(plan.Spared) > 0:
		return append(plan.Report.Notes, "Nothing was stopped; ask the user."), nil
	case plan.IsEmpty():
		return []string{"Nothing of yours matches, so nothing was stopped. The why tool says whose a port or a pid is."}, nil
	case len(plan.Report.Cautions) > 0:
		return nil, fmt.Errorf("nothing was stopped, because %s; ask the user", strings.Join(plan.Report.Cautions, "; "))
	}
	_, own, err := look(ctx, e, "")
	if err != nil {
		return nil, err
	}
	commands := map[view.ID]string{}
	for _, s := range own {
		commands[s.ID] = s.Command
	}
	report, summary := plan.Report, "Would stop "+plan.Summary()+"."
	if !in.DryRun {
		if report, err = e.Stop(ctx, plan, view.StopOptions{Cause: "mcp"}); err != nil {
			return nil, err
		}
		summary = report.Summary() + "."
	}
	lines = append(lines, report.Notes...)
	for _, c := range report.Containers {
		lines = append(lines, text.Join("  ", string(c.Fate), c.Label(), c.Detail))
	}
	for _, exec := range report.Execs {
		lines = append(lines, text.Join("  ", "left", exec.Program, exec.Where()))
	}
	for _, entry := range report.Processes {
		lines = append(lines, text.Join("  ", string(entry.Fate), fmt.Sprint(entry.PID), short(cmp.Or(commands[entry.ID], entry.Program)), entry.Detail))
	}
	if report.Outcome == view.Survivors {
		return lines, errors.New("some survive: " + summary)
	}
	return append(lines, summary), nil
}
