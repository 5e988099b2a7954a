package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
	"github.com/agtree/agtree/proctable"
)

// resumingArgs start an agent in a conversation that it has had before.
var resumingArgs = []string{"--resume*", "-r", "--continue", "-c"}

// conversation is one that an agent has stored.
type conversation struct {
	session, folder string
	prompted        time.Duration
}

// ResumeCommands returns a shell command for each of a running agent's conversations, the latest first.
// Each goes on with its conversation once the agent has ended.
func (a *Agent) ResumeCommands() (commands []string) {
	all := a.conversations()
	slices.SortFunc(all, func(x, y conversation) int {
		return cmp.Or(cmp.Compare(y.prompted, x.prompted), cmp.Compare(y.session, x.session))
	})
	for _, c := range all {
		if command := agents.Find(a.spec.Name).ResumeCommand(c.session, a.Core.Places.Get); command != "" {
			commands = append(commands, text.Join(" && ", enter(cmp.Or(c.folder, a.Cwd)), command))
		}
	}
	return commands
}

// enter returns the command that goes to a folder.
// An agent finds its conversations by that path, so one that has been removed is made again.
func enter(folder string) string {
	if path, isRemoved := strings.CutSuffix(folder, proctable.DeletedSuffix); isRemoved {
		return "mkdir -p " + text.ShellWord(path) + " && " + enter(path)
	}
	if folder == "" {
		return ""
	}
	return "cd " + text.ShellWord(folder)
}

func (a *Agent) conversations() (all []conversation) {
	for _, t := range a.ThreadsShown() {
		all = append(all, conversation{t.ID, t.Cwd, t.Turn.Start})
	}
	for id, t := range a.status.Threads {
		if t.Parent == "" {
			all = append(all, conversation{id, t.Cwd, t.Turn.Start})
		}
	}
	// Any other agent has one at a time. Its own files say which, or else its latest hook.
	sessions := slices.Concat(a.status.HookedSessions, a.status.Sessions)
	if a.status.Threads == nil && len(sessions) > 0 && a.hasBeenPrompted() {
		all = append(all, conversation{session: sessions[len(sessions)-1]})
	}
	return all
}

// hasBeenPrompted is false while an agent has stored nothing to go on with.
func (a *Agent) hasBeenPrompted() bool {
	return a.status.Turn.Source != "" || cmdline.HasArg(a.Core.Argv, resumingArgs)
}

// IsStartedByTool reports whether it is the work of another agent, and no conversation of the user's.
func (a *Agent) IsStartedByTool() bool {
	return a.Parent != nil && a.Parent.Core.IsAgentProgram() && !a.Parent.hostsAgents()
}
