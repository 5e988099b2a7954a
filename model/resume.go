package model

import (
	"cmp"
	"maps"
	"slices"

	"github.com/agtree/agtree/internal/text"
	"github.com/agtree/agtree/model/agents"
	"github.com/agtree/agtree/model/cmdline"
)

// resumingArgs start an agent in a conversation that it has had before.
var resumingArgs = []string{"--resume*", "-r", "--continue", "-c"}

// ResumeCommands returns a shell command for each of a running agent's conversations, which goes on with it once the agent has ended.
func (a *Agent) ResumeCommands() (commands []string) {
	add := func(session, folder string) {
		command := agents.Find(a.spec.Name).ResumeCommand(session, a.Core.Places.Get)
		if command != "" && folder != "" {
			command = "cd " + text.ShellWord(folder) + " && " + command
		}
		if command != "" {
			commands = append(commands, command)
		}
	}
	threads := a.status.Threads
	for _, t := range a.ThreadsShown() {
		add(t.ID, cmp.Or(t.Cwd, a.Cwd))
	}
	for _, id := range slices.Sorted(maps.Keys(threads)) {
		if !threads[id].IsSubagent {
			add(id, cmp.Or(threads[id].Cwd, a.Cwd))
		}
	}
	if session := a.onlySession(); session != "" && len(commands) == 0 && a.hasConversation() {
		add(session, a.Cwd)
	}
	return commands
}

// onlySession is for an agent that has one conversation at a time. Its own files say which, or else its latest hook.
func (a *Agent) onlySession() string {
	sessions := slices.Concat(a.status.HookedSessions, a.status.Sessions)
	if a.status.Threads != nil || len(sessions) == 0 {
		return ""
	}
	return sessions[len(sessions)-1]
}

// hasConversation is false before the first prompt, when an agent has stored nothing to go on with.
func (a *Agent) hasConversation() bool {
	return a.status.Turn.Source != "" || cmdline.HasArg(a.Core.Argv, resumingArgs)
}

// IsStartedByTool reports whether it is the work of another agent, and no conversation of the user's.
func (a *Agent) IsStartedByTool() bool {
	return a.Parent != nil && a.Parent.Core.IsAgentProgram() && !a.Parent.hostsAgents()
}
