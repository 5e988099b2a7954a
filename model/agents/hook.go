package agents

import (
	"slices"
	"strings"

	"github.com/agtree/agtree/internal/text"
)

// The events that a hook tells agtree of.
const (
	TurnStart = "start"
	TurnEnd   = "end"
	// SessionStart is only a chance to tag the agent before it starts its servers.
	SessionStart = "session"
	// Asked is a prompt for permission, and Answered any sign that none is open.
	Asked    = "waiting"
	Answered = "answered"
	// Command comes before a shell command, and can deny it.
	Command = "command"
	// Result and Failure come after a tool, where Answered does not.
	Result  = "result"
	Failure = "failure"
)

// Events lists them all.
var Events = []string{TurnStart, TurnEnd, SessionStart, Asked, Answered, Command, Result, Failure}

// Hook is where one kind of agent keeps its hooks, and what it calls them.
type Hook struct {
	// Events has the agent's name for each event.
	Events map[string]string
	// Settings, if set, is the user's own file in the agent's home, to which agtree adds entries.
	Settings string
	// OffSwitch, if set, is the setting in that file by which the user turns all hooks off.
	OffSwitch Switch
	// Files are otherwise agtree's alone.
	Files []File
	// Replies is nil if it takes no answer from a hook.
	Replies *Replies
	// Advice is what the user must still do after an install.
	Advice string
	// EmptyPromptIsNoTurn is for an agent that fires its start hook in mid-turn too.
	EmptyPromptIsNoTurn bool
	// Notices are how the messages begin that the agent sends itself as prompts.
	Notices []string
	// SubagentsHaveSessions means that nothing tells a subagent's task from a prompt, except that it comes in another session's turn.
	SubagentsHaveSessions bool
}

// Switch is a setting, by its path in a JSON file, with one of its values.
type Switch struct{ Path, Value string }

// IsNotice reports whether a prompt is one that the agent sent itself.
func (h *Hook) IsNotice(prompt string) bool {
	prompt = strings.TrimSpace(prompt)
	return slices.ContainsFunc(h.Notices, func(start string) bool { return strings.HasPrefix(prompt, start) })
}

// EventNamed returns the event for which some agent has this name, or "".
func EventNamed(name string) string {
	for _, a := range all {
		for _, event := range Events {
			if a.Hook != nil && name != "" && a.Hook.Events[event] == name {
				return event
			}
		}
	}
	return ""
}

// File is one that agtree writes whole, in an agent's home.
type File struct {
	Name       string
	Executable bool
	// Text gives the file for a path of agtree.
	Text func(program string) string
	// Earlier has a digest of each other text that a release has written. The hook's tests print the one that is missing.
	Earlier []string
}

// NeverFails and Quietly go around a hook's command. On a machine in trouble the Go runtime
// exits 2 before main, and so does a shell that cannot fork; that would block the user's prompt.
const (
	NeverFails = "trap 'exit 0' EXIT; "
	Quietly    = " 2>/dev/null"
)

// HookCommand is the shell command by which an agent tells agtree of an event.
func HookCommand(program, event string) string {
	return NeverFails + text.ShellWord(program) + " hook --event " + event + Quietly
}

// Quote writes a JSON string.
func Quote(s string) string {
	quoted, _ := text.JSON(s, "", "")
	return string(quoted)
}

// scriptHead begins a JavaScript module that can call record(event, session).
func scriptHead(kind, program string) string {
	return `// Tells agtree when a turn starts and ends. Remove it with: agtree hook uninstall ` + kind + `
import { spawnSync } from "node:child_process";

const agtree = ` + Quote(program) + `;
const record = (event, session_id) =>
  spawnSync(agtree, ["hook", "--event", event], { input: JSON.stringify({ session_id }), stdio: ["pipe", "ignore", "ignore"] });
record("session");
`
}
