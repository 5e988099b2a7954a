package agents

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// Reply is the JSON that a hook prints.
type Reply map[string]any

// Replies is how one kind of agent takes a hook's answer. None says "allow", which would skip the user's own prompt for permission.
type Replies struct {
	// ShellTool is its name for the tool that runs a command.
	ShellTool string
	// Deny keeps a command from running, and gives the model the reason.
	Deny func(reason string) Reply
	// Tell adds facts to what the model reads, at one of the events of HearsAt. It is given the agent's name for that event.
	Tell    func(name, facts string) Reply
	HearsAt []string
	// IsSandboxed, if set, reports whether a command will run where it can signal nothing outside.
	IsSandboxed func(ToolCall) bool
}

// ToolCall is a shell command that an agent is about to run.
type ToolCall struct {
	// ID is the agent's for it, and Input has the tool's arguments.
	ID    string
	Input gjson.Result
	// Argv is the agent's own, and Home is the folder of its files.
	Argv []string
	Home string
	// Read returns a file, or nil. A relative path is taken from the agent's folder.
	Read func(path string) []byte
	// Transcript returns the end of the conversation's log.
	Transcript func() []byte
}

func denyAsClaude(reason string) Reply {
	denial := denyPlainly(reason)
	denial["hookEventName"] = "PreToolUse"
	return Reply{"hookSpecificOutput": denial}
}

func tellAsClaude(name, facts string) Reply {
	return Reply{"hookSpecificOutput": Reply{"hookEventName": name, "additionalContext": facts}}
}

func denyPlainly(reason string) Reply {
	return Reply{"permissionDecision": "deny", "permissionDecisionReason": reason}
}

func tellPlainly(_, facts string) Reply { return Reply{"additionalContext": facts} }

// firstSetting returns a value from the first of some files of settings that has it.
func firstSetting(path string, files ...[]byte) gjson.Result {
	for _, file := range files {
		if !json.Valid(file) {
			continue
		}
		if value := gjson.GetBytes(file, path); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}
