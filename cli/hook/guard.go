package hook

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/agtree/agtree/engine"
	"github.com/agtree/agtree/internal/files"
	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/kills"
	"github.com/agtree/agtree/proctable"
	"github.com/agtree/agtree/view"
)

// These keep an answer to a few lines.
const mostNamed, mostOffered, longestName = 5, 40, 60

// guard denies a command that would signal anything but the agent's own work. One that kills nothing costs it no read at all.
func (r *run) guard() agents.Reply {
	command := r.input.command()
	if !kills.Find(command, kills.Facts{}).Needs.Processes || !r.findAgent() {
		return nil
	}
	replies := r.replies()
	if replies == nil || r.input.tool() != replies.ShellTool || r.config == nil || !r.config.GuardKills {
		return nil
	}
	e, err := r.openEngine()
	if err != nil {
		return nil
	}
	hit, err := e.Hit(context.Background(), command, r.input.caller())
	if err != nil || len(hit.Others) == 0 {
		return nil
	}
	if replies.IsSandboxed != nil && replies.IsSandboxed(r.toolCall()) {
		return nil
	}
	return replies.Deny(denial(hit, r.commandName()))
}

// openEngine returns one that need not be closed, since the hook stores nothing of what it sees.
func (r *run) openEngine() (*engine.Engine, error) {
	options := engine.Options{ReadOnly: true, Config: []byte{}}
	if r.config != nil && r.config.Text != nil {
		options.Config = r.config.Text
	}
	return engine.Open(context.Background(), options)
}

func (r *run) toolCall() agents.ToolCall {
	folder := proctable.Cwd(r.agent.ID.PID)
	return agents.ToolCall{
		ID: r.input.Call, Input: r.input.arguments(), Argv: r.agent.Core.Argv, Home: r.known.Home.Path(os.Getenv),
		Read: func(path string) []byte {
			if !filepath.IsAbs(path) {
				path = filepath.Join(folder, path)
			}
			content, _, _ := files.Read(path, maxSettings)
			return files.UTF8(content)
		},
		Transcript: func() []byte { return readEnd(r.input.Transcript) },
	}
}

// readEnd returns enough of a log to hold a long turn.
func readEnd(path string) []byte {
	const most = 32 << 20
	file, info, err := files.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	end, _ := io.ReadAll(io.NewSectionReader(file, max(info.Size()-most, 0), most))
	return end
}

func denial(hit *view.Hit, agtree string) string {
	lines := []string{"agtree denied this command, and none of it ran. It could signal processes that are not yours to stop:"}
	for _, other := range hit.Others[:min(len(hit.Others), mostNamed)] {
		lines = append(lines, "- "+label(other.Program, other.PID)+" "+other.Whose+".")
	}
	if more := len(hit.Others) - mostNamed; more > 0 {
		lines = append(lines, fmt.Sprintf("- And %d more.", more))
	}
	if len(hit.Own) == 0 {
		return strings.Join(append(lines, "Nothing that it would hit is your own work."), "\n")
	}
	return strings.Join(append(lines, offerLines(hit, agtree)...), "\n")
}

// offerLines give the command that does what was meant, to the agent's own work alone.
func offerLines(hit *view.Hit, agtree string) []string {
	offer, deed := []string{agtree, "stop", "--yes"}, "stops"
	if hit.Signal != "" {
		offer, deed = []string{"kill", "-" + hit.Signal}, "signals"
	}
	var names []string
	for _, own := range hit.Own[:min(len(hit.Own), mostOffered)] {
		offer, names = append(offer, strconv.Itoa(own.PID)), append(names, label(own.Program, own.PID))
	}
	own := "Of what it would hit, your own work is " + text.Some(names) + "."
	isWork := func(o view.Ownership) bool { return !o.IsService }
	if !slices.ContainsFunc(hit.Own, isWork) {
		own += " That is only services, such as your MCP servers, whose tools you would lose."
	}
	return []string{own, "This " + deed + " only that: `" + strings.Join(offer, " ") + "`"}
}

// label names a process, or a container, which has no pid.
func label(program string, pid int) string {
	if pid == 0 {
		return text.Quoted(program, longestName)
	}
	return fmt.Sprintf("%s (pid %d)", text.Quoted(program, longestName), pid)
}
